/** What is wrong whichever trial brings it about: a process that exits, a statement that cannot work, a broken check. */
import type { CheckOutcome } from "../../checks/outcome.ts";
import type { StationCheck } from "../../checks/stations/station-check.ts";
import { appErrorsIn } from "../../findings/app-errors.ts";
import type { HistoryEvent } from "../../model/events.ts";
import { oneLine } from "../../support/text/escape.ts";
import { asSentence, clip } from "../../support/text/words.ts";
import { CRASH, HIDDEN_ERROR } from "../defects.ts";
import { isLimited } from "../rate-limit.ts";
import type { Attempt } from "../replayer.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import type { Judgement, Symptom, TrialCase } from "../trial.ts";

/** A syntax error, or a table or column that does not exist. No race and no value excuses one. */
const CANNOT_WORK = /^42(?!501)/;
const LOG_TAIL_CHARS = 300;

export interface CommonEvidence {
  attempt: Attempt;
  /** The request, sent once. */
  once: Attempt;
  request: WriteRequest;
  outcomes: Map<StationCheck, CheckOutcome>;
}

/** Puts the common judges before a trial's `own` judgement. */
export function judgeWithCommon(
  { attempt, once, request, outcomes }: CommonEvidence,
  played: Pick<TrialCase, "injectsFault" | "endsProcess">,
  own: Judgement,
): Judgement {
  const crash = crashIn(attempt, played.endsProcess);
  if (crash) return { verdict: "broken", reason: "crashed", symptom: crash };

  const check = brokenCheckIn(outcomes, request);
  if (own.verdict === "broken") return { ...own, symptom: together(check, own.symptom) };
  if (check) return { verdict: "broken", reason: "check-broke", symptom: check };

  const error = played.injectsFault ? undefined : newErrorIn(attempt, once);
  if (error) return { verdict: "broken", reason: "hidden-error", symptom: error };
  const wasLimited = attempt.answers.some(isLimited);
  return wasLimited ? { verdict: "unverified", reason: "rate-limited" } : own;
}

/** The surest comes first: a written check, then a learned rule, and then a rule that asks a question. */
export function brokenCheckIn(outcomes: Map<StationCheck, CheckOutcome>, request: WriteRequest): Symptom | undefined {
  const broken = [...outcomes].filter(([, { verdict }]) => verdict === "broken");
  const sure = broken.filter(([, { question }]) => !question);
  const [check, outcome] = sure.find(([one]) => one.check.kind !== "learned") ?? sure[0] ?? broken[0] ?? [];
  if (!check || !outcome) return undefined;
  const own = request.tables.filter((table) => check.station.tables.includes(table));
  return {
    reality: `"${check.check.name}" broke: ${outcome.summary}`,
    samples: outcome.samples,
    tables: own.length > 0 ? own : request.tables,
    question: outcome.question,
    broken: { check, outcome },
  };
}

function crashIn({ events }: Attempt, endedOnPurpose: string | undefined): Symptom | undefined {
  const exit = events.filter((event) => event.kind === "exit").find(({ process }) => process !== endedOnPurpose);
  if (!exit) return undefined;
  const logEnd = clip(oneLine(exit.logTail.slice(-LOG_TAIL_CHARS)), LOG_TAIL_CHARS);
  const reality = `the ${exit.process} process exited (${exit.status}).${logEnd ? ` Its log ends: ${logEnd}` : ""}`;
  return { defect: CRASH, reality, samples: [], tables: [] };
}

function newErrorIn(attempt: Attempt, once: Attempt): Symptom | undefined {
  const cannotWork = (event: HistoryEvent): boolean =>
    event.kind === "sql" && CANNOT_WORK.test(event.error?.code ?? "");
  const errorsIn = ({ events, answers }: Attempt): ReturnType<typeof appErrorsIn> =>
    events.some(cannotWork) ? appErrorsIn({ events: events.filter(cannotWork), calls: answers, told: "" }) : [];
  const usual = new Set(errorsIn(once).map(({ fingerprint }) => fingerprint));
  const error = errorsIn(attempt).find(({ fingerprint, process }) => process && !usual.has(fingerprint));
  return error && { defect: HIDDEN_ERROR, reality: error.reality, samples: [], tables: [] };
}

/** A check that broke says it in the user's own terms, so it comes first, unless the rows say the harm outright. */
function together(check: Symptom | undefined, rows: Symptom): Symptom {
  if (!check) return rows;
  const broke = check.reality.replace(/\.?$/, ".");
  return {
    ...rows,
    broken: check.broken,
    reality: rows.leadsWithHarm ? `${rows.reality} ${broke}` : `${broke} ${asSentence(rows.reality)}`,
    samples: [...check.samples, ...rows.samples],
    question: check.question && rows.question,
  };
}
