import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import { folderStore } from "../../harness/stores/folders/folder-store.ts";
import { openStateFolders, recoverStateFolders } from "../../harness/stores/folders/state-folders.ts";
import { statePaths } from "../../harness/stores/folders/state-paths.ts";
import { Refusal, UsageError } from "../../harness/support/errors.ts";
import { makeProject, scratchFolder } from "../support/project.ts";
import { targetOf } from "./notes-app.ts";

let cache: string;
beforeEach(() => {
  cache = scratchFolder();
  vi.stubEnv("XDG_CACHE_HOME", cache);
  return () => vi.unstubAllEnvs();
});

const withState = (root, ...state) => targetOf(root, { app: { state } });

function contentsOf(path) {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (stats.isSymbolicLink()) return { link: fs.readlinkSync(path) };
  if (stats.isFile()) return { mode: stats.mode, text: fs.readFileSync(path, "utf8"), at: Math.round(stats.mtimeMs) };
  return { mode: stats.mode, names: fs.readdirSync(path).map((name) => [name, contentsOf(join(path, name))]) };
}

/** Makes the edit, first replacing whatever is in its way, so that it never writes through a link. */
function apply(folder, outside, { names, kind, text }) {
  const path = join(folder, ...names);
  for (let depth = 0; depth < names.length; depth++) {
    const parent = join(folder, ...names.slice(0, depth));
    if (fs.lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) continue;
    fs.rmSync(parent, { force: true });
    fs.mkdirSync(parent);
  }
  const isFile = fs.lstatSync(path, { throwIfNoEntry: false })?.isFile();
  if (kind === "chmod") return isFile && fs.chmodSync(path, 0o600);
  if (!(kind === "write" && isFile)) fs.rmSync(path, { recursive: true, force: true });
  if (kind === "write") fs.writeFileSync(path, text);
  if (kind === "folder") fs.mkdirSync(path);
  if (kind === "link") fs.symlinkSync(outside, path);
}

test("any edits rewind to any checkpoint, and nothing is touched through a link", async () => {
  const outside = makeProject({ a: "theirs", "b é/a": "theirs" }).root;
  const untouched = contentsOf(outside);
  const edit = fc.record({
    names: fc.array(fc.constantFrom("a", "b é"), { maxLength: 3 }),
    kind: fc.constantFrom("write", "write", "folder", "link", "remove", "chmod"),
    text: fc.constantFrom("one", "two", ""),
  });
  const rounds = fc.array(fc.array(edit, { maxLength: 4 }), { minLength: 3, maxLength: 4 });
  const property = fc.asyncProperty(rounds, fc.array(fc.nat(), { maxLength: 4 }), async ([first, ...later], visits) => {
    const root = scratchFolder();
    const folder = join(root, "uploads");
    for (const change of first) if (change.names.length > 0) apply(folder, outside, change);
    const original = contentsOf(folder);
    const state = await openStateFolders(withState(root, "uploads"));
    const moments = [];
    for (const changes of later) {
      for (const change of changes) apply(folder, outside, change);
      moments.push({ checkpoint: await state.checkpoint(), contents: contentsOf(folder) });
    }
    for (const { checkpoint, contents } of visits.map((visit) => moments[visit % moments.length])) {
      await state.rewind(checkpoint);
      expect(contentsOf(folder)).toEqual(contents);
    }
    expect(await state.restore()).toEqual({ status: "exact", left: [] });
    expect([contentsOf(folder), contentsOf(outside)]).toEqual([original, untouched]);
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
  expect(fs.readdirSync(join(cache, "gauntlet/state"))).toEqual([]);
});

test("an unchanged folder shares its image, and a rewind leaves its files alone", async () => {
  const { root } = makeProject({ "uploads/a": "one" });
  const state = await openStateFolders(withState(root, "uploads"));
  const { ctimeMs } = fs.statSync(join(root, "uploads/a"));
  const [first, second] = [await state.checkpoint(), await state.checkpoint()];
  await state.rewind(first);
  expect([...second.values()][0]).toBe([...first.values()][0]);
  expect(fs.statSync(join(root, "uploads/a")).ctimeMs).toBe(ctimeMs);
  await state.restore();
});

test("as a store, a folder gives its changes as the rows of a table", async () => {
  const { root, write } = makeProject({ "uploads/edited": "one", "uploads/removed": "", "uploads/same": "" });
  const store = folderStore(await openStateFolders(withState(root, "uploads")));
  const start = await store.snapshot();
  write("uploads/edited", "two");
  write("uploads/added", "");
  fs.rmSync(join(root, "uploads/removed"));
  const [change] = await store.changes(start, 2);
  expect({ ...change, rows: change.rows.length }).toMatchObject({ inserted: 1, updated: 1, deleted: 1, rows: 2 });
  await store.rewind(start);
  expect(await store.changes(start, 2)).toEqual([]);
  await store.restore();
});

test("folders that people work in are refused, through a link too", () => {
  const { root } = makeProject({ "web/package.json": "{}", "uploads/a/b": "" });
  fs.symlinkSync(root, join(root, "self"));
  for (const entry of ["", ".", "..", "/", "self", "web", "journeys", "src", ".git/objects", "uploads/..", cache]) {
    expect(() => statePaths(withState(root, entry)), entry).toThrow(UsageError);
  }
  expect(statePaths(withState(root, "uploads/a", "uploads/", "./uploads"))).toEqual([join(root, "uploads")]);
});

/** Leaves the store as a run does that was killed `agoMs` ago. */
function abandonStore(agoMs) {
  const [store] = fs.readdirSync(join(cache, "gauntlet/state"));
  const owner = join(cache, "gauntlet/state", store, "owner");
  fs.writeFileSync(owner, "");
  fs.utimesSync(owner, new Date(Date.now() - agoMs), new Date(Date.now() - agoMs));
  return dirname(owner);
}

test("a live run's folder is not recovered, and work done after a kill is kept", async () => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  const project = makeProject({ "uploads/old": "old" });
  const target = withState(project.root, "uploads");
  await openStateFolders(target);
  vi.useRealTimers();
  await expect(recoverStateFolders(target)).rejects.toThrow(Refusal);

  fs.rmSync(join(project.root, "uploads/old"));
  project.write("uploads/new/mine", "written the day after");
  const store = abandonStore(86_400_000);
  const origin = fs.readFileSync(join(store, "origin.json"), "utf8");
  fs.writeFileSync(join(store, "origin.json"), origin.replace('"format":1', '"format":2'));
  await expect(recoverStateFolders(target)).rejects.toThrow("newer Gauntlet");

  fs.writeFileSync(join(store, "origin.json"), origin);
  const restore = await recoverStateFolders(target);
  expect(restore.left.map(({ table }) => table)).toContain(join(project.root, "uploads/new/mine"));
  expect([project.read("uploads/old"), project.read("uploads/new/mine")]).toEqual(["old", "written the day after"]);
  expect(await recoverStateFolders(target)).toBeNull();
});

test.each([
  ["two seconds after a kill", 2000, null],
  ["at any time, once the database has kept other work", -60_000, { status: "owned", left: [] }],
])("a file that was written %s stays", async (_, killedAgoMs, rows) => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  const project = makeProject({ "uploads/old": "old" });
  const target = withState(project.root, "uploads");
  await openStateFolders(target);
  vi.useRealTimers();
  abandonStore(killedAgoMs);
  project.write("uploads/old", "edited");
  project.write("uploads/new", "theirs");
  expect((await recoverStateFolders(target, rows)).status).toBe("owned");
  expect([project.read("uploads/old"), project.read("uploads/new")]).toEqual(["edited", "theirs"]);
});

test("what a rewind or a restore removes or overwrites is set aside, for a week", async () => {
  const { root } = makeProject({ "uploads/old.txt": "old" });
  const undone = join(cache, "gauntlet/undone");
  fs.mkdirSync(join(undone, "2001-01-01"), { recursive: true });
  const state = await openStateFolders(withState(root, "uploads"));
  const start = await state.checkpoint();
  fs.writeFileSync(join(root, "uploads/old.txt"), "an edit");
  await state.rewind(start);
  fs.writeFileSync(join(root, "uploads/new.txt"), "an upload");
  await state.restore();
  const kept = fs.readdirSync(undone, { recursive: true }).filter((path) => path.endsWith(".txt"));
  expect(kept.map((path) => fs.readFileSync(join(undone, path), "utf8")).sort()).toEqual(["an edit", "an upload"]);
  expect(fs.existsSync(join(undone, "2001-01-01"))).toBe(false);
});

test("after another writer, the folders stay as they are, and the changes are listed", async () => {
  const { root } = makeProject({ "uploads/old.txt": "old" });
  const state = await openStateFolders(withState(root, "uploads"), () => true);
  fs.writeFileSync(join(root, "uploads/old.txt"), "an edit");
  expect(await state.restore()).toMatchObject({ status: "owned", left: [{ table: join(root, "uploads/old.txt") }] });
  expect(fs.readFileSync(join(root, "uploads/old.txt"), "utf8")).toBe("an edit");
});

test("on a shared target, what an overwritten or deleted file held is set aside", async () => {
  const { root } = makeProject({
    "uploads/one.md": "first",
    "uploads/deep/two.md": "second",
    "uploads/same.md": "third",
  });
  const state = await openStateFolders({ ...withState(root, "uploads"), isolation: "shared" });
  fs.writeFileSync(join(root, "uploads/one.md"), "an upload of the same name");
  fs.rmSync(join(root, "uploads/deep"), { recursive: true });
  const { left } = await state.restore();
  const undone = join(cache, "gauntlet/undone");
  const kept = fs.readdirSync(undone, { recursive: true }).filter((path) => path.endsWith(".md"));
  expect(kept.map((path) => fs.readFileSync(join(undone, path), "utf8")).sort()).toEqual(["first", "second"]);
  expect(left.filter(({ reason }) => reason.includes("gauntlet/undone"))).toHaveLength(2);
});
