/**
 * Anybody can type an actor's email, invite an actor or add one to a team. So a row that merely names an actor is the
 * run's only if the run occasioned it.
 */
import type { Hearing } from "./hearing.ts";
import { holdsAddress, holdsDeliveries } from "./naming.ts";
import { leadsToOthers, type Parentage } from "./parentage.ts";
import type { Write } from "./writes.ts";

export function wasNamedByRun(hearing: Hearing, write: Write, parentage: Parentage): boolean {
  if (parentage.actors.length === 0) return wasTypedByRun(hearing, write, parentage);
  // A notification is nobody's work, and means nothing without its reader. A page may record who saw it.
  return holdsDeliveries(write.table) || hearing.hasOccasion(write, { bringsText: false });
}

/** Whether the run put an actor's email into this row. */
export function wasTypedByRun(hearing: Hearing, write: Write, parentage: Parentage): boolean {
  const { knowledge, origin } = hearing;
  if (origin.byRun) return true;
  // Until an email has landed somewhere, only the app can know it.
  if (knowledge.machinery.isEmpty() && knowledge.isDuringRequest(origin)) knowledge.admit(origin);
  // A link in a mail may make an account with a GET.
  const mayBeAccount = parentage.emails.every(holdsAddress) && !leadsToOthers(parentage);
  return hearing.hasOccasion(write, { bringsText: !mayBeAccount, needsCause: true });
}
