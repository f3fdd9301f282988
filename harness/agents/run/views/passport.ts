/** The passport of a run that PASSED. Every claim in it is read from the evidence, and none is an agent's. */
import { markdownText } from "../../../support/text/escape.ts";
import { clip, count } from "../../../support/text/words.ts";
import { short } from "../digest.ts";
import { panelText } from "../gates/panel.ts";
import { baselineOf, isResolved } from "../gates/prerequisites.ts";
import { filesThatDecide } from "../pack/scope.ts";
import { evidenceOf, hasPassed, resultOf } from "../state/evidence.ts";
import { shownPath } from "../state/layout.ts";
import type { Approval, SliceRecord } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { bullets, commandText, document, table } from "./markdown.ts";

/** A builder may add a test's script, or be handed one. The test then says only what the builder made it say. */
function testsByBuilders(run: Run): string[] {
  const changed = new Set(run.slices().flatMap(({ changedFiles }) => changedFiles));
  return run.pack.tests.flatMap((test) => {
    const own = [...new Set(filesThatDecide(test))].filter((path) => changed.has(path));
    return own.length > 0
      ? [`The test ${test.id} is decided by ${own.join(", ")}, which a builder wrote or changed.`]
      : [];
  });
}

export function limitsOf(run: Run): string[] {
  const { contract, tests } = run.pack;
  const baseline = evidenceOf(run, run.record.baseline ?? []);
  return [
    ...testsByBuilders(run),
    ...baseline
      .filter((evidence) => evidence.purpose === "baseline" && hasPassed(evidence))
      .map(({ subject }) => `The test ${subject} passed before any change, so it shows only that nothing broke.`),
    ...baseline
      .filter((evidence) => evidence.purpose === "preflight" && !hasPassed(evidence))
      .map((evidence) => `The preflight ${evidence.subject} ${resultOf(evidence)} (${evidence.id}).`),
    ...contract["semantic-mappings"]
      .filter(({ status }) => status !== "exact")
      .map(
        ({ source, target, status }) => `${source} has no exact equivalent: ${status}${target ? ` (${target})` : ""}.`,
      ),
    ...run.store.experiments
      .all()
      .filter(({ hypothesis }) => hypothesis === undefined)
      .map(({ id, evidence }) => `The experiment ${id} was INCONCLUSIVE (${evidence}).`),
    ...contract.uncertainties.filter(({ id }) => !isResolved(run, id)).map(({ question }) => `Unresolved: ${question}`),
    ...(contract["final-verification"].clean_room
      ? []
      : ["The tests ran in a builder's worktree, and not in a fresh checkout."]),
    `Behaviour outside the pack's ${count(tests.length, "test")} is not proven.`,
  ];
}

export function finalRunsText(run: Run): string {
  const { runs, clean_room } = run.pack.contract["final-verification"];
  return count(runs, clean_room ? "clean-room run" : "worktree run");
}

function approvalText(role: string, approval?: Approval): string[] {
  return approval ? [`The ${role} passed ${short(approval.commit)}, citing ${approval.cited.join(", ")}.`] : [];
}

function sliceSection({ id, head, changedFiles, earned }: SliceRecord): string {
  return document(
    `### ${markdownText(id)}`,
    bullets([
      `Integrated at ${short(head)}.`,
      changedFiles.length > 0 ? `Changed: ${clip(changedFiles.join(", "), 4000)}` : "It changed no file.",
      ...approvalText("critic", earned.critic),
      ...earned.panels.map((panel) => `${panelText(panel)} (${panel.evidence}).`),
      ...approvalText("verifier", earned.verifier),
      ...(earned.releaseAuthorizedAt ? [`Release was authorized at ${earned.releaseAuthorizedAt}.`] : []),
    ]),
  ).trimEnd();
}

export function passportMarkdown(run: Run): string {
  const { record, pack } = run;
  const slices = run.integrated();
  const last = slices.at(-1);
  const final = evidenceOf(run, last?.earned.finalTests ?? []);
  const testRows = pack.tests.map(({ id, command }) => {
    const before = baselineOf(run, id);
    const after = final.filter(({ purpose, subject }) => purpose === "final" && subject === id);
    const afterText = after.map((evidence) => `${resultOf(evidence)} (${evidence.id})`).join(", ");
    return [id, clip(commandText(command), 160), before ? `${resultOf(before)} (${before.id})` : "not run", afterText];
  });
  const experiments = run.store.experiments
    .all()
    .map(({ id, hypothesis, evidence }) => `${id}: ${hypothesis ?? "INCONCLUSIVE"} (${evidence})`);
  const evidenceRows = final.map(({ id, subject, startedAt, sha256 }) => [id, subject, startedAt, sha256.stdout]);

  return document(
    "# Product passport",
    `**PASSED.** ${count(pack.tests.length, "test")} passed in ${finalRunsText(run)} of commit \`${last?.head}\`, on ${markdownText(record.branch)}.`,
    `The objective was: ${markdownText(pack.contract.objective.outcome)}`,
    "## What was proven",
    table(["Test", "Command", "Before", "After"], testRows),
    "## What was not",
    bullets(limitsOf(run)),
    "## Slices",
    ...slices.map(sliceSection),
    experiments.length > 0 ? `## Experiments\n\n${bullets(experiments)}` : "",
    "## Provenance",
    bullets([
      `Run ${record.id}, started ${record.startedAt} from commit ${record.base}.`,
      `Pack ${record.manifest}, fingerprint ${record.fingerprint}.`,
      `Every command's output and every agent's turn is in ${shownPath("runs")}/${record.id}.`,
    ]),
    table(["Evidence", "Of", "Started", "SHA-256 of stdout"], evidenceRows),
  );
}
