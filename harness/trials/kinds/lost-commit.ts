/** The request's last COMMIT succeeds, and the connection ends before the app hears so. It may then try again, or undo. */
import type { SqlEvent } from "../../model/events.ts";
import { committingStatements, pointBefore } from "../../record/sql/hold-point.ts";
import type { SqlFault } from "../../record/sql/sql-control.ts";
import { TORN_WRITE } from "../defects.ts";
import { holdsAmount } from "../effects/amounts.ts";
import { playFault } from "../faults.ts";
import { type FaultCase, judgeFault } from "../judges/fault.ts";
import { requestSolo } from "../schedule/solo.ts";
import type { Trial } from "../trial.ts";

export const lostCommit: Trial<FaultCase> = {
  kind: "lost-commit",
  name: "lost commit",
  round: "last",
  defect: TORN_WRITE,

  // An app that hands its job over after the commit, as it should, cannot know that there is one to hand over.
  applies: ({ once, replayer }) =>
    replayer.rig.observers.sql !== undefined && !replayer.hasJobs && holdsAmount(once.effect, replayer.comparer),

  async play(subject, run) {
    const { statements } = requestSolo(subject.once, subject.replayer);
    const commit: SqlEvent | undefined = committingStatements(statements).at(-1);
    if (!commit) return;
    let fault: SqlFault | undefined;
    await playFault(subject, run, {
      describe: () => "Let its last commit succeed, and lost the answer",
      // All of the work is there, so a retry by the user is a plain repeat, which has a trial of its own.
      retry: "never",
      arm() {
        fault = subject.replayer.rig.observers.sql?.loseAnswer(pointBefore(commit, statements));
      },
      hasFired: () => fault?.hasFired() ?? false,
      disarm: () => fault?.remove(),
      // Some drivers end the process when a connection in use is cut, and rely on being started again.
      extras: { endsProcess: "app" },
    });
  },

  judge(evidence, played) {
    const exited = evidence.attempt.events.some(({ kind }) => kind === "exit");
    const judgement = judgeFault(evidence, played);
    return exited && judgement.verdict !== "broken"
      ? { ...judgement, detail: "The app exited when its connection was cut." }
      : judgement;
  },
};
