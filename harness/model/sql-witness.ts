/** The SQL proxy reports to a witness, so that the writes of Gauntlet's own processes can be told from anybody else's. */
export interface SqlWitness {
  /** A process is connecting. Gives the server options that mark its connection, or nothing if none can be passed. */
  connecting(process: string): string | undefined;
  /** A statement succeeded. */
  ran(statement: string, completion: { command: string | null; rows: number | null }): void;
}
