/**
 * A real database is too large to learn beforehand. But whatever the app can show, log or send of it has first passed
 * the SQL proxy as a result row. A text that the app reads from a personal table, and had not itself sent to the
 * database before, is somebody else's.
 */
import { isUtf8 } from "node:buffer";
import type { ResultColumn, SentStatement } from "../model/sql-witness.ts";
import { isPersonalColumn, type OtherPeople } from "./other-people.ts";

const MAX_SENT = 200_000;
const MAX_WAITING = 100_000;
const MAX_JSON_DEPTH = 12;
const FIRST_USER_OID = 16_384;
/** text, json, xml, inet, char, varchar, jsonb and their arrays. A type of the app's own may be text too. */
const TEXT_TYPES = new Set([0, 25, 114, 142, 199, 869, 1009, 1014, 1015, 1042, 1043, 3802, 3807]);
const LITERAL = /'((?:[^']|'')*)'/g;
const ARRAY_ITEM = /"((?:[^"\\]|\\.)*)"|[^,{}]+/g;
const UNDESCRIBED: ResultColumn = { name: "", table: 0, place: 0, type: 0 };

/** A table as result rows refer to it. */
export interface KnownTable {
  oid: number;
  /** Without its schema. */
  name: string;
  isPersonal: boolean;
  /** By their place in the table. */
  columns: Record<number, string>;
}

interface Reading {
  statement: string;
  column: ResultColumn;
  texts: [key: string | undefined, text: string][];
}

export class ReadValues {
  readonly #others: OtherPeople;
  readonly #sent = new Set<string>();
  #lastSent: SentStatement | undefined;
  #tables: Map<number, KnownTable> | undefined;
  /** What the app read as it booted, before the tables were known. */
  #waiting: Reading[] = [];
  #lastJudged: [statement: string, isPersonal: boolean] | undefined;

  constructor(others: OtherPeople) {
    this.#others = others;
  }

  /** Each copy of a run has its own oids. Where two differ on one, it counts as personal. */
  learnTables(tables: KnownTable[]): void {
    this.#tables ??= new Map();
    for (const table of tables) if (!this.#tables.get(table.oid)?.isPersonal) this.#tables.set(table.oid, table);
    for (const reading of this.#waiting.splice(0)) this.#learn(reading);
  }

  learnSent(statement: SentStatement): void {
    const { text, params } = statement;
    if (this.#lastSent?.text === text && (params.length === 0 || this.#lastSent.params === params)) return;
    this.#lastSent = statement;
    const literals = Array.from(text.matchAll(LITERAL), ([, literal = ""]) => literal.replaceAll("''", "'"));
    for (const value of [...params, ...literals]) {
      for (const [, part] of value === null ? [] : textsIn(value)) if (this.#sent.size < MAX_SENT) this.#sent.add(part);
    }
  }

  learnRow(statement: SentStatement, columns: ResultColumn[], cells: (Buffer | null)[]): void {
    // The row that an insert returns comes before the statement is recorded.
    this.learnSent(statement);
    for (const [place, cell] of cells.entries()) {
      const column = columns[place] ?? UNDESCRIBED;
      const isText = TEXT_TYPES.has(column.type) || column.type >= FIRST_USER_OID || isPersonalColumn(column.name);
      if (!cell || !isText || !isUtf8(cell)) continue;
      // In binary, jsonb starts with a version byte.
      const texts = textsIn(cell.toString("utf8", cell[0] === 1 ? 1 : 0)).filter(([, text]) => !this.#sent.has(text));
      const reading = { statement: statement.text, column, texts };
      if (this.#tables) this.#learn(reading);
      else if (this.#waiting.length < MAX_WAITING) this.#waiting.push(reading);
    }
  }

  #learn({ statement, column, texts }: Reading): void {
    const table = this.#tables?.get(column.table);
    // A view is not among the tables, and may show any of them.
    const isPersonal =
      column.table === 0 ? this.#mayReadPeople(statement) : (table?.isPersonal ?? column.table >= FIRST_USER_OID);
    if (!isPersonal) return;
    for (const [key, text] of texts) this.#others.learnRead(key ?? table?.columns[column.place] ?? column.name, text);
  }

  /** For a computed column, which says nothing of where it came from. */
  #mayReadPeople(statement: string): boolean {
    if (this.#lastJudged?.[0] === statement) return this.#lastJudged[1];
    const words = new Set(statement.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
    const named = [...(this.#tables?.values() ?? [])].filter(({ name }) => words.has(name.toLowerCase()));
    const isCatalog = /\b(?:pg_\w+|information_schema|version\(|current_\w+)|^\s*show\b/i.test(statement);
    const isPersonal = named.length > 0 ? named.some((table) => table.isPersonal) : !isCatalog;
    this.#lastJudged = [statement, isPersonal];
    return isPersonal;
  }
}

/** The texts in a cell: itself, the items of an array, or the strings in JSON, each with its key. */
function textsIn(cell: string): Reading["texts"] {
  if (!/^[[{"]/.test(cell)) return [[undefined, cell]];
  try {
    return stringsIn(JSON.parse(cell), undefined, 0);
  } catch {
    if (!cell.startsWith("{")) return [[undefined, cell]];
    return Array.from(cell.matchAll(ARRAY_ITEM), ([item, quoted]) => [
      undefined,
      quoted?.replace(/\\(.)/g, "$1") ?? item,
    ]);
  }
}

function stringsIn(value: unknown, key: string | undefined, depth: number): Reading["texts"] {
  if (typeof value === "string") return [[key, value]];
  if (typeof value !== "object" || value === null || depth > MAX_JSON_DEPTH) return [];
  return Object.entries(value).flatMap(([name, part]) => stringsIn(part, Array.isArray(value) ? key : name, depth + 1));
}
