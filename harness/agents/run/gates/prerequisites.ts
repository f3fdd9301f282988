/** What must be known before a slice is built: the baseline, the experiments that gate it, and its semantics. */

import pLimit from "p-limit";
import which from "which";
import { sliceOf, testsOf } from "../pack/read-pack.ts";
import { concerning, type Experiment } from "../pack/schema.ts";
import { evidenceOf, hasPassed, resultOf } from "../state/evidence.ts";
import type { Evidence, ExperimentRecord } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { tipOf } from "../workspace/repository.ts";
import { afterSetup, execute, executeAll, idsOf, type Place, unmet } from "./commands.ts";
import { Stop } from "./stops.ts";

/** Slices that start together share a baseline and may share an experiment. Each must run once. */
const inTurn = pLimit(1);

/** With `fail_fast`, a test is spared where every slice that has it stops at an earlier one, unless it must prove that it can fail. */
async function runBaseline(run: Run, place: Place): Promise<Evidence[]> {
  const { contract, tests, slices } = run.pack;
  const trail: Evidence[] = [];
  for (const test of tests) {
    const failed = trail.filter((evidence) => !hasPassed(evidence)).map(({ subject }) => subject);
    const isReached = slices.some(
      ({ acceptance_tests: ids }) => ids.includes(test.id) && !ids.some((id) => failed.includes(id)),
    );
    if (contract["acceptance-tests"].fail_fast && !isReached && test.baseline_exit_code === undefined) continue;
    trail.push((await execute(run, place, "baseline", test)).evidence);
  }
  return trail;
}

/** A failing baseline is evidence, not an error: tests are meant to fail before the work is done. */
async function takeBaseline(run: Run): Promise<Evidence[]> {
  const { baseline, base } = run.record;
  if (baseline) return evidenceOf(run, baseline);
  const evidence = await afterSetup(run, { commit: base }, async (place) => [
    ...(await executeAll(run, place, "preflight", run.bounds.preflight)),
    ...(await runBaseline(run, place)),
  ]);
  run.update({ baseline: idsOf(evidence) });
  return evidence;
}

export function baselineOf(run: Run, testId: string): Evidence | undefined {
  const baseline = evidenceOf(run, run.record.baseline ?? []);
  return baseline.find(({ purpose, subject }) => purpose === "baseline" && subject === testId);
}

function requireUsableTests(run: Run, sliceId: string): void {
  for (const { id, command, baseline_exit_code: expected } of testsOf(run.pack, [sliceId])) {
    const before = baselineOf(run, id);
    const details = { evidence: before ? [before.id] : [] };
    const [program = ""] = command;
    if (before?.exitCode === 127 && !program.includes("/") && !which.sync(program, { nothrow: true })) {
      throw new Stop("PACK_DEFECT", `The test ${id} runs "${program}", which is not on PATH.`, details);
    }
    if (expected !== undefined && before?.exitCode !== expected) {
      const seen = before ? resultOf(before) : "never ran, because the setup failed";
      throw new Stop(
        "PACK_DEFECT",
        `Before any change the test ${id} must exit with ${expected}, but it ${seen}.`,
        details,
      );
    }
  }
}

/** The rule is mechanical: exactly one hypothesis fits what the command did, or the experiment is INCONCLUSIVE. */
async function conduct(run: Run, experiment: Experiment): Promise<ExperimentRecord> {
  const commit = await tipOf(run.repository, run.record.branch);
  let fitting: Experiment["hypotheses"] = [];
  const trail = await afterSetup(run, { commit }, async (place) => {
    const { evidence, result } = await execute(run, place, "experiment", experiment);
    fitting = experiment.hypotheses.filter(({ when }) => unmet(result, when).length === 0);
    return [evidence];
  });
  const hypothesis = fitting.length === 1 ? fitting[0]?.id : undefined;
  const record = { id: experiment.id, hypothesis, evidence: String(trail.at(-1)?.id) };
  run.log(`experiment ${record.id} → ${hypothesis ?? "INCONCLUSIVE"}`, undefined, () =>
    run.store.experiments.put(record),
  );
  return record;
}

async function requireExperiments(run: Run, sliceId: string): Promise<void> {
  const { experiments, uncertainties } = run.pack.contract;
  const doubts = concerning(uncertainties, sliceId);
  const gating = new Set([
    ...concerning(experiments, sliceId),
    ...experiments.filter(({ resolves }) => doubts.some(({ id }) => id === resolves)),
  ]);
  for (const experiment of gating) {
    const record = run.store.experiments.find(experiment.id) ?? (await conduct(run, experiment));
    const found = experiment.hypotheses.find(({ id }) => id === record.hypothesis);
    if ((found?.decision ?? experiment.on_inconclusive) === "proceed") continue;
    const result = found ? `showed "${found.id}", which the pack says must block` : "is INCONCLUSIVE";
    throw new Stop("BLOCKED_SEMANTICS", `The experiment ${experiment.id} ${result}.`, { evidence: [record.evidence] });
  }
  const open = doubts.find(({ id, critical }) => critical && !isResolved(run, id));
  if (open)
    throw new Stop("BLOCKED_SEMANTICS", `No experiment settled the critical uncertainty ${open.id}: ${open.question}`);
}

export function isResolved(run: Run, uncertaintyId: string): boolean {
  const resolving = run.pack.contract.experiments.filter(({ resolves }) => resolves === uncertaintyId);
  return resolving.some(({ id }) => run.store.experiments.find(id)?.hypothesis !== undefined);
}

function requireMappings(run: Run, sliceId: string): void {
  const { contract } = run.pack;
  const accepted = contract["stop-policy"].allow_proxies ? ["exact", "proxy"] : ["exact"];
  const gap = concerning(contract["semantic-mappings"], sliceId).find(
    ({ required, status }) => required && !accepted.includes(status),
  );
  if (gap) throw new Stop("BLOCKED_SEMANTICS", `The required mapping of "${gap.source}" is ${gap.status}.`);
}

/** A dependency counts once it is on the branch, because that is where the slice will start from. */
export function unmetDependencies(run: Run, sliceId: string): string[] {
  return sliceOf(run.pack, sliceId).depends_on.filter((id) => run.slice(id).state !== "integrated");
}

export function ensureBaseline(run: Run): Promise<Evidence[]> {
  return inTurn(() => takeBaseline(run));
}

export async function requirePrerequisites(run: Run, sliceId: string): Promise<void> {
  await ensureBaseline(run);
  requireUsableTests(run, sliceId);
  requireMappings(run, sliceId);
  await inTurn(() => requireExperiments(run, sliceId));
}
