/** The control: a rewound tap, sent once, must do what it did in the journey. Otherwise no trial of it means anything. */

import type { StationCheck } from "../checks/stations/station-check.ts";
import { type Attempt, Bench, type BenchOptions } from "./bench.ts";
import { describeEffect, type Effect } from "./effects/effect.ts";
import { asSeen, commitsTo } from "./effects/jobs.ts";
import { toldBy } from "./told.ts";

/** A bench whose control has passed. */
export interface Controlled {
  bench: Bench;
  /** The tap, sent once. */
  once: Attempt;
}

export type Control =
  | ({ status: "passed" } & Controlled)
  /** It wrote the same rows with other numbers in them: the app remembers something, or the numbers are random. */
  | ({ status: "drifted"; why: string } & Controlled)
  | { status: "failed"; why: string };

const AMOUNT_TYPE = /^(smallint|integer|bigint|numeric|boolean)$/;

export async function runControl(options: BenchOptions, checks: StationCheck[]): Promise<Control> {
  const bench = new Bench(options);
  const { exchange, prompt, promptTables } = bench.tap;
  await bench.walk.resumeAt(bench.tap.step);
  const once = await bench.attempt(bench.inTurn(exchange.request));

  // A job may add to a table that the request wrote, or take its own row out again. So those need only have been written.
  const isSettled = bench.tap.tailMs === 0;
  const countsIn = (effect: Effect, table: string): string =>
    describeEffect(effect.filter((change) => change.table === table));
  const isAlike = promptTables.every((table) =>
    isSettled ? countsIn(prompt, table) === countsIn(once.effect, table) : commitsTo(table, once.commits) > 0,
  );
  if (!isAlike || once.effect.length === 0) {
    const answer = once.answers[0] ? toldBy(bench, once.answers[0]) : "";
    const usual = prompt.length > 0 ? describeEffect(prompt) : `to ${bench.tap.tables.join(", ")}`;
    return {
      status: "failed",
      why: `After a rewind it wrote ${describeEffect(once.effect)}, not ${usual}. The answer: ${answer}`,
    };
  }

  const drifted = isSettled ? promptTables.flatMap((table) => driftedAmounts(bench, table, once.effect)) : [];
  await bench.keepChecksThatHold(checks);
  // The journey's jobs may have done more, for an earlier click. Later attempts do not wait for that.
  bench.tap.workload = asSeen(bench.tap.workload, once.commits);
  await bench.learnFrom([exchange.request], once);
  if (drifted.length === 0) return { status: "passed", bench, once };
  return { status: "drifted", why: `After a rewind it wrote other values to ${drifted.join(", ")}.`, bench, once };
}

function driftedAmounts({ lens, tap }: Bench, table: string, effect: Effect): string[] {
  const amounts = lens.columnsOf(table).filter(({ type }) => AMOUNT_TYPE.test(type));
  const differing = lens.differingColumns(table, tap.prompt, effect);
  return amounts.filter(({ name }) => differing.includes(name)).map(({ name }) => `${table}.${name}`);
}
