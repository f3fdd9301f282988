/** The blocker packet: why a run stopped, and whether a person can do anything about it. */
import { relative } from "node:path";
import { markdownText } from "../../../support/text/escape.ts";
import { unmetDependencies } from "../gates/prerequisites.ts";
import { evidenceOf, outputPath, resultOf } from "../state/evidence.ts";
import type { FailureClass, HumanDependency, Outcome } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { bullets, commandText, document, table } from "./markdown.ts";

interface BlockedSlice {
  slice: string;
  class: FailureClass;
  reason: string;
  human_dependency: HumanDependency;
  /** Where its unmerged work is, if it has any. */
  branch: string | null;
  next: string;
  evidence: { id: string; command: string[]; result: string; stdout: string; stderr: string }[];
}

export interface BlockerPacket {
  format: 1;
  run: string;
  outcome: Outcome;
  class?: FailureClass;
  human_dependency: HumanDependency;
  question: string;
  explanation: string;
  blockers: BlockedSlice[];
  integrated: string[];
  not_started: { slice: string; waits_for: string[] }[];
}

export function blockedSlices(run: Run): BlockedSlice[] {
  const shown = (path: string): string => relative(run.repository.root, path);
  return run.slices().flatMap(({ id, base, head, blocker }) => {
    if (!blocker) return [];
    const awaitsRelease = blocker.resumeAt === "verified" && blocker.humanDependency === "authority";
    const evidence = evidenceOf(run, blocker.evidence).map((entry) => ({
      id: entry.id,
      command: entry.command,
      result: resultOf(entry),
      stdout: shown(outputPath(run, entry.id, "stdout")),
      stderr: shown(outputPath(run, entry.id, "stderr")),
    }));
    return {
      slice: id,
      class: blocker.class,
      reason: blocker.reason,
      human_dependency: blocker.humanDependency,
      branch: head === base ? null : run.branchOf(id),
      next: `gauntlet pack ${awaitsRelease ? "authorize-release" : "retry"} ${id}`,
      evidence,
    };
  });
}

export function blockerPacket(run: Run, outcome: Outcome): BlockerPacket {
  const { escalation } = run.record;
  const blockers = blockedSlices(run);
  const known = blockers.find((blocker) => blocker.human_dependency !== "none");
  const dependency = known?.human_dependency ?? escalation?.humanDependency ?? "none";
  const pending = run.slices().filter(({ state }) => state === "pending");
  return {
    format: 1,
    run: run.id,
    outcome,
    class: (known ?? blockers[0])?.class,
    human_dependency: dependency,
    // A technical dead end is not the user's decision, whatever an agent would like to ask.
    question: dependency === "none" ? "" : (escalation?.question ?? ""),
    explanation: escalation?.summary ?? "",
    blockers,
    integrated: run.integrated().map(({ id }) => id),
    not_started: pending.map(({ id }) => ({ slice: id, waits_for: unmetDependencies(run, id) })),
  };
}

function blockerSection({ slice, class: failureClass, reason, branch, next, evidence }: BlockedSlice): string[] {
  const rows = evidence.map(({ id, command, result, stdout }) => [id, commandText(command), result, stdout]);
  return [
    `## ${markdownText(slice)}: ${failureClass}`,
    markdownText(reason),
    rows.length > 0 ? table(["Evidence", "Command", "Result", "Output"], rows) : "",
    branch ? `Its last accepted work is on the branch \`${branch}\`.` : "",
    `To go on: \`${next}\`, then run again.`,
  ];
}

export function blockerMarkdown(packet: BlockerPacket): string {
  const { outcome, human_dependency, question, explanation, integrated, not_started } = packet;
  const others = [
    ...integrated.map((id) => `${id} is verified and on the branch.`),
    ...not_started.map(
      ({ slice, waits_for }) =>
        `${slice} was not started. It waits for ${waits_for.join(", ") || "the stop to be lifted"}.`,
    ),
  ];
  return document(
    `# The run is ${outcome}`,
    explanation && `As an agent explains it: ${markdownText(explanation)}`,
    human_dependency === "none"
      ? "Nothing is needed from a person: the obstacle is technical."
      : `**Needed from a person: ${human_dependency}.** ${markdownText(question)}`.trimEnd(),
    ...packet.blockers.flatMap(blockerSection),
    others.length > 0 ? `## Other slices\n\n${bullets(others)}` : "",
  );
}
