/** Fails the tap's first, second, … write in turn, lets the app heal, and looks at what is left. */
import { FailingWrite } from "../stores/postgres/faults/failing-write.ts";
import type { Play } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { probeFault } from "./fault.ts";
import type { Report } from "./report.ts";

export const MAX_FAILED_WRITES = 12;

export async function breakHandoffs(controlled: Controlled): Promise<Report[]> {
  const { bench } = controlled;
  const { rig, tap } = bench;
  const shapes = rig.shapes();
  // A transaction that an earlier trial left open would block the triggers, and the rewind ends it.
  await rig.rewind(tap.before);
  const fault = await FailingWrite.install(
    rig.sandbox.pool,
    tap.tables.flatMap((name) => shapes.get(name) ?? []),
  );
  const reports: Report[] = [];
  try {
    while (reports.length < MAX_FAILED_WRITES && !reports.at(-1)?.sighting) {
      const report = await failWrite(controlled, fault, reports);
      if (!report) break;
      reports.push(report);
    }
  } finally {
    if (!rig.signal.aborted) {
      await rig.rewind(tap.before);
      await fault.remove();
    }
  }
  if (reports.length > 0) return reports;
  return [
    {
      kind: "broken-handoff",
      what: "Made the first write fail",
      verdict: "unverified",
      outcome: "The fault never fired.",
    },
  ];
}

/** Fails the write after those of `earlier`. Nothing comes back when the tap makes no more. */
async function failWrite(controlled: Controlled, fault: FailingWrite, earlier: Report[]): Promise<Report | undefined> {
  const { bench } = controlled;
  const nth = earlier.length + 1;
  let failedTable: string | undefined;
  const play: Play = async () => {
    await fault.arm(nth);
    try {
      const answer = await bench.send();
      await bench.awaitJobs(() => fault.hasFired());
      if (bench.tap.tailMs > 0) await bench.settle();
      return [answer];
    } finally {
      failedTable = await fault.disarm();
    }
  };
  const report = await probeFault(controlled, { play, earlier });
  return failedTable === undefined
    ? undefined
    : { ...report, kind: "broken-handoff", what: `Made write ${nth} (to ${failedTable}) fail`, failedTable };
}
