/** The Run log: one item for each run, oldest first. It is the only place where the ledger names a rig fault. */
import type { Finding, Result } from "../../model/result.ts";
import { markdownText } from "../../support/text/escape.ts";
import { clip, count } from "../../support/text/words.ts";
import { sayRun, sayTime } from "../wording.ts";
import type { Draft } from "./draft.ts";

const FAULT_ITEM = "  - Test fault";
/** Release 0.1.0 wrote "Rig fault". */
export const IS_FAULT_ITEM = /^ {2}- (Test|Rig) fault/;

const MAX_LISTED = 20;
const MAX_FAULT_LENGTH = 300;

export function appendToRunLog(draft: Draft, result: Result, closedIds: readonly string[]): void {
  const rigFaults = result.findings.filter((finding) => finding.class === "rig");
  const faultLines = rigFaults
    .slice(0, MAX_LISTED)
    .map((fault) => `${FAULT_ITEM} ${fault.id}: ${markdownText(clip(fault.reality, MAX_FAULT_LENGTH))}`);
  const text = draft.text([`- ${markdownText(runLine(result, closedIds))}`, ...faultLines]);

  const section = draft.section("Run log");
  const end = draft.contentEnd(section);
  const continuesList = end > section.start && /^\s*- /.test(draft.line(end - 1));
  if (continuesList) draft.insert(end, text);
  else draft.insertParagraph(end, text);
}

function runLine(result: Result, closedIds: readonly string[]): string {
  const checks = result.stations.flatMap((station) => station.checks);
  const held = checks.filter((check) => check.verdict === "held");
  const idsOf = (status: Finding["status"]): string[] =>
    result.findings.filter((finding) => finding.class !== "rig" && finding.status === status).map(({ id }) => id);
  const sentences = [
    `${sayTime(result.startedAt)}, ${sayRun(result)}, seed ${result.seed}: exit ${result.exitCode}.`,
    `${held.length} of ${count(checks.length, "check")} held.`,
    listed("Reopened", idsOf("regression")),
    listed("New", idsOf("new")),
    listed("Seen again", idsOf("known")),
    listed(
      "Dismissed, and seen again",
      (result.dismissed ?? []).map(({ id }) => id),
    ),
    listed("Closed", closedIds),
    result.restore.status === "incomplete" && "The restore is incomplete.",
    result.run && `Run ${result.run}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function listed(label: string, ids: readonly string[]): string {
  if (ids.length === 0) return "";
  // The last id is always named, so that it is not given out again if its finding is deleted.
  const shown = ids.length > MAX_LISTED ? [...ids.slice(0, MAX_LISTED - 1), "…", ids.at(-1)] : ids;
  return `${label}: ${shown.join(", ")}.`;
}
