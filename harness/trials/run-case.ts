/**
 * Runs one case of a trial: its clean runs, the case itself, and the judges. Before a symptom is believed, every
 * innocent cause of it is ruled out: a late write, a stray job, the app's memory, a value that varies by itself, and the
 * pace of a queue. What is left is tried again, and becomes a finding if it comes back.
 */

import type { StationCheck } from "../checks/stations/station-check.ts";
import { type Candidate, confirm } from "../findings/candidate.ts";
import type { RawRequest } from "../record/http/exchange.ts";
import { poll } from "../support/process/poll.ts";
import { BROKEN_IN_TURN, controlOf, DUPLICATE, findingOf } from "./defects.ts";
import { judgeWithCommon } from "./judges/common.ts";
import { patientVariant, tablesOfJobs } from "./patience.ts";
import { sayReason } from "./reasons.ts";
import { type Attempt, inTurn, type Replayer, type Serial } from "./replayer.ts";
import { awaitLateWrites, noticeStrays } from "./strays.ts";
import { hear, toldIn } from "./told.ts";
import type { Defect, Judgement, Report, Subject, Symptom, Trial, TrialCase } from "./trial.ts";
import { twinOf, withTwin } from "./twins.ts";

const TRIES_TO_COME_BACK = 3;
const ENOUGH_RETURNS = 2;
/** A process closes its sockets a moment before its exit is heard of. */
const EXIT_NEWS_MS = 250;

const reportedSerials = new WeakSet<Serial>();

/** A case, with the trial that judges it. */
interface Run<Case extends TrialCase> {
  subject: Subject;
  trial: Pick<Trial<Case>, "kind" | "defect" | "trigger" | "property" | "judge">;
  played: Case;
  /** Takes the report of a clean run that broke a check. */
  note(report: Report): void;
}

interface Judged {
  attempt: Attempt;
  judgement: Judgement;
}

export async function runCase<Case extends TrialCase>(run: Run<Case>): Promise<Report> {
  const { subject, trial, played } = run;
  await reportBrokenSerials(run);
  const { attempt, judgement } = await ruleOutInnocence(run, await playAndJudge(run, played.replayer));
  const told = toldIn(attempt, subject.request.exchange);
  const report = {
    kind: trial.kind,
    what: played.what,
    property: trial.property,
    recipe: played.recipe,
    provesTrigger: played.provesTrigger,
    failedTable: played.failedTable?.(),
    told,
    attempt,
  };
  if (judgement.verdict !== "broken") {
    const { detail, ...rest } = judgement;
    return { ...report, ...rest, outcome: sayReason(judgement.reason, detail) };
  }
  const { symptom } = judgement;
  const { kind } = defectOf(run, symptom);
  const candidate = await withTwin(subject.reports, kind, symptom, () => candidateOf(run, symptom, attempt, told));
  return { ...report, ...judgement, outcome: symptom.reality, candidate };
}

/**
 * A check that breaks once every request has been sent in turn is a finding of its own, with no overlap or fault needed.
 * Where a number was lowered, that holds only for a check that the lowering and a single request leave whole.
 */
async function reportBrokenSerials<Case extends TrialCase>(run: Run<Case>): Promise<void> {
  const { replayer } = run.played;
  const serials = await serialsOf(run, replayer);
  const singles = serials.filter(({ order }) => order.length === 1);
  const usable = replayer.options.prepare ? checksBeside(singles, replayer) : replayer.checks;
  for (const serial of serials.filter(({ order }) => order.length > 1)) {
    const isKnown = (check: StationCheck): boolean =>
      run.subject.reports.some(({ symptom }) => symptom?.broken?.check === check);
    const isNews = usable.some((check) => serial.outcomes.get(check)?.verdict === "broken" && !isKnown(check));
    if (!isNews || reportedSerials.has(serial)) continue;
    reportedSerials.add(serial);
    await runInTurn(run, serial.order, replayer.options.prepare ? singles.map(({ order }) => order) : []);
  }
}

async function runInTurn<Case extends TrialCase>(
  run: Run<Case>,
  order: RawRequest[],
  orders: RawRequest[][],
): Promise<void> {
  const { subject, played, note } = run;
  const isRepeat = new Set(order).size === 1;
  const scope = played.recipe?.lastOf ? `, for the last of ${played.recipe.lastOf}` : "";
  const what = isRepeat
    ? `Sent ${subject.request.route} twice in a row${scope}`
    : `Sent ${subject.request.route} and ${played.recipe?.with ?? "a second like it"} one after the other, with no overlap${scope}`;
  const trial: Run<TrialCase>["trial"] = {
    kind: run.trial.kind,
    trigger: run.trial.trigger,
    defect: isRepeat ? DUPLICATE : BROKEN_IN_TURN,
    judge: () => ({ verdict: "held", reason: "checks-held" }),
  };
  const inOrder = {
    what,
    replayer: played.replayer,
    play: inTurn(...order),
    orders,
    withStep: played.withStep,
    recipe: { ...played.recipe, schedule: undefined },
  };
  const report = await runCase({ subject, trial, played: inOrder, note });
  if (report.verdict === "broken") note(report);
}

async function serialsOf<Case extends TrialCase>({ played }: Run<Case>, replayer: Replayer): Promise<Serial[]> {
  const serials: Serial[] = [];
  for (const order of played.orders) serials.push(await replayer.serial(order));
  return serials;
}

/** A check that a clean run breaks cannot tell what a case adds to that. */
function checksBeside(serials: Serial[], { checks }: Replayer): StationCheck[] {
  return checks.filter((check) => serials.every(({ outcomes }) => outcomes.get(check)?.verdict !== "broken"));
}

async function playAndJudge<Case extends TrialCase>(run: Run<Case>, replayer: Replayer): Promise<Judged> {
  const { sandbox, signal } = replayer.rig;
  await serialsOf(run, replayer);
  const attempt = await replayer.attempt(async () => {
    const answers = await run.played.play(replayer);
    if (answers.some(({ event }) => event.failure !== undefined))
      await poll(() => !sandbox.appIsRunning(), { timeoutMs: EXIT_NEWS_MS, everyMs: 5, signal });
    return answers;
  });
  if (replayer.rateLimit.hasSpoiledTrials)
    return { attempt, judgement: { verdict: "unverified", reason: "rate-limited" } };
  if (run.played.isMoot?.()) return { attempt, judgement: { verdict: "unverified", reason: "fault-never-fired" } };
  // Reading the next page may write, so the effect has been taken first.
  const [answer] = attempt.answers;
  if (run.played.injectsFault && answer) attempt.told = await hear(replayer, answer);
  return { attempt, judgement: await judge(run, replayer, attempt) };
}

/** The rig must stand as `attempt` left it, since the checks read it. */
async function judge<Case extends TrialCase>(run: Run<Case>, replayer: Replayer, attempt: Attempt): Promise<Judgement> {
  const outcomes = await replayer.options.journeyRun.inspector.run(
    checksBeside(await serialsOf(run, replayer), replayer),
  );
  const all = [...outcomes.values()];
  const checksHeld =
    all.some(({ verdict }) => verdict === "held") &&
    !all.some(({ verdict, hasSlipped }) => verdict === "broken" || hasSlipped);
  const own = await judgeRows(run, replayer, attempt, checksHeld);
  const evidence = { attempt, once: run.subject.once, request: replayer.request, outcomes };
  return withCause(judgeWithCommon(evidence, run.played, own), run.played, attempt);
}

function withCause(judgement: Judgement, played: TrialCase, attempt: Attempt): Judgement {
  if (judgement.verdict !== "broken") return judgement;
  const symptom = {
    ...judgement.symptom,
    cause: played.causeOf?.(attempt, judgement.symptom),
    with: played.recipe?.with,
  };
  return { ...judgement, symptom };
}

async function judgeRows<Case extends TrialCase>(
  run: Run<Case>,
  replayer: Replayer,
  attempt: Attempt,
  checksHeld: boolean,
): Promise<Judgement> {
  const { comparer, request, rig } = replayer;
  const serials = await serialsOf(run, replayer);
  return run.trial.judge({ attempt, serials, comparer, request, hints: rig.hints, checksHeld }, run.played);
}

async function ruleOutInnocence<Case extends TrialCase>(run: Run<Case>, first: Judged): Promise<Judged> {
  const { replayer, orders } = run.played;
  const startOver = async (): Promise<Judged> => ruleOutInnocence(run, await playAndJudge(run, replayer));
  if (first.judgement.verdict !== "broken" || first.judgement.reason === "crashed") return first;
  const isKnown = (symptom: Symptom): boolean => !!twinOf(run.subject.reports, defectOf(run, symptom).kind, symptom);
  const isOwnTable = (table: string): boolean => !replayer.pace.workload.late.flat().includes(table);
  const mayBeHealed =
    replayer.hasJobs && !(replayer.pace.workload.late.length > 0 && first.judgement.symptom.tables.some(isOwnTable));
  if (!mayBeHealed && isKnown(first.judgement.symptom)) return first;

  await awaitLateWrites(replayer);
  const attempt = { ...first.attempt, ...(await replayer.look()) };
  const judgement = await judge(run, replayer, attempt);
  if (judgement.verdict !== "broken" || isKnown(judgement.symptom)) return { attempt, judgement };
  if (noticeStrays(replayer, first.attempt.effect, attempt.effect)) {
    await replayer.rig.quiet.drain();
    return startOver();
  }
  const { broken } = judgement.symptom;
  if (broken) return (await holdsUndisturbed(run, broken.check)) ? { attempt, judgement } : startOver();
  if (judgement.reason === "hidden-error") return { attempt, judgement };

  const ofJobs = await tablesOfJobs(replayer, attempt);
  for (const order of [...orders, ...orders]) await replayer.learnFrom(order);
  const learned = withCause(await judgeRows(run, replayer, attempt, false), run.played, attempt);
  if (learned.verdict !== "broken") return { attempt, judgement: learned };
  const patient = await patientVariant(replayer, { wrong: learned.symptom.tables, ofJobs });
  const withQueueDrained = patient && (await playAndJudge(run, patient));
  return withQueueDrained && withQueueDrained.judgement.verdict !== "broken"
    ? withQueueDrained
    : { attempt, judgement: learned };
}

/** The app's memory may have drifted from the rewound rows since the control. A check that breaks by that is set aside. */
async function holdsUndisturbed<Case extends TrialCase>(run: Run<Case>, check: StationCheck): Promise<boolean> {
  const { replayer, request } = run.subject;
  await replayer.attempt(inTurn(request.exchange.request));
  const { inspector } = replayer.options.journeyRun;
  const isBroken = async (): Promise<boolean> => (await inspector.run([check])).get(check)?.verdict === "broken";
  if (!(await isBroken())) return true;
  await replayer.rig.quiet.drain();
  if (!(await isBroken())) return true;
  for (const one of [replayer, run.played.replayer]) one.checks = one.checks.filter((other) => other !== check);
  return false;
}

function defectOf<Case extends TrialCase>({ trial }: Run<Case>, symptom: Symptom): Defect {
  return symptom.defect ?? trial.defect;
}

function candidateOf<Case extends TrialCase>(
  run: Run<Case>,
  symptom: Symptom,
  attempt: Attempt,
  told: string | undefined,
): Promise<Candidate> {
  const { subject, trial, played } = run;
  const { replayer } = played;
  const { route, exchange } = subject.request;
  const defect = defectOf(run, symptom);
  const finding = findingOf(subject.request, { defect, symptom, what: played.what }, replayer.rig.registry);
  const candidate: Candidate = {
    finding: {
      ...finding,
      told,
      trial: { kind: trial.kind, with: played.withStep },
      trigger: trial.trigger,
      ...played.details?.(attempt, symptom),
    },
    control: controlOf(defect, symptom),
    seed: replayer.options.journeyRun.runOptions.seed,
    recipe: {
      how: "trial",
      trial: trial.kind,
      route,
      body: exchange.event.body,
      tables: symptom.tables,
      ...played.recipe,
    },
  };
  const comesBack = async (): Promise<boolean> => {
    const { judgement } = await playAndJudge(run, replayer);
    return judgement.verdict === "broken" && defectOf(run, judgement.symptom).kind === defect.kind;
  };
  return confirm(candidate, Array(TRIES_TO_COME_BACK).fill(comesBack), ENOUGH_RETURNS);
}
