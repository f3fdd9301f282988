/** Work is measured from the files in a folder, never from what an agent staged or committed there. */
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { posix } from "node:path";
import { git, gitList, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface Change {
  path: string;
  status: "added" | "deleted" | "modified";
  mode: string;
  object: string;
}

const STATUSES: Record<string, Change["status"]> = { A: "added", D: "deleted" };

/** The tree of the folder's files. It uses an index of its own, so nothing can be hidden from it with `update-index`. */
export async function treeOfFolder(repository: Repository, folder: string, startedFrom: string): Promise<string> {
  const index = `${folder}.${randomUUID()}.index`;
  const env = { GIT_DIR: repository.gitFolder, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index };
  try {
    await git(folder, ["read-tree", startedFrom], env);
    // A file that git cannot store, such as an empty nested repository, is left out and so never counts as work.
    await tryGit(folder, ["add", "--all", "--ignore-errors"], env);
    return await git(folder, ["write-tree"], env);
  } finally {
    await rm(index, { force: true });
  }
}

/** A rename counts as a deletion and an addition, so both of its paths are seen. */
export async function changesBetween({ root }: Repository, from: string, to: string): Promise<Change[]> {
  const fields = await gitList(root, ["diff-tree", "-r", "-z", "--no-renames", from, to]);
  const changes: Change[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [, mode = "", , object = "", status = ""] = String(fields[index]).split(" ");
    changes.push({ path: String(fields[index + 1]), status: STATUSES[status] ?? "modified", mode, object });
  }
  return changes;
}

/** Whether a change's content lives outside the commit: a nested repository, or a link that leads out. */
export async function leadsOutside({ root }: Repository, { path, mode, object }: Change): Promise<boolean> {
  if (mode !== "120000") return mode === "160000";
  const target = await git(root, ["cat-file", "blob", object]);
  return posix.isAbsolute(target) || `${posix.join(posix.dirname(path), target)}/`.startsWith("../");
}

/** Returns `parent` itself when the tree is no different. */
export async function commitTree({ root }: Repository, tree: string, parent: string, message: string): Promise<string> {
  const unchanged = tree === (await git(root, ["rev-parse", `${parent}^{tree}`]));
  return unchanged ? parent : git(root, ["commit-tree", tree, "-p", parent, "-m", message]);
}

export function diffBetween({ root }: Repository, from: string, to: string): Promise<string> {
  return git(root, ["diff-tree", "--patch", "--no-ext-diff", from, to]);
}
