/** The worker is killed when its job has done its work and not yet said so. A new one takes over. */
import type { SqlEvent } from "../../model/events.ts";
import { committingStatements, pointBefore } from "../../record/sql/hold-point.ts";
import type { SqlFault } from "../../record/sql/sql-control.ts";
import { TORN_WRITE } from "../defects.ts";
import { playFault } from "../faults.ts";
import { type FaultCase, judgeFault } from "../judges/fault.ts";
import { jobSolo } from "../schedule/solo.ts";
import type { Subject, Trial } from "../trial.ts";

export const killedWorker: Trial<FaultCase> = {
  kind: "killed-worker",
  name: "killed worker",
  round: "last",
  defect: TORN_WRITE,

  applies: (subject) => committingStatements(workersStatements(subject)).length > 1,

  async play(subject, run) {
    const { sandbox, observers } = subject.replayer.rig;
    const statements = workersStatements(subject);
    const last = committingStatements(statements).at(-1) as SqlEvent;
    let fault: SqlFault | undefined;
    await playFault(subject, run, {
      describe: () => `Killed ${last.process} before its job's last commit`,
      retry: "never",
      strikes: "job",
      arm() {
        fault = observers.sql?.interruptAt(pointBefore(last, statements), () => sandbox.replaceWorker(last.process));
      },
      hasFired: () => fault?.hasFired() ?? false,
      disarm: () => fault?.remove(),
      extras: { endsProcess: last.process },
    });
  },

  judge: judgeFault,
};

function workersStatements({ once, replayer }: Subject): SqlEvent[] {
  return replayer.hasJobs ? jobSolo(once, replayer).statements.filter(({ process }) => process !== "app") : [];
}
