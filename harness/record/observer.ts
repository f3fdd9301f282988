/** What the five observers have in common. `startObservers` joins them into one. */

import type { Recorder } from "../model/events.ts";
import type { Source } from "../model/result.ts";
import type { SqlWitness } from "../model/sql-witness.ts";
import type { Target } from "../project/target.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { Teardown } from "../support/process/teardown.ts";
import type { Work } from "./in-flight.ts";

export interface ObserverContext {
  target: Target;
  record: Recorder;
  secrets: Secrets;
  signal: AbortSignal | undefined;
  teardown: Teardown;
}

export type Variables = Record<string, string>;

export interface Observer {
  name: Source["name"];
  variables?(process: string, databaseUrl: string, witness?: SqlWitness): Variables | Promise<Variables>;
  inFlight?(): Work[];
  /** Why what it recorded is not the whole story, or undefined when it is. */
  blindSpot(): string | undefined;
}

export function absentObserver(name: Source["name"], reason: string): Observer {
  return { name, blindSpot: () => reason };
}
