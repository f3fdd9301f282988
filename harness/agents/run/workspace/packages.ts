/**
 * A fresh checkout has no `node_modules`, so the user's are lent to it. A builder gets a copy, which it may ruin.
 * Other checkouts get links, which cost nothing. A stamp shows whether anything wrote to the originals.
 */
import { createHash, type Hash } from "node:crypto";
import { constants, type Dirent, existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { copyFile, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gitList } from "./git.ts";
import type { Repository } from "./repository.ts";

export type Loan = "copy" | "link";

/** Tools write here as they run. Each checkout starts without them. */
const CACHES = /^\.(cache|vite|vite-temp|vitest|tmp)$/;
const GAUNTLET_ITSELF = fileURLToPath(new URL("../../..", import.meta.url));

/** The ignored `node_modules` folders, relative to the repository. */
export async function findPackageFolders({ root }: Repository): Promise<string[]> {
  const ignored = await gitList(root, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  return ignored.filter((path) => basename(path) === "node_modules" && existsSync(join(root, path)));
}

/** The nearest `node_modules` above the repository, which Node would also search. */
export function packagesAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  if (parent === folder) return undefined;
  const candidate = join(parent, "node_modules");
  return existsSync(candidate) ? candidate : packagesAbove(parent);
}

export async function lendPackages(
  root: string,
  folders: readonly string[],
  checkout: string,
  loan: Loan,
): Promise<void> {
  // A link to one of the project's own workspaces must lead to the checkout's version of it.
  const relink = async (link: string): Promise<string> => {
    const target = resolve(dirname(link), await readlink(link));
    const inside = relative(root, target);
    return inside.startsWith("..") ? target : join(checkout, inside);
  };
  const lendEntry = async (entry: Dirent, from: string, to: string): Promise<void> => {
    const holdsPackages = entry.name.startsWith("@") || entry.name === ".bin";
    if (entry.isSymbolicLink()) await symlink(await relink(from), to);
    else if (entry.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    else if (entry.isDirectory()) await (loan === "copy" || holdsPackages ? lendFolder(from, to) : symlink(from, to));
  };
  const lendFolder = async (from: string, to: string): Promise<void> => {
    await mkdir(to);
    const entries = (await readdir(from, { withFileTypes: true })).filter(({ name }) => !CACHES.test(name));
    await Promise.all(entries.map((entry) => lendEntry(entry, join(from, entry.name), join(to, entry.name))));
  };
  for (const folder of folders) {
    const to = join(checkout, folder);
    if (existsSync(dirname(to)) && !existsSync(to)) await lendFolder(realpathSync(join(root, folder)), to);
  }
}

function stampFolder(folder: string, hash: Hash): void {
  for (const name of readdirSync(folder).sort()) {
    const path = join(folder, name);
    const stats = CACHES.test(name) ? undefined : lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) stampFolder(path, hash);
    // No program can set the change time back. But a shared package store moves it whenever it adds a hard link.
    else if (stats) hash.update(`${path}\0${stats.size}\0${stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs}\0`);
  }
}

/** Changes when an installed package does, or Gauntlet's own code. */
export function stampPackages(root: string, folders: readonly string[]): string {
  const hash = createHash("sha256");
  for (const folder of [GAUNTLET_ITSELF, ...folders].map((path) => resolve(root, path))) {
    if (existsSync(folder)) stampFolder(folder, hash);
  }
  return hash.digest("hex");
}
