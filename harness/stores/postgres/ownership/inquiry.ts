/** One reading of the journal from its start, transaction by transaction. */
import type { Settings } from "../journal/store.ts";
import type { Table } from "../journal/tables.ts";
import { Claims, isOwn } from "./claims.ts";
import { noticeJobs, watchOwnRow } from "./edits.ts";
import { Hearing } from "./hearing.ts";
import { Kinship } from "./kinship.ts";
import type { Knowledge } from "./knowledge.ts";
import { Neighbours } from "./neighbours.ts";
import { claimNewRows, givesIdentity, holdsIdentity } from "./new-rows.ts";
import { descentOf, leadsToOthers } from "./parentage.ts";
import { claimSideEffects, claimTakenRows } from "./side-effects.ts";
import { Strays } from "./strays.ts";
import { rowId, type Transaction, type Write } from "./writes.ts";

const DOUBTS = {
  likely: "It hangs from the run's rows, but no request or job of the run's accounts for it.",
  named: "It names an actor, but no request or job of the run's accounts for it.",
  disputed: "It points both at the run's rows and at somebody else's.",
  none: "It seems to point at the run's rows. If it does, declare that in database.links.",
  own: "It points at the run's rows.",
};

export class Inquiry {
  readonly claims: Claims;
  readonly neighbours: Neighbours = new Neighbours();
  readonly strays: Strays = new Strays();
  /** The addresses of the entries that the row view shows. */
  readonly shown: { xid: bigint; entries: string[] }[] = [];
  readonly #knowledge: Knowledge;
  readonly #newPeople = new Set<string>();

  constructor(tables: Table[], settings: Settings, knowledge: Knowledge) {
    this.claims = new Claims(new Kinship(tables, settings, [...knowledge.actorColumns]));
    this.#knowledge = knowledge;
  }

  hear(transaction: Transaction): void {
    const { origin, writes } = transaction;
    const hearing = new Hearing(this.claims, this.#knowledge, transaction);
    if (!origin.byRun) this.#knowledge.observe(origin);

    noticeJobs(hearing);
    claimNewRows(hearing);
    if (origin.byRun) {
      for (const write of hearing.otherWrites()) hearing.cause(write);
    } else {
      claimSideEffects(hearing);
      claimTakenRows(hearing);
    }
    for (const write of writes) {
      this.#learnFrom(hearing, write);
      if (isOwn(hearing.rows.get(write))) watchOwnRow(hearing, write);
      else watchOtherRow(hearing, write);
    }
    this.neighbours.observe(hearing);
    this.strays.observe(hearing);
    hearing.close();

    const ours = writes.filter((write) => hearing.caused.has(write) || isOwn(hearing.rows.get(write)));
    if (ours.length > 0) this.shown.push({ xid: origin.xid, entries: ours.flatMap((write) => write.entries) });
  }

  #learnFrom(hearing: Hearing, write: Write): void {
    const { kinship, knowledge } = hearing;
    const { table, relation, before, after } = write;
    if (!after) return;
    if (!kinship.holdsPeople(table)) {
      if (knowledge.learnsActorColumns && !before && kinship.linksTo(table).length > 0)
        learnActorColumns(hearing, write);
      return;
    }
    if (hearing.rows.get(write)?.standing === "actor") return;
    const id = rowId(relation, before ?? after);
    if (!before) this.#newPeople.add(id);
    if (!holdsIdentity(hearing, table, after)) return;
    const isNew = this.#newPeople.has(id);
    if (isNew && before && givesIdentity(hearing, write)) knowledge.learn(knowledge.lateActors, id);
    else if (!hearing.caused.has(write))
      hearing.doubt(write, isNew ? DOUBTS.named : "It holds an actor's identity, but is older than the run.");
  }
}

/** Without `database.actors`, people are kept where the run puts an email in a row that hangs from nobody's. */
function learnActorColumns(hearing: Hearing, write: Write): void {
  const { knowledge } = hearing;
  const parentage = hearing.parentage(write);
  if (!isOwn(hearing.rows.get(write)) || parentage.touchesOwn || leadsToOthers(parentage)) return;
  for (const column of parentage.emails) knowledge.learn(knowledge.actorColumns, `${write.table}.${column}`);
}

/** Follows every row that points at one of the run's, because that row must then stay. */
function watchOtherRow(hearing: Hearing, write: Write): void {
  if (!write.after || hearing.caused.has(write)) return;
  const routine = hearing.claims.hasRowsIn(write.table) ? hearing.routineOf(write) : undefined;
  if (routine) hearing.knowledge.occasions.noteRoutine(routine);
  const parentage = hearing.parentage(write);
  const descent = descentOf(parentage, () => false);
  if (!parentage.touchesOwn && descent === "none") return;
  const claim = hearing.claim(write);
  // A row that names only somebody else is known to be theirs, and needs no listing.
  const namesOthers = parentage.actors.length + parentage.emails.length === 0 && parentage.people.length > 0;
  const theirs = write.before || hearing.kinship.holdsPeople(write.table) || namesOthers;
  if (!theirs) claim.doubt ??= DOUBTS[descent];
}
