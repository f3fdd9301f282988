/**
 * What the steps, the checks and the guard are told of a shared database. Showing a write destroys nothing, so they get
 * the unproven writes that touch the run too. A row that came between the run's requests is shown without its text.
 */
import type { RowImage, TableChange } from "../../../model/tables.ts";
import { type ColumnText, isPersonalColumn } from "../../../secrets/other-people.ts";
import { REDACTED } from "../../../secrets/redact-data.ts";
import { fingerprint } from "../../../support/text/fingerprint.ts";
import type { Relation } from "../journal/tables.ts";
import { namesAuthor } from "./names.ts";
import type { TransactionState } from "./transaction-state.ts";
import { changedColumns, isText, keyColumns, rowId, typeOf, type Write } from "./writes.ts";

/** Past this, only the texts in and beside the run's rows are still gathered. */
const MAX_WAITING_TEXTS = 50_000;

export class RowView {
  readonly #shown: { xid: bigint; entries: string[] }[] = [];
  readonly #hiddenIds = new Set<string>();
  /** By oid: the relations that have a hidden row. */
  readonly #hiddenIn = new Map<string, Relation>();
  #othersTexts: ColumnText[] = [];

  /** Returns whether any of the transaction is shown. */
  add(state: TransactionState): boolean {
    for (const write of state.writes) {
      if (state.rows.has(write) || this.#othersTexts.length < MAX_WAITING_TEXTS)
        this.#othersTexts.push(...othersTextsIn(state, write));
    }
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
  takeOthersTexts(): ColumnText[] {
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

/**
 * Texts that the run never sent: all that are written about other people, such as one who joins during the run, and the
 * phrases that an unproven write put into or beside the run's rows, as a message to the actor does.
 */
function othersTextsIn(state: TransactionState, write: Write): ColumnText[] {
  if (state.caused.has(write) || (state.isOwn(write) && !write.before)) return [];
  const { evidence } = state;
  const { relation, after } = write;
  const owner = state.rows.get(write)?.owner;
  const isAboutOthers =
    (owner ?? "other") === "other" &&
    (state.isPersonal(write) || relation.columns.some(({ name }) => isPersonalColumn(name)));
  if (!owner && !isAboutOthers) return [];
  const isRuns = (text: string): boolean =>
    evidence.requests.carried.values.has(fingerprint(text)) || evidence.identityKind(text) !== undefined;
  return changedColumns(write).flatMap((column) => {
    const text = isText(relation, column) || isPersonalColumn(column) ? after?.[column] : null;
    return text && (isAboutOthers || /\S\s+\S/.test(text)) && !isRuns(text) ? { column, text } : [];
  });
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
