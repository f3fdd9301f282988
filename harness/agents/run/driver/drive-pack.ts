/** `gauntlet run`, from top to bottom. The caller holds the lock. */
import { UsageError } from "../../../support/errors.ts";
import type { Host } from "../hosts/hosts.ts";
import type { Pack } from "../pack/read-pack.ts";
import { shownPath } from "../state/layout.ts";
import type { Run } from "../state/run.ts";
import { writeProgress } from "../views/progress.tsx";
import { eventLine } from "../views/terminal.ts";
import type { Repository } from "../workspace/repository.ts";
import { conclude } from "./conclude.ts";
import { startOrResume } from "./open-run.ts";
import { driveSlices } from "./schedule.ts";

/** Each event goes to standard error, and to the progress page. */
export function narrate(run: Run): Run {
  run.onEvent = (event) => {
    console.error(eventLine(event));
    writeProgress(run);
  };
  return run;
}

export async function beginRun(repository: Repository, pack: Pack, host: Host, fresh: boolean): Promise<Run> {
  if (pack.contract.execution.maximum_cost_usd !== undefined && !host.reportsCost) {
    throw new UsageError({
      seen: `The pack sets maximum_cost_usd, but ${host.name} does not report what a turn costs.`,
      why: "The bound could not be kept.",
      fix: "Bound the run with maximum_turns and maximum_minutes, or choose another host.",
    });
  }
  const run = narrate(await startOrResume(repository, pack, fresh));
  run.log(`run ${run.id} on ${run.record.branch}, with the host ${host.name}. Follow it in ${shownPath("progress")}`);
  return run;
}

export async function driveToOutcome(run: Run, host: Host): Promise<Run> {
  await driveSlices(run, host);
  await conclude(run, host);
  return run;
}
