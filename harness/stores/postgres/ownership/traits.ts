/** Questions about one write to a row that is not the run's. */
import type { Hearing } from "./hearing.ts";
import { holdsId } from "./naming.ts";
import { leadsToOthers } from "./parentage.ts";
import { changedColumns, isTime, roughDelta, type Write } from "./writes.ts";

export function isPersonalRow(hearing: Hearing, write: Write): boolean {
  const leads = [write.before, write.after].some((row) => leadsToOthers(hearing.parentage(write, row)));
  return leads || hearing.kinship.holdsPeople(write.table);
}

export function movesCounter({ kinship }: Hearing, write: Write): boolean {
  return write.before !== null && kinship.counters(write.table).some((column) => roughDelta(write, column) !== 0);
}

export function movesOnlyCounters(hearing: Hearing, write: Write): boolean {
  const counters = hearing.kinship.counters(write.table);
  const incidental = (column: string): boolean => counters.includes(column) || isTime(write.relation, column);
  return write.after !== null && movesCounter(hearing, write) && changedColumns(write).every(incidental);
}

export function wasMovedByRun(hearing: Hearing, write: Write): boolean {
  const { kinship, claims } = hearing;
  const pointedAt = kinship.addresses(write.table, write.after).some((address) => claims.isPointedAt(address));
  return pointedAt || (hearing.rows.get(write)?.steps.some((step) => step.ours) ?? false);
}

/**
 * Those of `own` that were made together with a move of this counter, which the write now moves the other way. It is
 * `whole` when the two moves cancel.
 */
export function rowsGivenBack(hearing: Hearing, own: Write[], write: Write): { explanation: Write; whole: boolean }[] {
  const counters = hearing.kinship.counters(write.table);
  const earlier = new Map(
    hearing.rows
      .get(write)
      ?.steps.filter(({ ours }) => ours)
      .map((step) => [step.deed, step.write]),
  );
  if (earlier.size === 0) return [];
  return own.flatMap((explanation) => {
    const deed = hearing.rows.get(explanation)?.steps[0]?.deed;
    const move = deed && earlier.get(deed);
    const meaningful = changedColumns(explanation).some((column) => !isTime(explanation.relation, column));
    if (!move || !meaningful || !counters.some((name) => roughDelta(move, name) * roughDelta(write, name) < 0))
      return [];
    return [{ explanation, whole: counters.every((name) => roughDelta(move, name) === -roughDelta(write, name)) }];
  });
}

/** Counts, times and pointers to the run's rows: what an app keeps up on a row when something is added under it. */
export function isBookkeeping(hearing: Hearing, write: Write): boolean {
  const { own } = hearing.parentage(write);
  const kept = [...hearing.kinship.amounts(write.relation), ...own.flatMap(({ link }) => link.columns)];
  return (
    write.after !== null && changedColumns(write).every((name) => kept.includes(name) || isTime(write.relation, name))
  );
}

/** Whether a row has the key of one of these rows somewhere in its text, as an audit row or a queued job does. */
export function mentionTest({ kinship }: Hearing, own: Write[]): (write: Write) => boolean {
  const keys = new Set(
    own.flatMap(({ relation, before, after }) => relation.key.map(({ name }) => (after ?? before)?.[name])),
  );
  return ({ relation, after }) => {
    const amounts = kinship.amounts(relation).filter((name) => !holdsId(name));
    return relation.columns
      .filter(({ name, serial }) => !serial && !isTime(relation, name) && !amounts.includes(name))
      .some(({ name }) => after?.[name]?.match(/[\w-]+/g)?.some((token) => keys.has(token)));
  };
}
