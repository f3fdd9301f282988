import { oneLine } from "../../../support/text/escape.ts";
import { clip, count } from "../../../support/text/words.ts";
import { short } from "../digest.ts";
import { unmetDependencies } from "../gates/prerequisites.ts";
import type { Pack } from "../pack/read-pack.ts";
import { flawIn } from "../state/evidence.ts";
import { shownPath } from "../state/layout.ts";
import type { RunEvent, SliceRecord } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { blockedSlices } from "./blocker.ts";
import { finalRunsText, limitsOf } from "./passport.ts";

const MAX_LINE_LENGTH = 400;

export function eventLine({ at, slice, text }: RunEvent): string {
  return clip(`${at.slice(11, 19)}Z ${slice ? `[${slice}] ` : ""}${oneLine(text)}`, MAX_LINE_LENGTH);
}

export function packLine({ manifest, slices, tests, fingerprint }: Pack): string {
  const size = `${count(slices.length, "slice")}, ${count(tests.length, "test")}`;
  return `${oneLine(manifest)} is valid: ${size}, fingerprint ${short(fingerprint)}.`;
}

/** The one thing worth knowing about a slice, beyond its state. */
export function sliceNote(run: Run, { id, state, blocker, setback, changedFiles }: SliceRecord): string {
  if (blocker) return `${blocker.class}: ${blocker.reason}`;
  if (state === "integrated") return changedFiles.length > 0 ? `changed ${changedFiles.join(", ")}` : "changed no file";
  const waitingOn = unmetDependencies(run, id);
  return waitingOn.length > 0 ? `waits for ${waitingOn.join(", ")}` : (setback?.reason ?? "");
}

/** What is wrong with the evidence that the slices rest on, as the files stand now. */
export function evidenceFlaw(run: Run): string | undefined {
  return flawIn(
    run,
    run.slices().flatMap(({ earned }) => [...earned.tests, ...earned.finalTests]),
  );
}

function closingLines(run: Run): string[] {
  const { id, outcome } = run.record;
  const evidence = `Evidence: ${shownPath("runs")}/${id}`;
  const flaw = evidenceFlaw(run);
  if (flaw) return [`The evidence cannot be trusted: ${flaw}.`, evidence];
  if (outcome === undefined) return ["`gauntlet pack next` shows what is due, and `gauntlet run` goes on from here."];
  if (outcome !== "PASSED") {
    return [evidence, `Why: ${shownPath("blockerText")}`, ...blockedSlices(run).map(({ next }) => `To go on: ${next}`)];
  }
  return [
    `${count(run.pack.tests.length, "test")} passed in ${finalRunsText(run)} of ${short(run.integrated().at(-1)?.head ?? "")}.`,
    ...limitsOf(run).map((limit) => `Limit: ${oneLine(limit)}`),
    evidence,
    `What was proven: ${shownPath("passport")}`,
  ];
}

export function statusText(run: Run): string {
  const slices = run.slices();
  const width = Math.max(...slices.map(({ id }) => id.length));
  const lines = slices.map((slice) => {
    const line = `  ${slice.id.padEnd(width)}  ${slice.state.padEnd(10)}  ${oneLine(sliceNote(run, slice))}`;
    return clip(line.trimEnd(), MAX_LINE_LENGTH);
  });
  const heading = `${run.record.outcome ?? "IN PROGRESS"}: ${clip(oneLine(run.pack.contract.objective.outcome), MAX_LINE_LENGTH)}`;
  return [heading, ...lines, ...closingLines(run)].join("\n");
}
