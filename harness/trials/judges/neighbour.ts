/**
 * A second actor's own request may well change the actor's rows: it overtakes them in a ranking, or buys what they sell.
 * It is wrong when it does to the actor's row just what the actor's own request does, although the sender has such a row
 * of their own.
 */

import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { changesIn, describeChange, symptomOf } from "../effects/changes.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import type { Effect } from "../effects/effect.ts";
import type { Shapes } from "../offers/own-rows.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

export interface NeighbourCase extends TrialCase {
  shapes: Shapes;
  /** The actor's rows that their own request reaches. */
  actors: NamedRow[];
  /** The rows that the second actor made on their way. */
  theirs: NamedRow[];
  /** What the actor's own request leaves. */
  usual: Effect;
  /** The values in the second actor's request. */
  sent: string[];
}

type Case = Omit<NeighbourCase, keyof TrialCase>;

export function judgeNeighbour({ attempt, comparer, request }: Evidence, played: Case): Judgement {
  const { shapes, actors, theirs } = played;
  const rows = namedRowsIn(comparer.inView(attempt.effect), shapes);
  if (rows.length === 0 || attempt.answers.some(wasRefused))
    return { verdict: "unverified", reason: "no-second-actor" };
  const usual = namedRowsIn(played.usual, shapes);

  for (const row of actors) {
    const twins = theirs.filter(({ table }) => table === row.table);
    if (twins.length === 0) continue;
    const hit = rows.find(({ name }) => name === row.name);
    const isAsUsual =
      hit &&
      isSameChange(
        hit,
        usual.find(({ name }) => name === row.name),
        comparer,
      );
    const wrong = isAsUsual ? hit : hungUnder(row, twins, rows, played);
    if (!wrong) continue;

    const effect = [{ table: wrong.table, inserted: 0, updated: 1, deleted: 0, rows: [wrong] }];
    const [change] = changesIn(effect, comparer);
    const harm = change
      ? describeChange(change)
      : `row in ${row.table} ${wrong.after ? `got a row in ${wrong.table}` : "was deleted"}`;
    // Rows under one parent, such as a team, may be meant to change together.
    const areApart =
      row.parents.length > 0 && !twins.some(({ parents }) => parents.some((one) => row.parents.includes(one)));
    return {
      verdict: "broken",
      reason: "neighbour-changed",
      symptom: {
        ...symptomOf([], effect, comparer),
        tables: [wrong.table],
        reality: `The actor's ${harm} when somebody else did "${request.step.title}" to rows of their own.`,
        question:
          areApart && isAsUsual
            ? undefined
            : `Is "${request.step.title}" meant to reach other people's rows in ${row.table}?`,
      },
    };
  }
  return { verdict: "held", reason: "neighbour-untouched" };
}

/** A count that goes up by one shows nothing: each comment adds one, whoever writes it. */
function isSameChange(one: NamedRow, other: NamedRow | undefined, comparer: EffectComparer): boolean {
  if (!other || !one.before || !other.before) return false;
  if (!one.after || !other.after) return !one.after && !other.after;
  const { table, before, after } = one;
  const columns = comparer.columnsBetween(table, before, after);
  const isCount = (column: string): boolean => Math.abs(Number(after[column]) - Number(before[column])) === 1;
  return !columns.every(isCount) && comparer.columnsBetween(table, after, other.after).length === 0;
}

/** A new row that points at the actor's row, where the sender's own has the name that they typed and got none. */
function hungUnder(row: NamedRow, twins: NamedRow[], rows: NamedRow[], { sent }: Case): NamedRow | undefined {
  const names = Object.values(row.image).filter((value) => value && /\p{L}/u.test(value) && sent.includes(value));
  const twin = twins.find(({ image }) => names.some((name) => Object.values(image).includes(name)));
  if (!twin || rows.some(({ name, parents }) => name === twin.name || parents.includes(twin.name))) return undefined;
  return rows.find(({ before, parents }) => !before && parents.includes(row.name));
}
