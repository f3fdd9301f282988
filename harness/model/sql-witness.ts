/** The SQL proxy reports to a witness, so that the writes of Gauntlet's own processes can be told from anybody else's. */
export interface SqlWitness {
  /** A process is connecting. Gives the server options that mark its connection, or nothing if none can be passed. */
  connecting(process: string): string | undefined;
  /** A statement succeeded. */
  ran(statement: string, completion: { command: string | null; rows: number | null }): void;
}

export interface SentStatement {
  text: string;
  params: (string | null)[];
}

/** A column of a result, as the server describes it. `table` is an oid, and 0 for a computed column. */
export interface ResultColumn {
  name: string;
  table: number;
  place: number;
  type: number;
}

/** Is given each row that the app reads. */
export type RowReader = (statement: SentStatement, columns: ResultColumn[], cells: (Buffer | null)[]) => void;
