import { reproNamed } from "../findings/audit/named-entry.ts";
import { withRig } from "../journey/rig/with-rig.ts";
import type { Finding, Replay, Restore } from "../model/result.ts";
import { withServerVariables } from "../project/server-variables.ts";
import { finishedRuns } from "../report/run-folders.ts";
import { EXIT, type ExitCode } from "../support/errors.ts";
import { findJourney } from "./choose-journeys.ts";
import type { CommonOptions } from "./options.ts";
import { type Rerun, runRepros } from "./run-repros.ts";
import { inSetting, openProject } from "./setting.ts";
import { failureOf } from "./sweep.ts";

export interface ReplayOptions extends CommonOptions {
  /** A finding's id, its fingerprint, or the path of its repro. */
  finding: string;
  headed?: boolean;
}

export interface ReplayResult extends Replay {
  target: string;
  /** As it was met this time. */
  finding?: Finding;
  restore: Restore;
  /** 1 while it reproduces, 0 once it is fixed, 2 when it could not be run. */
  exitCode: ExitCode;
}

const EXIT_FOR: Record<Replay["outcome"], ExitCode> = {
  reproduced: EXIT.finding,
  passed: EXIT.clean,
  "not-run": EXIT.inconclusive,
};

/** Runs one finding's repro, by default on the target where it was found. It leaves the ledger as it is. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  const project = await openProject(options);
  const newestFirst = (await finishedRuns(project.root)).map(({ folder }) => folder).reverse();
  const repro = await reproNamed(project.root, options.finding, newestFirst);
  const { id, fingerprint } = repro;
  const target = options.target ?? repro.target;
  const journey = await findJourney(project, repro.journey);
  const lacksTarget = options.target === undefined && !Object.hasOwn(project.config.targets, target);
  if (!journey || lacksTarget) {
    const reason = journey
      ? `The config no longer has the target "${target}".`
      : `There is no longer a journey "${repro.journey}".`;
    return {
      id,
      fingerprint,
      target,
      outcome: "not-run",
      reason,
      restore: { status: "exact", left: [] },
      exitCode: EXIT.inconclusive,
    };
  }

  return inSetting(withServerVariables(project, journey), { ...options, target }, async (setting) => {
    const ending = await withRig({ ...setting, headed: options.headed }, (rig) => runRepros(rig, journey, [repro]));
    if (!ending.finished) throw failureOf(ending);
    const { outcome, reason, reproducible } = ending.value[0] as Rerun;
    const exitCode = ending.restore.status === "incomplete" ? EXIT.restoreIncomplete : EXIT_FOR[outcome];
    const finding = reproducible && { ...reproducible.finding, id, status: "known" as const };
    return setting.secrets.redact({
      id,
      fingerprint,
      target,
      outcome,
      reason,
      finding,
      restore: ending.restore,
      exitCode,
    });
  });
}
