/**
 * Narrows a shadow's queries to the keys of its wrong rows, so that Postgres sends only those. That is possible for the
 * key columns that `derive` copies from `from` unchanged.
 */
import pg from "pg";
import type { Shadow } from "../../project/check.ts";
import type { Cell } from "../compare/cell.ts";
import type { Column } from "../compare/kind.ts";
import type { Tally } from "../compare/tally.ts";

const LITERALS: Partial<Record<Column["kind"], RegExp>> = {
  number: /^-?\d+(\.\d+)?$/,
  uuid: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/,
  text: /^[^\0]*$/,
};
/** Any other statement may not fit into a subquery. */
const PLAIN_QUERY = /^\s*(select|with|values|table|\()[^;]*$/i;

export type Queries = Record<"actual" | "from", string>;

/** `copied` are the columns of `from` that gave the key of the same name in every row. */
export function narrowQueries(shadow: Shadow, { layout, wrongKeys }: Tally, copied: Column[]): Queries | undefined {
  const keys = [...wrongKeys.keys()].map((key): Cell[] => JSON.parse(key));
  const conditions = layout.columns.slice(0, layout.keyLength).flatMap((column, index) => {
    const [only, ...namesakes] = copied.filter(({ name }) => name === column.name);
    const cells = new Set(keys.map((key) => key[index] ?? null));
    return (only?.kind === column.kind && namesakes.length === 0 && isAmong(column, cells)) || [];
  });
  const [actual, from] = [shadow.actual, shadow.from].map((source) => {
    const text = typeof source === "string" ? source.replace(/;\s*$/, "") : "";
    return PLAIN_QUERY.test(text) && `select * from (\n${text}\n) narrowed where ${conditions.join(" and ")}`;
  });
  return conditions.length > 0 && actual && from ? { actual, from } : undefined;
}

function isAmong({ name, kind }: Column, cells: Set<Cell>): string | undefined {
  if ([...cells].some((cell) => cell === null || !LITERALS[kind]?.test(String(cell)))) return undefined;
  const literals = [...cells].map((cell) => (kind === "number" ? cell : pg.escapeLiteral(String(cell))));
  return `${pg.escapeIdentifier(name)}${kind === "text" ? "::text" : ""} in (${literals.join(", ")})`;
}
