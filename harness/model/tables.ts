/** Rows, their changes, and what the catalog says about their tables. */

/** Column values in Postgres's text form. */
export type RowImage = Record<string, string | null>;

export interface RowChange {
  /** Null for an insert. */
  before: RowImage | null;
  /** Null for a delete. */
  after: RowImage | null;
}

/** The net change to one table between two moments. The counts are exact, and `rows` may be a sample. */
export interface TableChange {
  /** Unquoted. The schema is left out when it is `public`. Partitions go by their parent's name. */
  table: string;
  inserted: number;
  updated: number;
  deleted: number;
  rows: RowChange[];
}

/** What the catalog says about a table. */
export interface TableShape {
  /** As in `TableChange`. */
  name: string;
  /** Quoted and qualified, ready for a query. */
  sqlName: string;
  /** The primary key, or else a unique key without nulls, or else empty. */
  key: string[];
  columns: ColumnShape[];
}

export interface ColumnShape {
  name: string;
  /** As `format_type` gives it without a modifier, and a domain's base type for a domain. */
  type: string;
  /** Its default draws on a sequence or an identity. */
  serial: boolean;
  /** The table that it points at, by a foreign key or a declared link. */
  references: string | null;
}
