/** Invariants that a column's name suggests and no constraint enforces. Each is a guess for a person to read. */
import type { RowImage } from "../../model/tables.ts";
import { NUMERIC_TYPES } from "../../stores/postgres/journal/shapes.ts";
import type { CatalogColumn, CatalogTable } from "./catalog.ts";

/** Amounts, balances and deltas are left out, since they are often negative by design. */
const NEVER_NEGATIVE =
  /(^|_)(stock|quantity|qty|price|(sub)?total|count|num|seats|capacity|remaining|available|left)(_|$)/;
const IDENTITY = /^(email|email_address|username|user_name)$/;
const PEOPLE = /user|account|customer|member|people|person/i;

export interface Proposal {
  name: string;
  over: string;
  /** The body of `(row) => …`. */
  holds: string;
}

/** `seen` are the table's rows as the run wrote them. A column that was always empty would give a check no rows. */
export function proposalsFor(table: CatalogTable, catalog: CatalogTable[], seen: RowImage[]): Proposal[] {
  return table.columns.flatMap((column) => {
    const values = seen.flatMap((row) => row[column.name] || []);
    if (values.length === 0) return [];
    const subject: Subject = { table, column, catalog, values, words: wordsOf(column.name) };
    return [counter(subject) ?? nonNegative(subject), reference(subject), uniqueness(subject)].filter(
      (one) => one !== undefined,
    );
  });
}

interface Subject {
  table: CatalogTable;
  column: CatalogColumn;
  catalog: CatalogTable[];
  values: string[];
  /** The column's name in snake case. */
  words: string;
}

function nonNegative({ table, column, values, words }: Subject): Proposal | undefined {
  const isAmount = NUMERIC_TYPES.has(column.type) && NEVER_NEGATIVE.test(words) && !words.endsWith("_id");
  if (!isAmount || column.isBounded || values.some((value) => Number(value) < 0)) return undefined;
  return {
    name: `${column.name} is never negative`,
    over: `select ${keyOf(table)}t.${column.sqlName} as amount from ${table.sqlName} t`,
    holds: "Number(row.amount) >= 0",
  };
}

function counter({ table, column, catalog, words }: Subject): Proposal | undefined {
  const noun = /^num_(.+)$/.exec(words)?.[1] ?? /^(.+)_count$/.exec(words)?.[1];
  const child = noun === undefined ? undefined : tableNamed(catalog, noun);
  const [link, ...otherLinks] = child?.columns.filter((other) => parentOf(other, catalog) === table) ?? [];
  const id = idOf(table);
  if (!child || !link || otherLinks.length > 0 || !id || link.type !== id.type || !NUMERIC_TYPES.has(column.type))
    return undefined;
  const counted = `select count(*) from ${child.sqlName} c where c.${link.sqlName} = t.${id.sqlName}`;
  return {
    name: `${column.name} equals the number of ${child.name}`,
    over: `select ${keyOf(table)}t.${column.sqlName} as stored, (${counted}) as counted from ${table.sqlName} t`,
    holds: "Number(row.stored) === Number(row.counted)",
  };
}

function reference({ table, column, catalog, values }: Subject): Proposal | undefined {
  const parent = column.references === null ? parentOf(column, catalog) : undefined;
  const id = parent && idOf(parent);
  // Some apps write 0 for "none".
  if (!parent || id?.type !== column.type || values.includes("0")) return undefined;
  const found = `exists (select from ${parent.sqlName} p where p.${id.sqlName} = t.${column.sqlName})`;
  return {
    name: `${column.name} points at a row of ${parent.name}`,
    over: `select ${keyOf(table)}${found} as found from ${table.sqlName} t where t.${column.sqlName} is not null`,
    holds: "row.found === true",
  };
}

function uniqueness({ table, column, words }: Subject): Proposal | undefined {
  if (!IDENTITY.test(words) || !PEOPLE.test(table.name) || column.isUnique) return undefined;
  const identity = `nullif(t.${column.sqlName}::text, '')`;
  return {
    name: `no two ${table.name} share their ${column.name}`,
    over: `select ${keyOf(table)}count(${identity}) over (partition by ${identity}) as copies from ${table.sqlName} t`,
    holds: "Number(row.copies) <= 1",
  };
}

/** By its foreign key, or else by its name. */
function parentOf(column: CatalogColumn, catalog: CatalogTable[]): CatalogTable | undefined {
  if (column.references !== null) return catalog.find(({ name }) => name === column.references);
  const noun = /^(.+)_id$/.exec(wordsOf(column.name))?.[1];
  return noun === undefined ? undefined : tableNamed(catalog, noun);
}

function tableNamed(catalog: CatalogTable[], noun: string): CatalogTable | undefined {
  const singular = (word: string): string => word.replace(/ies$/, "y").replace(/(?<=ss|x|ch|sh)es$|(?<!s)s$/, "");
  return catalog.find(({ name }) => singular(wordsOf(name)) === singular(noun));
}

function idOf({ key, columns }: CatalogTable): CatalogColumn | undefined {
  return key.length === 1 ? columns.find(({ name }) => name === key[0]) : undefined;
}

/** The start of a select list, so that a finding can say which row is wrong. */
function keyOf({ key, columns }: CatalogTable): string {
  return columns
    .filter(({ name }) => key.includes(name))
    .map(({ sqlName }) => `t.${sqlName}, `)
    .join("");
}

function wordsOf(name: string): string {
  return name.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").toLowerCase();
}
