/** Which of a transaction's new rows are the run's own: those that hold an identity, and those that hang from them. */
import type { RowImage } from "../../../model/tables.ts";
import type { Hearing } from "./hearing.ts";
import { wasNamedByRun, wasTypedByRun } from "./mentions.ts";
import { holdsDeliveries } from "./naming.ts";
import { descentOf, leadsToOthers, type Parentage } from "./parentage.ts";
import { rowId, type Write } from "./writes.ts";

export function holdsIdentity({ kinship, knowledge }: Hearing, table: string, row: RowImage | null): boolean {
  const values = kinship.actorColumns(table).map((column) => row?.[column]);
  const kinds = values.map((value) => knowledge.identityKind(value));
  if (kinds.includes("email")) return true;
  // A real person may share an actor's name, but then has an address of their own.
  return kinds.some(Boolean) && !values.some((value) => value?.includes("@"));
}

/** A declared column settles whose row it is. One that was only learnt may also hold what a stranger typed. */
export function givesIdentity(hearing: Hearing, write: Write): boolean {
  if (!holdsIdentity(hearing, write.table, write.after)) return false;
  return !hearing.knowledge.learnsActorColumns || wasTypedByRun(hearing, write, hearing.parentage(write));
}

/** What a transaction inserts, seen as a whole. */
interface Inserts {
  /** The tables to which it adds rows for other people. */
  forOthers: Set<string>;
  addresses: Set<string>;
}

export function claimNewRows(hearing: Hearing): void {
  const writes = hearing.inserts();
  let summary: Inserts | undefined;
  const inserts = (): Inserts => {
    summary ??= summarise(hearing, writes);
    return summary;
  };
  // A row may come before its parent, so the rest are tried again for as long as any is claimed.
  for (let open = writes, count = -1; count !== open.length; ) {
    count = open.length;
    open = open.filter((write) =>
      hearing.kinship.holdsPeople(write.table) ? !claimActor(hearing, write) : !claimHanging(hearing, write, inserts),
    );
  }
}

function claimActor(hearing: Hearing, write: Write): boolean {
  const { knowledge, origin } = hearing;
  const late = write.after !== null && knowledge.lateActors.has(rowId(write.relation, write.after));
  if (!late && !givesIdentity(hearing, write)) return false;
  hearing.claim(write, "actor");
  if (!origin.byRun) for (const circle of [knowledge.server, knowledge.machinery]) circle.admit(origin);
  hearing.forRun = true;
  return true;
}

function claimHanging(hearing: Hearing, write: Write, inserts: () => Inserts): boolean {
  const { knowledge, origin } = hearing;
  const parentage = hearing.parentage(write);
  const descent = descentOf(parentage, (parent) => parent.steps.length === 0);
  if (descent === "none") return false;
  if (descent === "named" && !origin.byRun) return claimNamed(hearing, write, parentage, inserts());
  const proven = descent === "own" || origin.byRun;
  if (!proven && !(descent === "likely" && isVouchedFor(hearing, write, parentage, inserts()))) return false;
  // Anybody can cause a notification to an actor.
  if (proven && !origin.byRun && !holdsDeliveries(write.table) && parentage.actors.length > 0) {
    knowledge.admit(origin);
    hearing.forRun = true;
  }
  hearing.claim(write, "hanging");
  return true;
}

function claimNamed(hearing: Hearing, write: Write, parentage: Parentage, inserts: Inserts): boolean {
  // A cron job writes a row for everybody. Through the server, that may be a stranger who invites several people.
  const byCron = parentage.actors.length > 0 && inserts.forOthers.has(write.table) && !hearing.byServer();
  if (!byCron && !wasNamedByRun(hearing, write, parentage)) return false;
  if (byCron) hearing.knowledge.admit(hearing.origin);
  hearing.forRun ||= !holdsDeliveries(write.table);
  hearing.claim(write, "hanging");
  return true;
}

/** A row that names nobody is its parent's, if the run occasioned it or a job wrote one for everybody. */
function isVouchedFor(hearing: Hearing, write: Write, { own, actors }: Parentage, inserts: Inserts): boolean {
  const { kinship, claims } = hearing;
  // The line of a stranger's guest order points at their new order, and at a product that the run may have made.
  const fromCommonGround = own.length > 0 && own.every(({ parent }) => parent.standing === "effect");
  const partOfNewRow = kinship
    .pointers(write.table, write.after)
    .some(({ address }) => inserts.addresses.has(address) && !claims.ownAt(address));
  if (fromCommonGround && partOfNewRow) return false;
  // A notification that only concerns the run's rows is nobody's work, and means nothing without them.
  const isDelivery = holdsDeliveries(write.table) && actors.length > 0;
  return isDelivery || inserts.forOthers.has(write.table) || hearing.hasOccasion(write);
}

function summarise(hearing: Hearing, writes: Write[]): Inserts {
  const addresses = new Set(writes.flatMap(({ table, after }) => hearing.kinship.addresses(table, after)));
  const isForOthers = (write: Write): boolean => {
    const parentage = hearing.parentage(write);
    return !parentage.touchesOwn && leadsToOthers(parentage);
  };
  return { addresses, forOthers: new Set(writes.filter(isForOthers).map((write) => write.table)) };
}
