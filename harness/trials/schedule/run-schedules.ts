/** Plays the schedules of two sides as cases, and names the window of one that fails. */
import type { Schedule } from "../../model/schedule.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import type { RaceCase } from "../judges/race.ts";
import type { Attempt, Replayer } from "../replayer.ts";
import type { CaseRunner, Symptom } from "../trial.ts";
import type { Overlap } from "./scheduler.ts";
import { gapOf, type JudgedRun, type NamedWindow, nameWindow } from "./window.ts";

const FIRST_TABLE = /\b(?:into|update|from) (?:"?\w+"? \. )?"?(\w+)/i;

/** One way for two sides to overlap. */
export interface Plan {
  schedule: Schedule;
  /** Which side is held, where the two differ: "the first request", "its job". */
  held?: string;
  /** Sends both sides, and waits for their jobs. The answers are in the order of the case's requests. */
  play(player: Replayer): Promise<{ overlap: Overlap<unknown>; answers: Exchange[] }>;
}

export type RaceBasis = Omit<RaceCase, "play" | "overlapped" | "details" | "causeOf">;

/** Gives whether something was found. */
export async function runSchedules(run: CaseRunner<RaceCase>, basis: RaceBasis, plans: Plan[]): Promise<boolean> {
  const passed: JudgedRun[] = [];
  const seen = new Map<string, number>();
  let isFound = false;
  let isQueued = false;
  const changed = plans.length > 0 ? await tablesChangedBy(basis) : [];
  for (const { schedule, held, play } of plans) {
    const isOnlyIfQueued = schedule.by === "statement" && schedule.onlyIfQueued === true;
    // Behind a pool of one, or in an app that serves one request at a time, every other hold ends the same way.
    if (isOnlyIfQueued !== isQueued) continue;
    const overlaps = new Map<Exchange[], Overlap<unknown>>();
    const windowOf = ({ answers }: Attempt, { tables }: Symptom): NamedWindow | undefined =>
      nameWindow([...passed, { schedule, interleaving: overlaps.get(answers)?.interleaving ?? [], failed: true }], {
        wrong: tables,
        changed,
        isScratch: (table) => basis.replayer.rig.scratch.has(table),
      });
    const where = `holding ${held ?? "one"} ${placeOf(schedule)}`;
    const turn = (seen.get(where) ?? 0) + 1;
    seen.set(where, turn);

    const { verdict, attempt } = await run({
      ...basis,
      what: `${basis.what}, ${where}${turn > 1 ? ` (${turn})` : ""}`,
      recipe: { ...basis.recipe, schedule },
      async play(player) {
        const { overlap, answers } = await play(player);
        overlaps.set(answers, overlap);
        return answers;
      },
      overlapped: ({ answers }) => overlaps.get(answers)?.overlapped ?? false,
      causeOf(failed, symptom) {
        const window = windowOf(failed, symptom)?.window;
        return window && gapOf(window);
      },
      details(failed, symptom) {
        const { window, interleaving = overlaps.get(failed.answers)?.interleaving } = windowOf(failed, symptom) ?? {};
        return { window, interleaving };
      },
    });
    const overlap = attempt && overlaps.get(attempt.answers);
    if (overlap && verdict === "held") passed.push({ schedule, interleaving: overlap.interleaving, failed: false });
    isQueued ||= overlap?.holdEnd === "queued" && schedule.by === "statement" && !schedule.job;
    isFound ||= verdict === "broken";
  }
  return isFound;
}

/** Leaves out a table whose rows were only saved as they were. */
async function tablesChangedBy({ replayer, orders }: RaceBasis): Promise<string[]> {
  const tables: string[] = [];
  for (const order of orders) tables.push(...replayer.comparer.differences([], (await replayer.serial(order)).effect));
  return tables;
}

/** The likeliest schedule, the commit, and then one for each table before any table gets its second. */
export function mostTelling(schedules: Schedule[], limit: number): Schedule[] {
  const isSpare = (schedule: Schedule): boolean => schedule.by === "statement" && schedule.onlyIfQueued === true;
  const isCommit = (schedule: Schedule): boolean => schedule.by === "statement" && schedule.hold.before === "commit";
  const own = schedules.filter((schedule) => !isSpare(schedule));
  const isNewTable = (schedule: Schedule, index: number): boolean =>
    own.findIndex(({ table }) => table === schedule.table) === index;
  const ordered = new Set([...own.slice(0, 1), ...own.filter(isCommit).slice(0, 1), ...own.filter(isNewTable), ...own]);
  return [...[...ordered].slice(0, limit), ...schedules.filter(isSpare)];
}

function placeOf(schedule: Schedule): string {
  if (schedule.by === "lock") return `at its write to ${schedule.table}`;
  if (schedule.onlyIfQueued) return "at its start";
  if (schedule.hold.before === "commit") return "before its commit";
  const { shape } = schedule.hold;
  const verb = /\b(?:insert|update|delete|merge)\b/i.exec(/^with\b/i.test(shape) ? shape : "")?.[0];
  // A trigger may write a table that the statement does not name.
  const table = shape.includes(schedule.table.replace(/^.*\./, "")) ? schedule.table : FIRST_TABLE.exec(shape)?.[1];
  const statement = (verb ?? shape.replace(/^with\b/i, "select").split(" ")[0])?.toLowerCase();
  return `before its ${statement} on ${table ?? schedule.table}`;
}
