/**
 * Seed data has plenty of everything, so a journey never meets the edge. Here a stock, a balance or a limit is left one
 * short of what the request takes, or a gift card is made worth more than what it is taken from.
 */
import { isDeepStrictEqual } from "node:util";
import type { TableShape } from "../../model/tables.ts";
import { type Cell, cellsOf, placeOf } from "../../record/requests/cells.ts";
import { factsOf } from "../../record/sql/statement-facts.ts";
import { readRows, setValues } from "../../stores/postgres/faults/nudge.ts";
import { uniqueBy } from "../../support/group.ts";
import { type Move, movesIn, rounded } from "../effects/amounts.ts";
import type { Effect } from "../effects/effect.ts";
import { judgeShortfall, overdrawnIn, type ShortfallCase, type Supply, valueWith } from "../judges/shortfall.ts";
import type { Replayer } from "../replayer.ts";
import { deductionOf } from "../requests/deduction.ts";
import { sendUnwelcome } from "../requests/send-unwelcome.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const MAX_SUPPLIES = 3;
const ROWS_SAMPLED = 500;
const A_CENT = 0.01;

export const shortfall: Trial<ShortfallCase> = {
  kind: "shortfall",
  name: "shortfall",
  round: "values",
  trigger: "person",
  defect: {
    kind: "invariant",
    claim: "A request takes no more than there is.",
    control: "The rewound request did what it did in the journey, and only this amount was changed before it.",
  },

  applies: (subject) => subject.request.step.options.by !== "world" && suppliesOf(subject).length > 0,

  async play(subject, run) {
    const supplies = suppliesOf(subject);
    for (const supply of supplies.slice(0, MAX_SUPPLIES)) await leaveTooLittle(subject, run, supply);
    const lowered = supplies.map(({ move }) => move).filter(({ by }) => by < 0);
    if (lowered.length > 0) await deductTooMuch(subject, run, lowered);
  },

  judge: judgeShortfall,
};

function suppliesOf(subject: Subject): Supply[] {
  const moves = movesIn(subject.once.effect, subject.replayer.comparer).filter(
    ({ key }) => Object.keys(key).length > 0,
  );
  const cells = cellsOf(subject.once.effect);
  const supplies = moves.flatMap((move): Supply[] => {
    if (move.by < 0) return move.to >= 0 ? [{ move }] : [];
    const limit = limitOf(subject, move, cells);
    return limit >= move.to ? [{ move, limit, seemsBounded: !addsUpItsRows(subject) }] : [];
  });
  // One line of an order stands for the others.
  return uniqueBy(supplies, ({ move }) => placeOf(move));
}

/** The app may go by those rows, and then never sees a total that was changed without them. */
function addsUpItsRows({ once }: Subject): boolean {
  const aggregates = once.events.flatMap((event) =>
    event.kind === "sql" && /\b(sum|count)\s*\(/i.test(event.text) ? factsOf(event.text).reads : [],
  );
  return once.effect.some(({ table, inserted }) => inserted > 0 && aggregates.includes(table));
}

/** The value of the column that a learned rule keeps this one within. Not a number where there is none. */
function limitOf({ replayer: { checks, comparer } }: Subject, move: Move, cells: Cell[]): number {
  const readings = checks.flatMap(({ check }) => (check.kind === "learned" ? check.cases[0].reading : []));
  const rule = readings.find(
    ({ kind, reads, partsTable }) => kind === "limit" && !partsTable && reads[0] === placeOf(move),
  );
  if (!rule) return Number.NaN;
  const isInRow = ({ table, row }: Cell): boolean =>
    isDeepStrictEqual(comparer.keyOf(table, row.after ?? {}), move.key);
  return Number(cells.find((cell) => placeOf(cell) === rule.reads[1] && isInRow(cell))?.after);
}

async function leaveTooLittle(subject: Subject, run: CaseRunner<ShortfallCase>, supply: Supply): Promise<void> {
  const { request, replayer: usual } = subject;
  const { comparer, rig } = usual;
  const { move } = supply;
  const place = { table: rig.state.shapes().get(move.table) as TableShape, key: Object.values(move.key) as string[] };
  const play = sendUnwelcome(request.exchange.request);
  const leaving = (room: number): Replayer => {
    const values = { [move.column]: String(valueWith(room, supply)) };
    return unchecked(usual.variant({ prepare: () => setValues(rig.sandbox.pool, place, values) }));
  };
  const effectWith = async (room: number): Promise<Effect> => (await leaving(room).attempt(play)).effect;

  const [taken, unit] = [Math.abs(move.by), Number.isInteger(move.by) ? 1 : A_CENT];
  const left = rounded(taken - unit);
  const what = `Set ${placeOf(move)} to ${valueWith(left, supply)}, and sent ${request.route}, which takes ${taken}`;
  if (!overdrawnIn(movesIn(await effectWith(left), comparer), supply)) return run.held(what, "not-overdrawn");
  let refusedAt: number | undefined;
  for (const less of new Set([rounded(left - unit), 0]))
    if (refusedAt === undefined && less < left && comparer.areAlike([], await effectWith(less))) refusedAt = less;
  const seemsBounded = supply.seemsBounded ?? (await seemsStock(subject, place.table, move.column));
  const shortfall = { ...supply, type: "too-little", left, refusedAt, seemsBounded } as const;
  await run({ what, replayer: leaving(left), play, orders: [], shortfall });
}

/** It is named like one, something is made for what is taken, and no row is in debt. That is worth a question. */
async function seemsStock({ request, replayer }: Subject, table: TableShape, column: string): Promise<boolean> {
  const { rig, comparer } = replayer;
  const makesRow = comparer.inView(request.prompt).some(({ inserted }) => inserted > 0);
  if (!makesRow || !rig.hints.suggests("runningAmount", column)) return false;
  await replayer.rewind();
  return (await readRows(rig.sandbox.pool, table, ROWS_SAMPLED)).every((row) => Number(row[column]) >= 0);
}

async function deductTooMuch(subject: Subject, run: CaseRunner<ShortfallCase>, moves: Move[]): Promise<void> {
  const deduction = await deductionOf(subject, moves);
  if (!deduction) return;
  const { source, amount, request, prepare, charge } = deduction;
  const later = charge ? ` and "${charge.step.title}"` : "";
  await run({
    what: `Raised ${source} to ${amount}, and sent ${subject.request.route}${later}`,
    replayer: unchecked(subject.replayer.variant({ prepare, beside: charge })),
    orders: [],
    async play(player) {
      const answers = await sendUnwelcome(request)(player);
      return charge ? [...answers, ...(await sendUnwelcome(charge.exchange.request)(player))] : answers;
    },
    shortfall: { type: "large-deduction", moves, source },
  });
}

/** The amount is changed behind the app's back, so a check could blame the app for what that breaks. */
function unchecked(replayer: Replayer): Replayer {
  replayer.checks = [];
  return replayer;
}
