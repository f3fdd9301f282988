/** The request's first, second, … write fails in turn, and the app is left to get over it. */
import { FailingWrite } from "../../stores/postgres/faults/failing-write.ts";
import { TORN_WRITE } from "../defects.ts";
import { playFault } from "../faults.ts";
import { type FaultCase, judgeFault } from "../judges/fault.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const MAX_FAILED_WRITES = 12;

export const failedWrite: Trial<FaultCase> = {
  kind: "broken-handoff",
  name: "failed write",
  round: "faults",
  defect: TORN_WRITE,

  applies: () => true,

  async play(subject, run) {
    const { request, replayer } = subject;
    const { rig } = replayer;
    const shapes = rig.state.shapes();
    // A transaction that an earlier trial left open would block the triggers, and the rewind ends it.
    await rig.state.rewind(request.before);
    const writes = await FailingWrite.install(
      rig.sandbox.pool,
      request.tables.flatMap((name) => shapes.get(name) ?? []),
    );
    try {
      await failEach(subject, run, writes);
    } finally {
      if (!rig.signal.aborted) {
        await rig.state.rewind(request.before);
        await writes.remove();
      }
    }
  },

  judge: judgeFault,
};

async function failEach(subject: Subject, run: CaseRunner<FaultCase>, writes: FailingWrite): Promise<void> {
  for (let nth = 1; nth <= MAX_FAILED_WRITES; nth++) {
    let table: string | undefined;
    const { candidate } = await playFault(subject, run, {
      describe: () => `Made write ${nth} (to ${table}) fail`,
      arm: () => writes.arm(nth),
      hasFired: () => writes.hasFired(),
      async disarm() {
        table = await writes.disarm();
      },
      extras: { isMoot: () => table === undefined, failedTable: () => table },
    });
    if (table === undefined && nth === 1) run.untried("Made the first write fail", "fault-never-fired");
    if (table === undefined || (candidate?.finding.class === "confirmed" && !subject.recipe)) return;
  }
  const what = `Failing the later writes of "${subject.request.step.title}"`;
  run.gap({ what, why: `Only the first ${MAX_FAILED_WRITES} are failed.` });
}
