/** The rig is everything that stands around the app during a run. It only holds the parts, which `withRig` puts up. */

import type { Sandbox } from "../../app/sandbox.ts";
import type { Registry } from "../../checks/stations/registry.ts";
import type { NameHints } from "../../model/name-hints.ts";
import type { Progress } from "../../model/progress.ts";
import type { Target } from "../../project/target.ts";
import type { ScratchTables } from "../../record/attribution/scratch.ts";
import type { Traffic } from "../../record/http/traffic.ts";
import type { Observers } from "../../record/observers.ts";
import type { Postbox } from "../../record/postbox.ts";
import type { Quiet } from "../../record/quiet.ts";
import type { EventStream } from "../../record/recording.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { Timesheet } from "../../support/timesheet.ts";
import type { Actors } from "../actors.ts";
import type { AppState } from "./app-state.ts";
import type { Clients } from "./clients.ts";

export interface Rig {
  readonly target: Target;
  readonly progress: Progress;
  readonly signal: AbortSignal;
  readonly timesheet: Timesheet;

  // The app, and the ways to move and to wait for it
  readonly sandbox: Sandbox;
  readonly state: AppState;
  readonly quiet: Quiet;
  readonly clients: Clients;

  // What is recorded
  readonly traffic: Traffic;
  readonly observers: Observers;
  readonly events: EventStream;
  readonly postbox: Postbox;

  // What is known
  readonly registry: Registry;
  readonly scratch: ScratchTables;
  readonly hints: NameHints;
  readonly secrets: Secrets;
  readonly actors: Actors;
}
