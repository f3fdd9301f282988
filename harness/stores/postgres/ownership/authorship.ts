/**
 * A row that points at an actor may be the actor's order, or a stranger's like of the actor, and when it was written does
 * not say which. Its transaction is the actor's only if what it wrote matches a request of the run's, or its answer.
 * A match that fits two transactions proves neither.
 */
import { snakeCase } from "change-case";
import { fingerprint, keyedValue, randomTokens } from "../../../support/text/fingerprint.ts";
import type { Carried, RequestSpan } from "../journal/store.ts";
import { namesRecipient } from "./names.ts";
import { columnOf } from "./references.ts";
import type { Match, TransactionState } from "./transaction-state.ts";
import { changedColumns, keyColumns, newTexts, type Write } from "./writes.ts";

/** Call it once for every transaction, other people's too, since theirs may fit as well. */
export function matchOf(state: TransactionState): Match {
  const matches = state.requests.filter(({ carried }) => !carried.refused).map((request) => match(state, request));
  return matches.includes("named") ? "named" : matches.includes("asked") ? "asked" : null;
}

function match(state: TransactionState, { id, carried }: RequestSpan): Match {
  const { evidence, origin } = state;
  if (among(carried.traces, () => origin.traces).length > 0) return "named";
  const writes = state.writes.filter(({ after }) => after);
  const inserts = state.inserts();
  const actors = [...new Set(writes.flatMap((write) => actorsOf(state, write)))].sort().join();
  const isOnlyFit = (clue: string): boolean => evidence.isOnlyHolder(`${id} ${clue}`, String(origin.xid));

  const secrets = among(carried.secrets, () => writes.flatMap(newValues)).filter(isOnlyFit);
  const phrases = among(carried.phrases, () => writes.flatMap(newTexts).filter((text) => !evidence.identityKind(text)));
  // Two actors may type the same words at once, but words that also land beside no actor are not theirs alone.
  const ownWords = phrases.filter((print) =>
    [evidence.isOnlyHolder(`${id} ${print}`, String(actors !== "")), isOnlyFit(print + actors)].every(Boolean),
  );
  const keyed = inserts.filter((write) => among(carried.keys, () => keysOf(write)).filter(isOnlyFit).length > 0);

  const isAddressed = (write: Write): boolean => endsInTableOf(write, carried);
  if (secrets.length > 0 || keyed.some((write) => carried.created || isAddressed(write))) return "named";

  const { terms = [] } = carried;
  const held = writes.flatMap((write) => termsOf(state, write)).filter(({ print }) => terms.includes(print));
  const isConfirmed = carried.created || keyed.length > 0;
  if (!isConfirmed && mayStoreNothing(state, carried, held)) return null;
  if (!isConfirmed && inserts.some((write) => mayBeAnothersWords(state, write, ownWords, carried))) return null;

  const isMeant = (): boolean =>
    ownWords.length > 1 ||
    inserts.some(isAddressed) ||
    writes.some((write) => holdsUnderItsName(write, ownWords, carried));
  if (ownWords.length > 0 && (isConfirmed || isMeant()) && !missesPerson(state, writes, carried)) return "named";

  if (terms.length === 0 || !terms.every((term) => held.some(({ print }) => print === term))) return null;
  // Anybody's row about the same thing has the same references, so together they are one sign.
  const signs = new Set(held.flatMap(({ sign }) => sign ?? []));
  if (keyed.length > 0) signs.add("key");
  if (inserts.some(isAddressed)) signs.add("table");
  // If the request says whom the row is for, anybody can send the same one, and only its answer tells them apart.
  if (keyed.length === 0 && held.some(({ pointsAtPerson }) => pointsAtPerson)) return null;
  return signs.size >= 2 && isOnlyFit(`terms ${actors}`) ? "asked" : null;
}

function endsInTableOf(write: Write, { noun }: Carried): boolean {
  return nounsOf(write).some((one) => noun === fingerprint(one));
}

/** A search or a preview sends words too, and a stranger may store the same ones meanwhile. */
function mayStoreNothing(state: TransactionState, carried: Carried, held: Term[]): boolean {
  if (carried.acknowledgement === "redirect" || state.writes.every((write) => state.isOwn(write))) return false;
  if (carried.acknowledgement === "bare" && state.inserts().some((write) => endsInTableOf(write, carried)))
    return false;
  return !held.some(({ sign }) => sign === "reference");
}

function holdsUnderItsName(write: Write, phrases: string[], { values }: Carried): boolean {
  return changedColumns(write).some((column) => {
    const value = write.after?.[column] ?? "";
    return phrases.includes(fingerprint(value)) && values.includes(fingerprint(keyedValue(column, value)));
  });
}

/** The words lie beside somebody whom the request did not name, and who may have written them to the actor. */
function mayBeAnothersWords(state: TransactionState, write: Write, phrases: string[], { values }: Carried): boolean {
  if (among(phrases, () => newTexts(write)).length === 0) return false;
  const others = state.references(write).people.filter((column) => !namesRecipient(write.table, column));
  return others.some((column) => !values.includes(fingerprint(write.after?.[column] ?? "")));
}

/** `POST /users/2/comments` did not make a comment that points at user 7 and at no other user. */
function missesPerson(state: TransactionState, writes: Write[], { subjects = [], values }: Carried): boolean {
  const named = writes.flatMap((write) =>
    state.graph.pointers(write.table, write.after).flatMap((pointer) => {
      const { parent } = pointer.link;
      const value = write.after?.[columnOf(pointer)] ?? "";
      const names = state.graph.holdsPeople(parent) ? namesOf(parent) : [];
      return names
        .filter((name) => subjects.includes(fingerprint(keyedValue(name, ""))))
        .map((name) => keyedValue(name, value));
    }),
  );
  return named.length > 0 && among(values, () => named).length === 0;
}

/** The fingerprints that one of these values has. */
function among(prints: string[] | undefined, values: () => string[]): string[] {
  if (!prints?.length) return [];
  const found = new Set(values().map(fingerprint));
  return prints.filter((print) => found.has(print));
}

function newValues(write: Write): string[] {
  return changedColumns(write).flatMap((column) => write.after?.[column] ?? []);
}

function actorsOf(state: TransactionState, write: Write): string[] {
  if (state.rows.get(write)?.owner === "actor") return state.graph.addresses(write.table, write.after);
  return state.references(write).own.flatMap(({ parent, address }) => (parent.owner === "actor" ? address : []));
}

/** What a URL may call the table: `shop.order_items` is `order_items` or `items`. */
export function namesOf(table: string): string[] {
  const name = snakeCase(table.slice(table.lastIndexOf(".") + 1));
  return [name, name.slice(name.lastIndexOf("_") + 1)];
}

function nounsOf({ table }: Write): string[] {
  return namesOf(table).map((name) => keyedValue(name, ""));
}

/** How an answer may name the new row: by its key or a random public id, with or without its table. */
function keysOf(write: Write): string[] {
  const [key, ...more] = keyColumns(write.relation);
  const id = key && more.length === 0 ? (write.after?.[key] ?? []) : [];
  const publicIds = newValues(write).filter((value) => randomTokens(value)[0] === value);
  return [id, publicIds]
    .flat()
    .flatMap((value) => [...namesOf(write.table), "id"].map((name) => keyedValue(name, value)));
}

interface Term {
  print: string;
  sign: string | null;
  pointsAtPerson: boolean;
}

/** The row's values under the names that a request may give them. One that says who somebody is makes no sign. */
function termsOf(state: TransactionState, write: Write): Term[] {
  const pointers = state.graph.pointers(write.table, write.after);
  return changedColumns(write).flatMap((column) => {
    const value = write.after?.[column] ?? "";
    const parent = pointers.find((pointer) => columnOf(pointer) === column)?.link.parent;
    const isPerson = parent ? state.graph.holdsPeople(parent) : state.evidence.identityKind(value);
    return [column, ...(parent ? namesOf(parent) : [])].map((name) => {
      const print = fingerprint(keyedValue(name, value));
      return { print, sign: isPerson ? null : parent ? "reference" : print, pointsAtPerson: !!parent && !!isPerson };
    });
  });
}
