/** The bar for a fix's sweep: this finding is gone, and nothing is new. What was wrong before does not count against it. */
import { lostWrite, sayLostWrite, type Writes, writesOf } from "../../findings/repro/writes.ts";
import type { Result } from "../../model/result.ts";

/** What the sweep before any change showed. It is written into the pack, where no builder can change it. */
export interface SweepBar {
  /** The id of the finding to fix. */
  finding: string;
  /** By fingerprint, since those that AUDIT.md lacks have no lasting id. */
  otherFindings: string[];
  doubts: string[];
  /** For a repro that does not record the steps' writes itself. */
  writes?: Writes;
}

export interface Shortfall {
  code: "still-there" | "not-replayed" | "new-finding" | "new-doubt" | "lost-write" | "restore";
  text: string;
}

/** Counts, times and ports vary from run to run. */
const shapeOf = (doubt: string): string => doubt.replace(/\d+/g, "#");

export function sweepBarOf(before: Result, finding: string, reproHasWrites: boolean): SweepBar {
  return {
    finding,
    otherFindings: before.findings.filter(({ id }) => id !== finding).map(({ fingerprint }) => fingerprint),
    doubts: before.doubts.map(shapeOf),
    writes: reproHasWrites ? undefined : writesOf(before.steps, before.coverage.scratch),
  };
}

export function shortfallsOf(after: Result, bar: SweepBar): Shortfall[] {
  const shortfalls: Shortfall[] = [];
  const add = (code: Shortfall["code"], text: string): unknown => shortfalls.push({ code, text });
  for (const { id, fingerprint, status, step, claim, reality } of after.findings) {
    const text = `${step ? `at "${step}": ` : ""}${claim} ${reality}`;
    if (id === bar.finding) add("still-there", `The finding is still there, ${text}`);
    else if (status !== "known" && !bar.otherFindings.includes(fingerprint))
      add("new-finding", `A new finding, ${text}`);
  }
  const replay = after.replays.find(({ id }) => id === bar.finding);
  if (replay?.outcome !== "passed") add("not-replayed", `Its repro did not pass. ${replay?.reason ?? ""}`.trim());
  for (const doubt of after.doubts) if (!bar.doubts.includes(shapeOf(doubt))) add("new-doubt", `A new doubt: ${doubt}`);
  const lost = lostWrite(bar.writes ?? {}, after.steps);
  if (lost) add("lost-write", sayLostWrite(lost));
  if (after.restore.status === "incomplete") add("restore", "The restore was incomplete.");
  return shortfalls;
}
