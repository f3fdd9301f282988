/**
 * The checkouts that agents and commands run in: a lasting worktree for each builder, and throwaway rooms for the rest.
 * They stand outside the repository, so that no tool finds the user's uncommitted files by looking upwards.
 */
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, realpathSync, symlinkSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { git, tryGit } from "./git.ts";
import { findPackageFolders, type Loan, lendPackages, packagesAbove, stampPackages } from "./packages.ts";
import type { Repository } from "./repository.ts";

export function makeScratchFolder({ root }: Repository): string {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "gauntlet-run-")));
  const above = packagesAbove(root);
  if (above) symlinkSync(above, join(scratch, "node_modules"));
  return scratch;
}

export class Workspace {
  /** Git's list of worktrees is not safe against two changes at once. */
  private readonly worktreeList = pLimit(1);

  private constructor(
    private readonly repository: Repository,
    private readonly scratch: string,
    private readonly packageFolders: readonly string[],
  ) {}

  static async open(repository: Repository, scratch: string): Promise<Workspace> {
    return new Workspace(repository, scratch, await findPackageFolders(repository));
  }

  packagesStamp(): string {
    const { root } = this.repository;
    const above = packagesAbove(root);
    return stampPackages(root, above ? [...this.packageFolders, above] : this.packageFolders);
  }

  worktreeOf(sliceId: string): string {
    return join(this.scratch, `slice-${sliceId}`);
  }

  /** Whether a builder's worktree was made to the end, and is still one. */
  hasWorktree(sliceId: string): boolean {
    return existsSync(join(this.worktreeOf(sliceId), ".git"));
  }

  /** Puts a slice's worktree at `commit`. Ignored files, such as build caches, stay. */
  async resetWorktree(sliceId: string, branch: string, commit: string): Promise<string> {
    const folder = this.worktreeOf(sliceId);
    const reset = this.hasWorktree(sliceId) && (await tryGit(folder, ["checkout", "-qf", "-B", branch, commit])).ok;
    if (reset) {
      await git(folder, ["clean", "-qffd"]);
    } else {
      await this.remove(folder);
      await this.add(folder, ["-B", branch], commit, "copy");
    }
    return folder;
  }

  async openRoom(commit: string, loan: Loan = "link"): Promise<string> {
    const room = join(this.scratch, `room-${randomUUID().slice(0, 8)}`);
    await this.add(room, ["--detach"], commit, loan);
    return room;
  }

  async inRoom<Result>(commit: string, use: (room: string) => Promise<Result>): Promise<Result> {
    const room = await this.openRoom(commit);
    try {
      return await use(room);
    } finally {
      await this.remove(room);
    }
  }

  /** Copies files from the user's checkout, whether they are committed or not. */
  async bring(paths: readonly string[], folder: string): Promise<void> {
    for (const path of paths) await cp(join(this.repository.root, path), join(folder, path));
  }

  async remove(folder: string): Promise<void> {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    await this.worktreeList(() => tryGit(this.repository.root, ["worktree", "remove", "--force", "--force", folder]));
  }

  /** Rooms that a killed driver left. */
  async removeRooms(): Promise<void> {
    for (const folder of await this.checkouts()) if (basename(folder).startsWith("room-")) await this.remove(folder);
  }

  async removeAll(): Promise<void> {
    for (const folder of await this.checkouts()) await this.remove(folder);
    await rm(this.scratch, { recursive: true, force: true });
  }

  private async checkouts(): Promise<string[]> {
    const lines = (await git(this.repository.root, ["worktree", "list", "--porcelain"])).split("\n");
    return lines
      .filter((line) => line.startsWith(`worktree ${this.scratch}/`))
      .map((line) => line.slice("worktree ".length));
  }

  private async add(folder: string, flags: readonly string[], commit: string, loan: Loan): Promise<void> {
    const { root } = this.repository;
    await this.worktreeList(() => git(root, ["worktree", "add", "--quiet", "--force", ...flags, folder, commit]));
    await lendPackages(root, this.packageFolders, folder, loan);
  }
}
