/** The user's own checkout. The runtime reads it freely, and changes it in one way: a fast-forward. */
import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../../../support/errors.ts";
import { clip } from "../../../support/text/words.ts";
import { pathMatcher } from "../pack/scope.ts";
import { git, gitList, tryGit } from "./git.ts";

export interface Repository {
  root: string;
  /** The `.git` folder that all worktrees share. */
  gitFolder: string;
}

export async function findRepository(cwd: string): Promise<Repository> {
  const found = await tryGit(cwd, ["rev-parse", "--show-toplevel", "--git-common-dir"]);
  const [root, gitFolder] = found.stdout.split("\n");
  if (found.ok && root && gitFolder) return { root: realpathSync(root), gitFolder: resolve(cwd, gitFolder) };
  throw new UsageError({
    seen: `${cwd} is not in a git repository: ${found.stderr}`,
    why: "Builders work in worktrees, and evidence is tied to commits.",
    fix: "Run `git init` and commit the project.",
  });
}

export async function checkedOutBranch({ root }: Repository): Promise<string | undefined> {
  const head = await tryGit(root, ["symbolic-ref", "--quiet", "HEAD"]);
  return head.ok ? head.stdout.replace("refs/heads/", "") : undefined;
}

export async function tipOf({ root }: Repository, branch: string): Promise<string> {
  const tip = await tryGit(root, ["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`]);
  if (tip.ok) return tip.stdout;
  throw new UsageError({ seen: `The branch ${branch} has no commit.`, fix: "Commit the project first." });
}

export async function isAncestor({ root }: Repository, ancestor: string, commit: string): Promise<boolean> {
  return (await tryGit(root, ["merge-base", "--is-ancestor", ancestor, commit])).ok;
}

/** Returns the checked-out branch, once nothing but `allowed` is uncommitted. */
export async function requireCleanBranch(repository: Repository, allowed: readonly string[]): Promise<string> {
  const branch = await checkedOutBranch(repository);
  if (!branch) {
    throw new UsageError({ seen: "HEAD is detached, so verified work has nowhere to go.", fix: "Check out a branch." });
  }
  const status = await gitList(repository.root, [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
  ]);
  const isAllowed = pathMatcher(allowed);
  const dirty = status.map((entry) => entry.slice(3)).filter((path) => !isAllowed(path));
  if (dirty.length === 0) return branch;
  throw new UsageError({
    seen: `The repository is not clean. Uncommitted: ${clip(dirty.join(", "), 400)}`,
    why: "Builders start from the last commit, and their work is merged into this checkout.",
    fix: "Commit, stash or ignore those files.",
  });
}

/** Hides paths from `git status` without touching any file that the project tracks. */
export function excludeLocally({ gitFolder }: Repository, patterns: readonly string[]): void {
  const file = join(gitFolder, "info", "exclude");
  const present = existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/) : [];
  const missing = patterns.filter((pattern) => !present.includes(pattern));
  if (missing.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `\n${missing.join("\n")}\n`);
}

/** Returns why it could not be done. Git itself refuses to overwrite uncommitted or ignored files. */
export async function fastForward(repository: Repository, branch: string, commit: string): Promise<string | undefined> {
  if ((await checkedOutBranch(repository)) !== branch) return `${branch} is no longer checked out`;
  const flags = ["--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"];
  const merge = await tryGit(repository.root, ["merge", ...flags, commit]);
  return merge.ok ? undefined : merge.stderr;
}

export async function setBranch({ root }: Repository, branch: string, commit: string): Promise<void> {
  await git(root, ["update-ref", `refs/heads/${branch}`, commit]);
}
