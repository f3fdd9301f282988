/** Observers sit between the app and the world (its database, providers, mail and traces) and write what passes. */

import type { ProviderFault } from "../model/events.ts";
import type { Source } from "../model/result.ts";
import type { SqlWitness } from "../model/sql-witness.ts";
import type { Work } from "./in-flight.ts";
import type { SqlControl } from "./sql/sql-control.ts";

export type { Work };

export interface Observers {
  /** The variables that route one process (`app`, or a worker's name) through the observers. */
  instrument(process: string, databaseUrl: string, witness?: SqlWitness): Promise<Record<string, string>>;
  /** What is under way right now: statements, open transactions, provider calls, mail. */
  inFlight(): Work[];
  /** Applies to every call to that provider until the returned function is called. */
  injectProviderFault(provider: string, fault: ProviderFault): () => void;
  /** Holds statements and loses answers in the SQL proxy. Undefined when Gauntlet does not start the app. */
  sql: SqlControl | undefined;
  /** For SQL, spans, outbound calls, mail and logs: was it observed, and if not, why not. */
  sources(): Source[];
  close(): Promise<void>;
}
