/**
 * A job that does the same whether or not its subject was cancelled or paid meanwhile has not looked. It may have no
 * need to, as with a last statement or the end of a term, so this is a question.
 */
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { isAmount, movesIn, timesMade } from "../effects/amounts.ts";
import { changesIn, describeChange, symptomOf } from "../effects/changes.ts";
import { isProviderTable } from "../effects/effect.ts";
import type { Shapes } from "../offers/own-rows.ts";
import type { Attempt } from "../replayer.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

export interface DueJobCase extends TrialCase {
  shapes: Shapes;
  job: NamedRow;
  /** The row that the job is about, as the step changed it. */
  about: NamedRow;
  /** What the job does when the step has not happened. */
  without: Pick<Attempt, "effect" | "events">;
}

type Case = Omit<DueJobCase, keyof TrialCase>;

export function judgeDueJob(evidence: Evidence, played: Case): Judgement {
  const { attempt, comparer, request, hints } = evidence;
  const undoing = overwritten(evidence, played);
  const harm = undoing ?? doneAnyway(evidence, played);
  if (!harm) return { verdict: "held", reason: "job-heeded" };
  const wasUndone = !played.about.after || hints.undoneIn(played.about).length > 0;
  if (!undoing && !wasUndone) return { verdict: "unverified", reason: "job-ran-anyway", detail: `Both times ${harm}.` };
  const effect = attempt.effect.filter(({ table }) => table !== played.job.table);
  return {
    verdict: "broken",
    reason: "taken-too-late",
    symptom: {
      ...symptomOf([], effect, comparer),
      reality: `A job that was put off still ran after "${request.step.title}", and ${harm}.`,
      question: `Is the job in ${played.job.table} meant to do that after "${request.step.title}"?`,
    },
  };
}

/** The job replaces the state that the step set with the one that it sets anyway. */
function overwritten({ attempt, comparer }: Evidence, { about, without }: Case): string | undefined {
  const usual = changesIn(without.effect, comparer);
  const set = changesIn([{ table: about.table, inserted: 0, updated: 1, deleted: 0, rows: [about] }], comparer);
  const change = changesIn(attempt.effect, comparer).find(
    ({ table, column, place, to }) =>
      !comparer.numbersOf(table).includes(column) &&
      set.some((one) => one.place === place) &&
      usual.some((one) => one.place === place && one.to === to),
  );
  return change && describeChange(change);
}

function doneAnyway({ attempt, comparer }: Evidence, { shapes, job, about, without }: Case): string | undefined {
  const inBoth = (describe: (one: Case["without"]) => string[]): string | undefined =>
    describe(attempt).find((deed) => describe(without).includes(deed));
  const moved = movesIn(attempt.effect, comparer).find(
    (move) => move.table !== job.table && isAmount(move) && timesMade(move, movesIn(without.effect, comparer)) === 1,
  );
  if (moved) return `${moved.table}.${moved.column} moved by ${moved.by}`;
  // A note that the job ran differs when it found nothing to do, or is about the job alone.
  const isForIt = ({ table, before, parents }: NamedRow): boolean =>
    !before &&
    table !== job.table &&
    parents.includes(about.name) &&
    !comparer.differences(without.effect, attempt.effect).includes(table);
  return (
    inBoth(({ effect }) =>
      effect.flatMap(({ table }) => (isProviderTable(table) ? `the ${table} was asked to act` : [])),
    ) ??
    inBoth(({ events }) =>
      events.flatMap((event) => (event.kind === "mail" ? `the mail "${event.subject}" went out` : [])),
    ) ??
    inBoth(({ effect }) => namedRowsIn(effect, shapes).flatMap((row) => (isForIt(row) ? `${row.table} got a row` : [])))
  );
}
