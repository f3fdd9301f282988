/** A source is one side of a check. Whether it is a query, a function or rows in memory, it is scanned the same way. */
import { inspect } from "node:util";
import type pg from "pg";
import type { RowSource } from "../../project/check.ts";
import type { Row } from "../../project/journey.ts";
import { quoteData } from "../../secrets/quoted-rows.ts";
import { clip } from "../../support/text/words.ts";
import { type Column, kindOfType, kindOfValues } from "../compare/kind.ts";
import { Unverifiable } from "../compare/unverifiable.ts";
import type { CheckEnvironment } from "../outcome.ts";
import { lendContext } from "./lend-context.ts";
import { streamRows } from "./stream-rows.ts";

const FIRST_PAGE_ROWS = 1000;
const MAX_PAGE_ROWS = 64_000;

export interface SourceColumn extends Column {
  /** The stored column that it was read from unchanged, where Postgres says so. */
  origin?: { tableId: number; columnId: number };
  /** No type stands behind its kind. */
  guessed?: boolean;
}

/** Called with the columns, where any are known, and gives what to call for each row. */
export type Visitor = (columns: SourceColumn[]) => (row: Row) => void;

export interface Source {
  /** `enough` lets the scan stop early. Some more rows may still arrive. */
  scan(visitor: Visitor, enough?: () => boolean): Promise<void>;
}

export interface Fetched {
  columns: SourceColumn[];
  rows: Row[];
}

/** Gives the source for one of a check's options: `actual`, `from` or `over`. */
export type OpenSource = (option: string, rows: RowSource<Row>) => Source;

export function sourcesOn(client: pg.PoolClient, environment: CheckEnvironment): OpenSource {
  return (option, rows) => {
    if (typeof rows === "string") return querySource(client, option, rows);
    let fetched: Promise<Fetched> | undefined;
    return {
      async scan(visitor, enough) {
        fetched ??= lendContext(client, environment, rows).then(({ value, fields }) => describe(option, value, fields));
        await memorySource(await fetched).scan(visitor, enough);
      },
    };
  };
}

export function memorySource({ columns, rows }: Fetched): Source {
  return {
    async scan(visitor, enough) {
      if (rows.length === 0) return;
      const visit = visitor(columns);
      for (const row of rows) {
        if (enough?.()) return;
        visit(row);
      }
    },
  };
}

/** The first `limit` rows that `wanted` accepts. */
export async function fetchRows(
  source: Source,
  limit: number,
  wanted: (row: Row, columns: SourceColumn[]) => boolean = () => true,
): Promise<Fetched> {
  const fetched: Fetched = { columns: [], rows: [] };
  const enough = (): boolean => fetched.rows.length >= limit;
  await source.scan((columns) => {
    fetched.columns = columns;
    return (row) => {
      if (!enough() && wanted(row, columns)) fetched.rows.push(row);
    };
  }, enough);
  return fetched;
}

function querySource(client: pg.PoolClient, option: string, text: string): Source {
  return {
    async scan(visitor, enough) {
      let visit: ((row: Row) => void) | undefined;
      let rowsRead = 0;
      const start = (fields: pg.FieldDef[]): ((row: Row) => void) => {
        const visitRow = visit ?? visitor(fields.map(columnOf));
        visit = visitRow;
        return (row) => {
          rowsRead++;
          visitRow(row);
        };
      };
      if (!enough) {
        await streamRows(client, text, start);
        if (!visit) throw new Unverifiable(`\`${option}\` is not a query that returns rows.`);
        return;
      }

      await streamRows(client, `declare gauntlet_rows no scroll cursor for ${text}`, start);
      for (let pageRows = FIRST_PAGE_ROWS; ; pageRows = Math.min(pageRows * 2, MAX_PAGE_ROWS)) {
        rowsRead = 0;
        await streamRows(client, `fetch ${pageRows} from gauntlet_rows`, start);
        if (rowsRead < pageRows || enough()) break;
      }
      await client.query("close gauntlet_rows");
    },
  };
}

export function columnOf({ name, dataTypeID, tableID, columnID }: pg.FieldDef): SourceColumn {
  const kind = kindOfType(dataTypeID);
  return tableID === 0 ? { name, kind } : { name, kind, origin: { tableId: tableID, columnId: columnID } };
}

/** A function's column has the type of the field that it read under that name, unless its values say otherwise. */
function describe(option: string, value: unknown, fields: pg.FieldDef[]): Fetched {
  if (!Array.isArray(value) || !value.every(isRow)) {
    throw new Unverifiable(`\`${option}\` returned ${describeData(value)}. It must return an array of objects.`);
  }
  const names = new Set<string>();
  for (const row of value) for (const name of Object.keys(row)) names.add(name);

  const columns = [...names].map((name): SourceColumn => {
    const kind = kindOfValues(value.map((row) => row[name]));
    const field = fields.find((candidate) => candidate.name === name);
    if (!field) return { name, kind, guessed: true };
    const typed = columnOf(field);
    return typed.kind === "text" || kind === "boolean" ? { ...typed, kind: kind === "instant" ? "text" : kind } : typed;
  });
  return { columns, rows: value };
}

export function isRow(value: unknown): value is Row {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Promise);
}

/** As `describeValue`, for what came out of the database and so may be somebody's. */
export function describeData(value: unknown): string {
  const isTelling =
    typeof value === "string" || (typeof value === "object" && value !== null && !(value instanceof Promise));
  return isTelling ? quoteData(describeValue(value)) : describeValue(value);
}

/** Names what a user's function returned in place of what it should have. */
export function describeValue(value: unknown): string {
  if (!(value instanceof Promise)) return clip(inspect(value, { depth: 2, breakLength: Infinity }), 200);
  // Nobody will await it, and an unhandled rejection would end the process.
  value.catch(() => undefined);
  return "a promise";
}
