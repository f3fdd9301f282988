/** guard → snapshot → journey → surface pass → rank by risk → deep pass → clear the rig → restore → report */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { dismissedFingerprints } from "../findings/audit/dismiss.ts";
import { readLedger } from "../findings/audit/read-ledger.ts";
import { doubtsAboutRestore } from "../findings/exit-code.ts";
import { type Repro, readReproFile } from "../findings/repro/repro-file.ts";
import { type Ending, withRig } from "../journey/rig/with-rig.ts";
import { RESULT_FORMAT, type Result } from "../model/result.ts";
import { withServerVariables } from "../project/server-variables.ts";
import { requireRoomForReports } from "../report/run-folders.ts";
import { IncompleteRestore } from "../stores/restores.ts";
import { GauntletError, messageOf, RigFault } from "../support/errors.ts";
import { assemble, reproduciblesOf, screenshotName } from "./assemble.ts";
import { journeyNamed } from "./choose-journeys.ts";
import { Copies, refuseUncopyable } from "./copies.ts";
import { planOf, type Series, type SweepOptions } from "./options.ts";
import { Run } from "./phases.ts";
import { publish } from "./publish.ts";
import { inSetting, openProject, type Setting } from "./setting.ts";

/** Sweeps one journey and writes its reports. It throws for a wrong project, a refusal, or a rig that never came up. */
export async function sweep(
  options: SweepOptions & { series?: Series },
  publishRun: typeof publish = publish,
): Promise<Result> {
  const startedAt = new Date();
  const project = await openProject(options);
  const { series } = options;
  const plan = { ...planOf(options, await dismissedFingerprints(project.root)), series };
  const journey =
    series?.journeys.find(({ name }) => name === options.journey) ?? (await journeyNamed(project, options.journey));

  return inSetting(withServerVariables(project, journey), options, async (setting) => {
    const { jobs = 1 } = options;
    refuseUncopyable(setting.target, jobs);
    await requireRoomForReports(project.root);
    // Every shard would replay the same findings.
    const repros = (plan.shard?.index ?? 1) === 1 ? await openRepros(setting, journey.name) : [];
    let run: Run | undefined;
    const ending = await withRig({ ...setting, headed: options.headed }, (rig) => {
      run = new Run(rig, project, plan);
      const copies = new Copies(setting, rig, plan.depth === "surface" && plan.stations.length === 0 ? 0 : jobs - 1);
      return run.sweep(journey, repros, copies).finally(() => copies.close());
    });
    return conclude(setting, run, ending, { ...options, startedAt, driver: "agent" }, publishRun);
  });
}

/** Turns a run that has ended, well or not, into its result and reports. */
export function conclude(
  setting: Setting,
  run: Run | undefined,
  ending: Ending<unknown>,
  options: SweepOptions & { startedAt: Date; driver: Result["driver"] },
  publishRun: typeof publish = publish,
): Promise<Result> {
  const { target, signal } = setting;
  const { journey, startedAt, driver } = options;
  const cutShort = whyCutShort(ending, signal);
  if (!run) throw failureOf(ending);

  const { plan } = run;
  const findings = assemble(run);
  const result: Result = {
    format: RESULT_FORMAT,
    run: "",
    journey,
    target: target.name,
    isolation: target.isolation,
    seed: plan.seed,
    startedAt: startedAt.toISOString(),
    durationMs: Date.now() - startedAt.getTime(),
    time: run.time,
    driver,
    shard: plan.shard,
    ...findings,
    restore: ending.restore,
    doubts: [
      ...(cutShort ? [cutShort] : []),
      ...findings.doubts,
      ...doubtsAboutRestore(target.isolation, ending.restore),
    ],
    exitCode: 0,
  };
  const pictures = new Map(
    (run.journeyRun?.steps ?? []).flatMap(({ picture }, index) =>
      picture ? [[screenshotName(index), picture] as const] : [],
    ),
  );
  // A shard knows only part of the answer, so the ledger waits for the merge.
  const audit = (options.audit ?? true) && !signal.aborted && !plan.shard;
  return publishRun(setting, result, {
    audit,
    failOn: options.failOn ?? "any",
    reproducibles: reproduciblesOf(run),
    pictures,
  });
}

/** The repros of the findings that are open on this journey and target. */
async function openRepros({ project, target }: Setting, journey: string): Promise<Repro[]> {
  const open = (await readLedger(project.root)).filter(
    (entry) => entry.state === "open" && entry.journey === journey && entry.target === target.name,
  );
  return open.flatMap(({ id, reproFile }) =>
    reproFile && existsSync(join(project.root, reproFile)) ? [{ ...readReproFile(project.root, reproFile), id }] : [],
  );
}

/** A run that was cut short still reports what it saw. A mistake of the user's, or a refusal, is thrown instead. */
function whyCutShort(ending: Ending<unknown>, signal: AbortSignal): string | undefined {
  if (ending.finished) return undefined;
  const { error } = ending;
  if (error instanceof GauntletError && !(error instanceof RigFault)) throw failureOf(ending);
  if (signal.aborted) return `The run was stopped: ${messageOf(signal.reason)}`;
  if (error instanceof RigFault) return `The run could not go on: ${error.message}`;
  return `Gauntlet crashed: ${error instanceof Error ? error.stack : String(error)}`;
}

/** An incomplete restore outranks whatever ended the run. */
export function failureOf(ending: Ending<unknown>): unknown {
  const error = ending.finished ? undefined : ending.error;
  if (ending.restore.status !== "incomplete") return error;
  return new IncompleteRestore(error === undefined ? "The restore is incomplete." : messageOf(error), ending.restore, {
    cause: error,
  });
}
