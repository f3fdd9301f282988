/** What the text of a SQL statement says about it. */

/** Tables are named as the journal names them: with no quotes, and with no schema when that is `public`. */
export interface StatementFacts {
  /** False for a syntax error or a text that was cut short. The tables are then those that its words show. */
  parsed: boolean;
  /** The verb of the outermost statement, or of the last of several, when it is one of these. */
  verb?: "select" | Write["verb"];
  /** Includes the table of an UPDATE, a DELETE or a MERGE, which has to find its rows. */
  reads: string[];
  writes: Write[];
  /** By `FOR UPDATE`, `FOR SHARE` or `LOCK TABLE`. */
  locks: string[];
  /** The columns that it compares with a value for equality. */
  filters: Filter[];
  /** The functions that a SELECT with no FROM calls, Postgres's common ones aside. They may write. */
  calls: string[];
  /** `savepoint` stands for making one, releasing it and rolling back to it. */
  control?: "begin" | "commit" | "rollback" | "savepoint";
}

export interface Write {
  table: string;
  verb: "insert" | "update" | "delete" | "merge" | "copy" | "truncate";
  /** The columns that it names to be set. */
  columns: string[];
  /** Those of them that are set from their own old value, as in `n = n + 1`. The others are set absolutely. */
  relative: string[];
  /** The columns that an UPDATE sets to a plain value. */
  values: Record<string, Value>;
}

export interface Filter {
  /** Undefined when the column has no qualifier and the statement has several tables. */
  table: string | undefined;
  column: string;
  value: Value;
}

/** `param` counts from 1. */
export type Value = { param: number } | { literal: string };
