/**
 * A stranger may change the actor's rows only where the app offers them that. What they did is told by the rows, and what
 * they are offered by their own pages.
 */

import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { isAmount, movesIn } from "../effects/amounts.ts";
import { changesIn, describeChange, symptomOf } from "../effects/changes.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import type { Effect } from "../effects/effect.ts";
import type { Pointer, Shapes } from "../offers/own-rows.ts";
import type { Sight } from "../offers/sight.ts";
import type { Defect, Evidence, Judgement, TrialCase } from "../trial.ts";

export const WRONG_PERSON: Defect = {
  kind: "wrong-person",
  claim: "Nobody changes another's rows unless the app offers them that.",
  control: "The sender had none of the actor's cookies or tokens, and the same pages were read as each of them.",
};

export interface Trespass {
  /** `adds` only hangs a row under the actor's and counts it, as a like or a comment does. */
  kind: "changes" | "adds";
  reality: string;
  tables: string[];
}

export interface StrangerCase extends TrialCase {
  isSignedIn: boolean;
  /** The hardest to guess of the ids that were sent. */
  form: Pointer["form"];
  sight: Sight;
  trespassIn(effect: Effect): Trespass | undefined;
}

/** What an effect did to the rows that `own` names. */
export function trespassOn(
  own: ReadonlySet<string>,
  effect: Effect,
  comparer: EffectComparer,
  shapes: Shapes,
): Trespass | undefined {
  const rows = namedRowsIn(comparer.inView(effect), shapes);
  const asEffect = (some: NamedRow[]): Effect =>
    some.map((row) => ({ table: row.table, inserted: 0, updated: 1, deleted: 0, rows: [row] }));
  const hit = rows.filter(({ name, before }) => before && own.has(name));
  const added = rows.filter(
    ({ name, after, parents }) => after && !own.has(name) && parents.some((parent) => own.has(parent)),
  );
  const counts = movesIn(asEffect(hit), comparer).filter((move) => added.length > 0 && !isAmount(move));
  const changes = changesIn(asEffect(hit), comparer).filter(
    ({ place }) => !counts.some((move) => move.place === place),
  );
  const tablesOf = (some: { table: string }[]): string[] => [...new Set(some.map(({ table }) => table))];

  const deleted = hit.filter(({ after }) => !after);
  if (deleted[0])
    return {
      kind: "changes",
      reality: `the actor's row in ${deleted[0].table} was deleted`,
      tables: tablesOf(deleted),
    };
  if (changes[0])
    return { kind: "changes", reality: `the actor's ${describeChange(changes[0])}`, tables: tablesOf(changes) };
  const parent = added[0]?.parents.find((name) => own.has(name));
  return (
    added[0] && {
      kind: "adds",
      reality: `${added[0].table} got a row under the actor's ${parent}`,
      tables: tablesOf(added),
    }
  );
}

export function judgeStranger(
  { attempt, comparer, request }: Evidence,
  { isSignedIn, form, sight, trespassIn }: Omit<StrangerCase, keyof TrialCase>,
): Judgement {
  const trespass = trespassIn(attempt.effect);
  if (!trespass) return { verdict: "held", reason: "rows-untouched" };
  const onlyAdds = trespass.kind === "adds";
  if (sight === "control" || (onlyAdds && (sight === "row" || sight === "address")))
    return { verdict: "held", reason: "offered-to-them" };
  if (sight === "row") return { verdict: "unverified", reason: "offer-unknown" };
  // A secret is made to be handed on, and so is a random id that opens the page for anybody.
  const isLink =
    form === "secret" ? sight === "address" || !isSignedIn : form === "key" && sight === "address" && !isSignedIn;
  if (isLink) return { verdict: "held", reason: "shared-link" };

  const isHidden = sight === "refused" || (sight === "nothing" && !onlyAdds);
  const isSure = isHidden && (form === "counted" || sight === "refused" || (form === "key" && isSignedIn));
  const who = isSignedIn ? "another user" : "somebody who is not signed in";
  const shown = {
    address: "No page leads them there.",
    unknown: "",
    nothing: "Their pages do not offer that.",
    refused: "The app refuses them its page.",
  }[sight];
  return {
    verdict: "broken",
    reason: "not-offered",
    symptom: {
      ...symptomOf([], attempt.effect, comparer),
      tables: trespass.tables,
      reality: `${trespass.reality}, at the request of ${who}. ${shown}`.trim(),
      question: isSure ? undefined : `May ${who} do "${request.step.title}" to the actor's rows, if they have the id?`,
    },
  };
}
