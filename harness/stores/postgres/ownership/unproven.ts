/** Rows that are not the run's, but touch it. They stay, they keep what they point at, and the new ones are listed. */
import { toClaim } from "./advice.ts";
import { columnOf, doersOf, leadsToOthers, leadsToRun } from "./references.ts";
import type { TransactionState } from "./transaction-state.ts";
import type { Write } from "./writes.ts";

export function trackUnproven(state: TransactionState): void {
  const inserts = new Set(state.inserts());
  // A row may come before its parent, so the rest are tried again for as long as any is tracked.
  const others = state.writes.filter((write) => write.after && !state.isOwn(write) && !state.caused.has(write));
  for (let open = others, count = -1; count !== open.length; ) {
    count = open.length;
    open = open.filter((write) => !track(state, write, inserts.has(write)));
  }
  if (state.mixed) return;
  const beside = state.undecided().filter((write) => !state.rows.get(write)?.doubt);
  if (state.ownWrites().length > 0) {
    for (const write of beside.filter((other) => inserts.has(other) && !state.rows.has(other))) {
      state.track(write, "unproven").doubt = `It was written along with the run's rows. ${toClaim.part(write.table)}`;
    }
  }
  // The stock that an unproven order took is listed with the order, and comes back by the same config line.
  const mayBeActors = (write: Write): boolean =>
    !state.isOwn(write) && doersOf(write.table, state.references(write)).length > 0;
  if (state.requests.length === 0 || !state.inserts().some(mayBeActors)) return;
  for (const write of beside.filter((other) => other.before && !state.isPersonal(other))) {
    state.doubt(write, "It was changed along with a row that points at an actor, and nothing proves who wrote that.");
  }
}

function track(state: TransactionState, write: Write, isNew: boolean): boolean {
  const references = state.references(write);
  const { own, guessed, unproven } = references;
  const email = emailColumns(state, write)[0];
  if (!leadsToRun(references) && !(email && isNew)) return false;
  // Another person stays whoever referred them, and an old row is not the run's to take.
  if (!isNew || (!email && state.graph.holdsPeople(write.table))) {
    state.track(write);
    const taken = own.map(columnOf).find((column) => write.before?.[column] === null);
    if (taken && !state.isPersonal(write)) {
      const advice = toClaim.part(`${write.table}.${taken}`);
      state.doubt(write, `It now points at the run's rows, but nothing proves who changed it. ${advice}`);
    }
    return true;
  }
  const parent = own.find((pointer) => pointer.parent.owner === "actor") ?? own[0];
  const row = state.track(write, "unproven");
  if (!parent && guessed[0]) {
    row.doubt ??= `It seems to point at a row of the run's. ${toClaim.link(guessed[0].link)}`;
  } else if (parent || unproven.length > 0) {
    const part = parent && leadsToOthers(references) ? `${write.table}.${columnOf(parent)}` : write.table;
    row.doubt ??= `It hangs from the run's rows, but nothing proves who wrote it. ${toClaim.part(part)}`;
  } else {
    row.doubt ??= `It holds an actor's email, which anybody can type. ${toClaim.actor(write.table, email ?? "")}`;
  }
  return true;
}

export function emailColumns({ evidence }: TransactionState, { after }: Write): string[] {
  return Object.keys(after ?? {}).filter((column) => evidence.identityKind(after?.[column]) === "email");
}
