/**
 * The control: a rewound request, sent once, must do what it did in the journey. Otherwise no trial of it means anything.
 */

import type { StationCheck } from "../checks/stations/station-check.ts";
import { isNumberType } from "../model/values.ts";
import { asSeen, commitsTo } from "../record/attribution/jobs.ts";
import { describeEffect, type Effect } from "./effects/effect.ts";
import { type Attempt, Replayer, type ReplayerOptions } from "./replayer.ts";
import { tablesOfOwnJobs, type WriteRequest } from "./requests/write-request.ts";
import { toldBy } from "./told.ts";

export interface Controlled {
  replayer: Replayer;
  /** The request, sent once. */
  once: Attempt;
  /** Checks that held in the journey and not after this, so that they cannot judge its trials. */
  setAside: StationCheck[];
}

export type ControlResult =
  | ({ status: "passed" } & Controlled)
  /** The same rows with other numbers in them: the app remembers something, or the numbers are random. */
  | ({ status: "drifted"; why: string } & Controlled)
  /** The request did its part, and its job did not follow. */
  | ({ status: "job-never-ran"; why: string } & Controlled)
  | { status: "failed"; why: string };

export async function runControl(options: ReplayerOptions, checks: StationCheck[]): Promise<ControlResult> {
  const replayer = new Replayer(options);
  const { request, journeyRun } = options;
  const order = [request.exchange.request];
  replayer.checks = checks;
  await journeyRun.resumeAt(request.step);
  const once = await replayer.serial(order);
  if (!wroteAsUsual(replayer, once)) return failure(request, once);

  const { outcomes } = once;
  // One with no row to judge yet may get some from a trial.
  replayer.checks = checks.filter((check) => outcomes.get(check)?.verdict !== "broken" && !outcomes.get(check)?.threw);
  const controlled = { replayer, once, setAside: checks.filter((check) => outcomes.get(check)?.verdict === "broken") };
  const drifted = replayer.hasJobs
    ? []
    : request.promptTables.flatMap((table) => driftIn(table, replayer, once.effect));
  // The journey's jobs may have done more, for an earlier click. Later attempts do not wait for that.
  replayer.pace.workload = asSeen(request.workload, once.commits);
  // What the first replay leaves in the app's memory may spoil only the second.
  const again = await replayer.learnFrom(order);
  if (!request.promptTables.every((table) => commitsTo(table, again.commits) > 0)) return failure(request, again);

  const due = tablesOfOwnJobs(request);
  if (due.length > 0 && replayer.pace.workload.late.length === 0)
    return { status: "job-never-ran", why: `After a rewind, its job did not write ${due.join(", ")}.`, ...controlled };
  // Two clean runs have waited for them, and they were a page's.
  if (replayer.pace.workload.late.length === 0) Object.assign(replayer.pace, { tailMs: 0, silenceMs: 0 });
  if (drifted.length === 0) return { status: "passed", ...controlled };
  return { status: "drifted", why: `After a rewind it wrote other values to ${drifted.join(", ")}.`, ...controlled };
}

function failure(request: WriteRequest, { effect, answers }: Attempt): ControlResult {
  const told = answers[0] ? toldBy(request.exchange, answers[0]) : "";
  const answer = /[.!?…]$/.test(told) ? told : `${told}.`;
  const usual = request.prompt.length > 0 ? describeEffect(request.prompt) : `to ${request.tables.join(", ")}`;
  return {
    status: "failed",
    why: `After a rewind it wrote ${describeEffect(effect)}, not ${usual}. The answer: ${answer}`,
  };
}

/** A job may add to a table that the request wrote, or take its own row out again. So those need only have been written. */
function wroteAsUsual({ request, hasJobs }: Replayer, { effect, commits }: Attempt): boolean {
  const countsIn = (some: Effect, table: string): string =>
    describeEffect(some.filter((change) => change.table === table));
  const isAlike = (table: string): boolean =>
    hasJobs ? commitsTo(table, commits) > 0 : countsIn(request.prompt, table) === countsIn(effect, table);
  return commits.length > 0 && request.promptTables.every(isAlike);
}

function driftIn(table: string, { comparer, request }: Replayer, effect: Effect): string[] {
  const differing = comparer.differingColumns(table, request.prompt, effect);
  return comparer
    .columnsOf(table)
    .filter(({ name, type }) => differing.includes(name) && (isNumberType(type) || type === "boolean"))
    .map(({ name }) => `${table}.${name}`);
}
