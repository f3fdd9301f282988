/** Puts the rig up, lends it out, and takes it down again whatever happens. */

import { openSandbox } from "../../app/open-sandbox.ts";
import { Registry, tableName } from "../../checks/stations/registry.ts";
import { NameHints } from "../../model/name-hints.ts";
import type { Progress } from "../../model/progress.ts";
import type { Restore } from "../../model/result.ts";
import { appVariables } from "../../project/app-variables.ts";
import type { Project } from "../../project/load-project.ts";
import type { Target } from "../../project/target.ts";
import { ScratchTables } from "../../record/attribution/scratch.ts";
import { Origins } from "../../record/http/origins.ts";
import { Traffic } from "../../record/http/traffic.ts";
import { Postbox } from "../../record/postbox.ts";
import { Quiet } from "../../record/quiet.ts";
import { EventStream } from "../../record/recording.ts";
import { startObservers } from "../../record/start-observers.ts";
import { WorkerWatch } from "../../record/worker-watch.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { learnStoredRows } from "../../secrets/stored-rows.ts";
import { Teardown } from "../../support/process/teardown.ts";
import { Timesheet } from "../../support/timesheet.ts";
import { Actors } from "../actors.ts";
import { contextOptionsOf, launchBrowser, launchingOf } from "../browser/launch.ts";
import { storageStateFor } from "../browser/storage-state.ts";
import { AppState } from "./app-state.ts";
import { Clients } from "./clients.ts";
import type { Rig } from "./rig.ts";

export interface RigOptions {
  project: Project;
  target: Target;
  secrets: Secrets;
  progress: Progress;
  signal: AbortSignal;
  headed?: boolean;
  /** Another rig of the same run, whose stations this one has too. */
  sharesWith?: Pick<Rig, "registry" | "hints">;
}

export type Ending<T> = { restore: Restore } & ({ finished: true; value: T } | { finished: false; error: unknown });

/** Throws when the rig could not be put up. Once it is up, there is always a restore to tell of. */
export async function withRig<T>(options: RigOptions, use: (rig: Rig) => Promise<T>): Promise<Ending<T>> {
  const { project, target, secrets, progress, signal } = options;
  const browserConfig = project.config.browser ?? {};
  const teardown = new Teardown();
  const timesheet = new Timesheet();
  const endStartUp = timesheet.begin("startUp");
  const events = new EventStream();
  // It starts before the app, since a worker sends its LISTEN as it boots.
  const workers = new WorkerWatch(Object.keys(target.app.workers ?? {}));
  events.listen((event) => workers.notice(event));
  events.listen((event) => event.kind !== "request" && secrets.learnEvent(event));
  try {
    const observers = await startObservers({ target, record: events.record, secrets, signal });
    teardown.add(() => observers.close());
    // Postgres, the app and the browser start side by side.
    const opening = openSandbox({
      target,
      instrument: observers.instrument,
      record: events.record,
      progress: progress.say,
      announce: progress.done,
      onRestart: () => timesheet.begin("restarts"),
      signal,
    });
    const launching = contextOptionsOf(browserConfig).then(
      async (given) => [await launchBrowser(browserConfig, options.headed ?? false), given] as const,
    );
    launching.catch(() => {});
    teardown.add(async () => (await launching)[0].close());
    const sandbox = await opening;

    let rig: Rig | undefined;
    const outcome = await attempt(async () => {
      secrets.learnEnvironment(appVariables(target.app, sandbox.appUrl));
      await learnStoredRows(secrets, sandbox.pool, sandbox.journal.tables());
      const [browser, given] = await launching;
      const actors = new Actors();
      const origins = new Origins(sandbox.appUrl, target.allow?.origins ?? [], { ownsPort: sandbox.ownsApp });
      const traffic = new Traffic({
        origins,
        onWork: () => timesheet.begin("app"),
        actors,
        secrets,
        record: events.record,
        verifyCertificates: !given.ignoreHTTPSErrors,
        // A note that is lost only leaves rows in doubt, and those are kept and listed.
        announce:
          target.isolation !== "throwaway"
            ? (note) => sandbox.journal.noteRequest(note).catch(() => () => {})
            : undefined,
      });
      teardown.add(() => traffic.close());
      const storageState = await storageStateFor(given.storageState, { root: project.root, appUrl: sandbox.appUrl });
      const contextOptions = { ...given, storageState, baseURL: sandbox.appUrl };
      const hints = options.sharesWith?.hints ?? new NameHints(project.config.hints);
      const registry = options.sharesWith?.registry ?? new Registry(project.stations, hints);
      const postbox = new Postbox();
      events.listen((event) => postbox.notice(event));
      const quiet = new Quiet({ target, sandbox, observers, traffic, events, workers, progress, timesheet, signal });
      rig = {
        ...{
          target,
          progress,
          signal,
          timesheet,
          sandbox,
          quiet,
          traffic,
          observers,
          events,
          postbox,
          registry,
          hints,
          secrets,
          actors,
        },
        clients: new Clients({
          browser,
          launching: launchingOf(browserConfig, options.headed ?? false),
          contextOptions,
          traffic,
          quiet,
          ownsApp: sandbox.ownsApp,
        }),
        state: new AppState({ target, sandbox, postbox, quiet, secrets, timesheet, signal }),
        scratch: new ScratchTables(target.database.scratch?.map(tableName)),
      };
      endStartUp();
      return use(rig);
    });

    progress.say("Putting everything back");
    await attempt(async () => rig?.clients.closeAll());
    return { ...outcome, restore: await sandbox.close() };
  } finally {
    await teardown.run();
  }
}

async function attempt<T>(
  work: () => Promise<T>,
): Promise<{ finished: true; value: T } | { finished: false; error: unknown }> {
  try {
    return { finished: true, value: await work() };
  } catch (error) {
    return { finished: false, error };
  }
}
