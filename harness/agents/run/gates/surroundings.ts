/**
 * Two things outside a worktree also decide a verdict: the tests on the user's branch, and the installed packages.
 * The runtime cannot tell who changed them during a run, so it stops, and a person's retry accepts the change.
 */
import { clip } from "../../../support/text/words.ts";
import { PACK_FOLDER, sliceOf } from "../pack/read-pack.ts";
import { pathMatcher, reachOf } from "../pack/scope.ts";
import type { Run } from "../state/run.ts";
import { changesBetween } from "../workspace/commits.ts";
import { tipOf } from "../workspace/repository.ts";
import { Stop } from "./stops.ts";

export async function trustWhatIsThere(run: Run): Promise<void> {
  const commit = await tipOf(run.repository, run.record.branch);
  run.update({ trusted: { commit, packagesStamp: run.workspace.packagesStamp() } });
}

export function requireSamePackages(run: Run): void {
  if (run.workspace.packagesStamp() === run.record.trusted.packagesStamp) return;
  const reason = "Installed packages, or Gauntlet itself, changed during the run. Reinstall them before a retry.";
  throw new Stop("REPAIRABLE", reason, { resumeAt: "testing" });
}

export async function requireSameTests(run: Run, sliceId: string): Promise<void> {
  const { pack, repository } = run;
  const { guards } = reachOf(pack, sliceOf(pack, sliceId));
  // The fingerprint answers for the pack, and the scope check for what slices brought.
  const isAccountedFor = pathMatcher([
    PACK_FOLDER,
    ...pack.files,
    ...run.slices().flatMap((slice) => slice.changedFiles),
  ]);
  const changes = await changesBetween(repository, run.record.trusted.commit, run.slice(sliceId).base);
  const moved = changes.filter(({ path, status }) => guards(path, status === "added") && !isAccountedFor(path));
  if (moved.length === 0) return;
  const paths = clip(moved.map(({ path }) => path).join(", "), 400);
  const reason = `Tests changed on the branch during the run: ${paths}. Retry only if that was meant.`;
  throw new Stop("BLOCKED_AUTHORITY", reason, { humanDependency: "authority" });
}
