/** A Postgres server that Gauntlet started, from installed binaries or in a container, and will throw away. */
export interface Cluster {
  /** The superuser's connection to the `postgres` database. */
  readonly url: string;
  /** Runs a shell script where this server's own psql and pg_restore are on the PATH and connect to `database`. */
  runClients(job: ClientJob): Promise<void>;
  stop(): Promise<void>;
}

export interface ClientJob {
  script: string;
  /** A file or folder on this machine, which the script finds at `$1`. */
  path: string;
  database: string;
  onErrorLine(line: string): void;
}

export const THROWAWAY_SETTINGS: string[] = [
  "fsync=off",
  "synchronous_commit=off",
  "full_page_writes=off",
  "max_connections=200",
  "timezone=UTC",
].flatMap((setting) => ["-c", setting]);
