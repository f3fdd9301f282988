/**
 * What the steps, the checks and the guard are told of a shared database. Showing a write destroys nothing, so they get
 * the unproven writes that touch the run too. A row that came between the run's requests is shown without its text.
 */
import type { RowImage, TableChange } from "../../../model/tables.ts";
import { REDACTED } from "../../../secrets/redact-data.ts";
import { fingerprint } from "../../../support/text/fingerprint.ts";
import type { Relation } from "../journal/tables.ts";
import { namesAuthor } from "./names.ts";
import type { TransactionState } from "./transaction-state.ts";
import { keyColumns, newTexts, rowId, typeOf, type Write } from "./writes.ts";

export class RowView {
  readonly #shown: { xid: bigint; entries: string[] }[] = [];
  readonly #hiddenIds = new Set<string>();
  /** By oid: the relations that have a hidden row. */
  readonly #hiddenIn = new Map<string, Relation>();
  #othersTexts: string[] = [];

  /** Returns whether any of the transaction is shown. */
  add(state: TransactionState): boolean {
    for (const write of state.writes) this.#othersTexts.push(...othersTextsIn(state, write));
    const shown = state.writes.filter((write) => isShown(state, write));
    if (shown.length === 0) return false;
    this.#shown.push({ xid: state.origin.xid, entries: shown.flatMap((write) => write.entries) });
    for (const write of state.requests.length === 0 ? shown : []) {
      if (!write.after || write.before || state.isOwn(write)) continue;
      this.#hiddenIds.add(rowId(write.relation, write.after));
      this.#hiddenIn.set(write.relation.oid, write.relation);
    }
    return true;
  }

  /** Each is given once. */
  takeOthersTexts(): string[] {
    const texts = this.#othersTexts;
    this.#othersTexts = [];
    return texts;
  }

  entriesFrom(oldestXid: bigint): string[] {
    return this.#shown.filter(({ xid }) => xid >= oldestXid).flatMap(({ entries }) => entries);
  }

  hideText(changes: TableChange[]): TableChange[] {
    return changes.map((change) => {
      const relations = [...this.#hiddenIn.values()].filter(({ name }) => name === change.table);
      const hide = (row: RowImage | null): RowImage | null => {
        const relation = row && relations.find((candidate) => this.#hiddenIds.has(rowId(candidate, row)));
        return relation ? withoutText(relation, row) : row;
      };
      return {
        ...change,
        rows: change.rows.map(({ before, after }) => ({ before: hide(before), after: hide(after) })),
      };
    });
  }
}

/** Words that the run never sent, and that an unproven write put into or beside its rows, as a message to the actor does. */
function othersTextsIn(state: TransactionState, write: Write): string[] {
  if (!state.rows.has(write) || state.caused.has(write) || (state.isOwn(write) && !write.before)) return [];
  const { evidence } = state;
  const isRuns = (text: string): boolean =>
    evidence.requests.carried.values.has(fingerprint(text)) || evidence.identityKind(text) !== undefined;
  return newTexts(write).filter((text) => /\S\s+\S/.test(text) && !isRuns(text));
}

function isShown(state: TransactionState, write: Write): boolean {
  if (state.caused.has(write) || state.isOwn(write)) return true;
  const row = state.rows.get(write);
  if (row?.owner === "unproven") return !state.references(write).people.some(namesAuthor);
  // What an unproven transaction did beside changing the run's rows.
  return row?.doubt !== undefined && !state.mixed && !state.isPersonal(write);
}

function withoutText(relation: Relation, row: RowImage): RowImage {
  const key = relation.key.length > 0 ? keyColumns(relation) : [];
  const isHidden = (column: string): boolean =>
    /text|char|json|xml/.test(typeOf(relation, column)) && !key.includes(column);
  return Object.fromEntries(
    Object.entries(row).map(([name, value]) => [name, value && isHidden(name) ? REDACTED : value]),
  );
}
