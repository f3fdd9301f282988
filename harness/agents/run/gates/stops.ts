/** The three ways in which a gate says no: a verdict is rejected, a slice goes back for repair, or it stops. */
import { UsageError } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import type { Answer } from "../hosts/answer.ts";
import { readPack } from "../pack/read-pack.ts";
import { flawIn } from "../state/evidence.ts";
import {
  type Blocker,
  type FailureClass,
  type HumanDependency,
  nothingEarned,
  type Setback,
  type SliceState,
} from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { git } from "../workspace/git.ts";

/** The verdict does not count, and the slice stays where it is. */
export class Rejection extends UsageError {}

type StopDetails = Partial<Pick<Blocker, "humanDependency" | "evidence">> & { resumeAt?: SliceState };

/** Thrown from any depth to block the slice at hand. Other slices go on. */
export class Stop extends Error {
  constructor(
    readonly failureClass: FailureClass,
    reason: string,
    readonly details: StopDetails = {},
  ) {
    super(reason);
  }
}

export async function blockingOnStop(run: Run, sliceId: string, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    const { state, setback } = run.slice(sliceId);
    const { humanDependency = "none", evidence = setback?.evidence ?? [], resumeAt = state } = error.details;
    const blocker = { class: error.failureClass, reason: error.message, humanDependency, evidence, resumeAt };
    run.move(sliceId, { state: "blocked", blocker }, `${blocker.class}: ${blocker.reason}`);
  }
}

/** A repair that changed nothing in the files is the sign of stagnation. */
export function requireRepairsLeft(run: Run, sliceId: string): void {
  const { failedTrees, setback } = run.slice(sliceId);
  const identical = failedTrees.filter((tree) => tree === failedTrees.at(-1)).length;
  if (identical >= run.bounds.maximum_identical_attempts) {
    throw new Stop("STAGNANT", `${identical} attempts ended with the same files. ${setback?.reason}`);
  }
  if (failedTrees.length > run.bounds.maximum_repairs) {
    throw new Stop("REPAIRABLE", `Still failing after ${count(failedTrees.length - 1, "repair")}. ${setback?.reason}`);
  }
}

export async function sendBack(run: Run, sliceId: string, setback: Setback, attemptedTree?: string): Promise<void> {
  const { head, failedTrees } = run.slice(sliceId);
  const tree = attemptedTree ?? (await git(run.repository.root, ["rev-parse", `${head}^{tree}`]));
  const change = { setback, failedTrees: [...failedTrees, tree], earned: nothingEarned() };
  run.move(sliceId, { state: "repairing", ...change }, setback.reason);
}

const CLASS_OF: Record<HumanDependency, FailureClass> = {
  credentials: "BLOCKED_ACCESS",
  access: "BLOCKED_ACCESS",
  spending: "BLOCKED_AUTHORITY",
  authority: "BLOCKED_AUTHORITY",
  legal: "BLOCKED_AUTHORITY",
  value_conflict: "BLOCKED_SEMANTICS",
  none: "BLOCKED_SEMANTICS",
};

export function stopAskedBy(role: string, answer: Answer, resumeAt?: SliceState): Stop {
  const failureClass = answer.pack_defect ? "PACK_DEFECT" : CLASS_OF[answer.human_dependency];
  const details = { humanDependency: answer.human_dependency, resumeAt };
  return new Stop(failureClass, `The ${role} says that it is blocked: ${answer.summary}`, details);
}

export function packHasChanged({ repository, pack }: Run): boolean {
  try {
    return readPack(repository.root, pack.manifest).fingerprint !== pack.fingerprint;
  } catch (error) {
    if (error instanceof UsageError) return true;
    throw error;
  }
}

export function requireSamePack(run: Run): void {
  if (packHasChanged(run)) throw new Stop("PACK_DEFECT", "The pack was changed during the run.");
}

export function requireSoundEvidence(run: Run, ids: readonly string[], commit?: string): void {
  const flaw = flawIn(run, ids, commit);
  if (flaw)
    throw new Stop("REPAIRABLE", `The evidence cannot be trusted: ${flaw}.`, { evidence: [], resumeAt: "testing" });
}
