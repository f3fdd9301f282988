/** From a commit to the user's branch: its own tests, then the clean room on the tip, then the fast-forward. */
import { short } from "../digest.ts";
import { testsOf } from "../pack/read-pack.ts";
import { type Evidence, nothingEarned, type SliceRecord } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { changesBetween } from "../workspace/commits.ts";
import { tryGit } from "../workspace/git.ts";
import { fastForward, isAncestor, tipOf } from "../workspace/repository.ts";
import { afterSetup, executeAll, failuresIn, idsOf } from "./commands.ts";
import { requireSamePack, requireSoundEvidence, Stop, sendBack } from "./stops.ts";
import { requireSamePackages, requireSameTests } from "./surroundings.ts";
import { replayOntoTip } from "./work.ts";

function runTests(
  run: Run,
  sliceId: string,
  purpose: Evidence["purpose"],
  ofSlices: readonly string[],
): Promise<Evidence[]> {
  const tests = testsOf(run.pack, ofSlices);
  const failFast = run.pack.contract["acceptance-tests"].fail_fast;
  return afterSetup(run, { commit: run.slice(sliceId).head, sliceId }, (place) =>
    executeAll(run, place, purpose, tests, { failFast }),
  );
}

export async function testSlice(run: Run, sliceId: string): Promise<void> {
  const evidence = await runTests(run, sliceId, "acceptance", [sliceId]);
  const failure = failuresIn(evidence, "The acceptance tests failed");
  if (failure) return sendBack(run, sliceId, failure);
  const earned = { ...nothingEarned(), tests: idsOf(evidence) };
  run.move(sliceId, { state: "reviewing", earned, setback: undefined }, "its tests passed");
}

/** The tests of every slice already on the branch run too, so that a later slice cannot break an earlier one. */
export async function verifyInCleanRoom(run: Run, sliceId: string): Promise<void> {
  const conflict = await replayOntoTip(run, sliceId);
  if (conflict) return sendBack(run, sliceId, conflict);
  await requireSameTests(run, sliceId);
  const covered = [...run.integrated().map(({ id }) => id), sliceId];
  const finalTests: string[] = [];
  for (let round = 0; round < run.pack.contract["final-verification"].runs; round++) {
    const evidence = await runTests(run, sliceId, "final", covered);
    const failure = failuresIn(evidence, "Final verification failed, with the work that is already on the branch");
    if (failure) return sendBack(run, sliceId, failure);
    finalTests.push(...idsOf(evidence));
  }
  const earned = { ...run.slice(sliceId).earned, finalTests, verifier: undefined };
  run.move(sliceId, { state: "verifying", earned }, "the final tests passed");
}

export function requireSoundChain(run: Run, { head, earned }: SliceRecord): void {
  requireSamePack(run);
  requireSoundEvidence(run, earned.tests, earned.critic?.commit);
  requireSoundEvidence(
    run,
    earned.panels.map(({ evidence }) => evidence),
  );
  requireSoundEvidence(run, earned.finalTests, head);
}

function requireRelease(run: Run, { earned }: SliceRecord): void {
  if (run.pack.contract["stop-policy"].release_authority && !earned.releaseAuthorizedAt) {
    const reason = "It is verified, and waits for `gauntlet pack authorize-release`.";
    throw new Stop("BLOCKED_AUTHORITY", reason, { humanDependency: "authority", evidence: earned.finalTests });
  }
}

export async function integrate(run: Run, sliceId: string): Promise<void> {
  const { repository, workspace } = run;
  const { branch } = run.record;
  const slice = run.slice(sliceId);
  requireSoundChain(run, slice);
  requireSamePackages(run);
  requireRelease(run, slice);

  const tip = await tipOf(repository, branch);
  // A driver that was killed just after the fast-forward finds the commit already there.
  const landed = slice.head !== slice.base && (await isAncestor(repository, slice.head, tip));
  if (!landed && tip !== slice.base)
    return run.move(sliceId, { state: "passed" }, `${branch} moved after verification`);
  const obstacle = landed ? undefined : await fastForward(repository, branch, slice.head);
  if (obstacle) {
    throw new Stop("BLOCKED_ACCESS", `It is verified, but the checkout cannot take it: ${obstacle}`, {
      humanDependency: "access",
    });
  }

  await workspace.remove(workspace.worktreeOf(sliceId));
  await tryGit(repository.root, ["update-ref", "-d", `refs/heads/${run.branchOf(sliceId)}`]);
  const changes = await changesBetween(repository, slice.base, slice.head);
  const changedFiles = [...new Set([...slice.changedFiles, ...changes.map(({ path }) => path)])];
  const change = { integratedAt: new Date().toISOString(), changedFiles, setback: undefined };
  run.move(sliceId, { state: "integrated", ...change }, `integrated into ${branch} at ${short(slice.head)}`);
}
