/** Whose a row is, going by where it points. */
import type { RowImage } from "../../../model/tables.ts";
import type { Claim, Claims } from "./claims.ts";
import type { Pointer } from "./kinship.ts";
import type { Knowledge } from "./knowledge.ts";
import { holdsId, namesAddressee, namesAuthor, namesPerson } from "./naming.ts";

export interface Parentage {
  /** The run's rows that it points at by a foreign key or a declared link. */
  own: (Pointer & { parent: Claim })[];
  /** It points at one of the run's rows in any way, by a column's name too. */
  touchesOwn: boolean;
  /** The columns that point at an actor. */
  actors: string[];
  /** The columns that hold an actor's email, which anybody can type. */
  emails: string[];
  /** The columns that point at somebody else. */
  people: string[];
  /** The columns that only look as if they name somebody else, such as `author` with some text in it. */
  names: string[];
  /** Its pointers to other people's things. */
  things: Pointer[];
}

/** What apps without foreign keys write for nobody. */
const NOBODY = new Set(["", "0", "-1", "system"]);

export function parentageOf(claims: Claims, knowledge: Knowledge, table: string, row: RowImage | null): Parentage {
  const { kinship } = claims;
  const found: Parentage = { own: [], touchesOwn: false, actors: [], emails: [], people: [], names: [], things: [] };
  for (const pointer of kinship.pointers(table, row)) {
    const { link, address } = pointer;
    const parent = claims.ownAt(address);
    const column = link.columns.at(-1) ?? "";
    found.touchesOwn ||= parent !== undefined;
    if (parent) {
      if (!link.guessed) found.own.push({ ...pointer, parent });
      if (!link.guessed && parent.standing === "actor") found.actors.push(column);
    } else if (NOBODY.has(row?.[column] ?? "")) continue;
    else if (kinship.holdsPeople(link.parent)) found.people.push(column);
    else if (kinship.isPersonal(link.parent)) found.things.push(pointer);
  }
  for (const [column, value] of Object.entries(row ?? {})) {
    if (value === null) continue;
    const identity = knowledge.identityKind(value);
    if (identity === "email") found.emails.push(column);
    if (identity || NOBODY.has(value) || claims.actorValues.has(value)) continue;
    if (!namesPerson(column) || kinship.isLinked(table, column)) continue;
    (namesAuthor(column) && holdsId(column) ? found.people : found.names).push(column);
  }
  return found;
}

export function leadsToOthers({ people, things }: Parentage): boolean {
  return people.length > 0 || things.length > 0;
}

/**
 * `own` needs no more proof. `likely` hangs from the run's rows and names nobody, so it depends on who wrote it.
 * `named` may be an actor's doing, or that of somebody who invited or mentioned the actor. `disputed` points both at
 * the run's rows and at other people's.
 */
export type Descent = "own" | "named" | "likely" | "disputed" | "none";

export function descentOf(parentage: Parentage, insertedAlongside: (parent: Claim) => boolean): Descent {
  const { own, actors, emails, people, things } = parentage;
  if (own.length === 0 && emails.length === 0) return "none";
  if (people.some(namesAuthor)) return "disputed";
  if (own.some(({ parent }) => insertedAlongside(parent))) return "own";
  const mayBeDoer = (columns: string[]): boolean => !columns.every(namesAddressee) && people.every(namesAddressee);
  if (mayBeDoer(actors)) return things.length === 0 || actors.some(namesAuthor) ? "own" : "named";
  if (mayBeDoer(emails)) return "named";
  if (leadsToOthers(parentage) || parentage.names.length > 0) return "disputed";
  return own.length > 0 ? "likely" : "named";
}
