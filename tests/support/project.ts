import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { afterAll } from "vitest";

export const REPO = resolve(import.meta.dirname, "../..");
export const CLI = join(REPO, "dist/cli/main.js");

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** An empty folder outside the repository, removed when the test file ends. Postgres's own user can enter an open one. */
export function scratchFolder({ isOpen = false } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "gauntlet-test-")));
  if (isOpen) chmodSync(folder, 0o755);
  folders.push(folder);
  return folder;
}

/** Writes a tiny project, in which `gauntlet-harness` and `pg` are installed, and runs the real command there. */
export function makeProject(files: Record<string, string> = {}) {
  const root = scratchFolder();
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  mkdirSync(join(root, "node_modules"));
  symlinkSync(REPO, join(root, "node_modules/gauntlet-harness"));
  symlinkSync(join(REPO, "node_modules/pg"), join(root, "node_modules/pg"));
  for (const [path, text] of Object.entries(files)) write(path, text);

  return {
    root,
    write,
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    gauntlet: (args: string[], env: Record<string, string | undefined> = {}) =>
      execa(process.execPath, [CLI, ...args], { cwd: root, env, reject: false, all: true, stdin: "ignore" }),
  };
}
