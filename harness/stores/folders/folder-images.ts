/**
 * An image lists what a folder held at one moment, and file contents are kept once each, by their hash. As in git,
 * a file is read again only when its `stat` has changed, so an unchanged folder costs one `lstat` for each entry.
 */
import { createHash } from "node:crypto";
import { constants, createReadStream, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { chmod, copyFile, lchown, mkdir, rename, rm, symlink, utimes } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { UsageError } from "../../support/errors.ts";
import { count } from "../../support/text/words.ts";
import { setAside } from "./undone-files.ts";

const MAX_ENTRIES = 200_000;
const MAX_GIGABYTES = 10;
/** Two writes within one tick of the file system's clock get the same time, so a fresher `stat` proves nothing. */
const FINE_TICK_MS = 50;
const COARSE_TICK_MS = 2000;

export const entrySchema = z.object({
  kind: z.enum(["file", "folder", "link"]),
  /** A file's hash, or a link's target. */
  content: z.string(),
  mode: z.number(),
  uid: z.number(),
  gid: z.number(),
  /** Kept for files only. */
  modifiedMs: z.number(),
});
type Entry = z.infer<typeof entrySchema>;

/** By path from the folder, which is itself "". Parents come before their children. */
export type FolderImage = ReadonlyMap<string, Entry>;

export class FolderImages {
  readonly #folder: string;
  readonly #contents: string;
  readonly #known = new Map<string, { stamp: string; entry: Entry }>();
  #latest: FolderImage = new Map();

  /** `contents` is a folder of Gauntlet's own, for the copies. */
  constructor(folder: string, contents: string) {
    this.#folder = folder;
    this.#contents = contents;
  }

  /** An unchanged folder gives the very same image again. */
  async take(): Promise<FolderImage> {
    const startedAt = Date.now();
    const image = new Map<string, Entry>();
    for (const [path, stats] of listFolder(this.#folder)) {
      const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
      const known = this.#known.get(path);
      const entry = known?.stamp === stamp ? known.entry : await this.#read(path, stats).catch(ignoreMissing);
      if (!entry) continue;
      image.set(path, entry);
      const tickMs = stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
      if (entry !== known?.entry && stats.ctimeMs < startedAt - tickMs) this.#known.set(path, { stamp, entry });
    }
    if (differences(image, this.#latest).length > 0) this.#latest = image;
    return this.#latest;
  }

  /** Makes the folder as in `image`, but for the paths in `spare`. */
  async putBack(image: FolderImage, spare: ReadonlySet<string> = new Set()): Promise<void> {
    const current = await this.take();
    const paths = differences(image, current).filter((changed) => !spare.has(changed));
    await this.setAside(current, paths);
    for (const path of paths) {
      const full = join(this.#folder, path);
      const wanted = image.get(path);
      const staysFolder = wanted?.kind === "folder" && current.get(path)?.kind === "folder";
      // What lay under a replaced folder has gone with it, and that path may now lead through a link.
      const parent = image.get(parentOf(path));
      if (path !== "" && parent?.kind !== "folder") continue;
      if (!staysFolder) await rm(full, { recursive: true, force: true });
      if (wanted) await this.#write(full, wanted);
    }
  }

  /** Keeps a copy of these files, as `image` has them. */
  async setAside(image: FolderImage, paths: string[]): Promise<void> {
    for (const path of paths) {
      const { kind, content = "" } = image.get(path) ?? {};
      if (kind === "file") await setAside(join(this.#folder, path), join(this.#contents, content));
    }
  }

  async #read(path: string, stats: Stats): Promise<Entry> {
    const full = join(this.#folder, path);
    const common = { mode: stats.mode & 0o7777, uid: stats.uid, gid: stats.gid, modifiedMs: 0 };
    if (stats.isDirectory()) return { ...common, kind: "folder", content: "" };
    if (stats.isSymbolicLink()) return { ...common, kind: "link", content: readlinkSync(full), mode: 0 };
    return { ...common, kind: "file", content: await this.#keep(full), modifiedMs: Math.round(stats.mtimeMs) };
  }

  /** The copy is what gets hashed, because the app may be writing to the original. */
  async #keep(file: string): Promise<string> {
    const draft = join(this.#contents, "draft");
    await rm(draft, { force: true });
    await copyFile(file, draft, constants.COPYFILE_FICLONE);
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(draft)) hash.update(chunk);
    const name = hash.digest("hex");
    await rename(draft, join(this.#contents, name));
    return name;
  }

  async #write(full: string, entry: Entry): Promise<void> {
    if (entry.kind === "link") await symlink(entry.content, full);
    if (entry.kind === "folder") await mkdir(full, { recursive: true });
    if (entry.kind === "file") {
      await copyFile(join(this.#contents, entry.content), full, constants.COPYFILE_FICLONE);
      await utimes(full, entry.modifiedMs / 1000, entry.modifiedMs / 1000);
    }
    if (process.getuid?.() === 0) await lchown(full, entry.uid, entry.gid);
    if (entry.kind !== "link") await chmod(full, entry.mode);
  }
}

/** The paths at which two images differ: first those that `wanted` lacks, then the rest, parents first. */
export function differences(wanted: FolderImage, current: FolderImage): string[] {
  if (wanted === current) return [];
  const extra = [...current.keys()].filter((path) => !wanted.has(path));
  const changed = [...wanted.keys()].filter((path) => !isDeepStrictEqual(wanted.get(path), current.get(path)));
  return [...extra, ...changed];
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** Files, folders and links, parents first. Links are never followed, and sockets and pipes hold no state. */
export function listFolder(folder: string): Map<string, Stats> {
  const listing = new Map<string, Stats>();
  let bytes = 0;
  const visit = (path: string): void => {
    const full = join(folder, path);
    const stats = lstatSync(full, { throwIfNoEntry: false });
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return;
    listing.set(path, stats);
    bytes += stats.size;
    if (listing.size > MAX_ENTRIES || bytes > MAX_GIGABYTES * 1e9) refuseSize(folder);
    if (stats.isDirectory()) for (const name of namesIn(full)) visit(join(path, name));
  };
  visit("");
  return listing;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    return ignoreMissing(error) ?? [];
  }
}

/** The app may delete what was listed a moment ago. */
function ignoreMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  return undefined;
}

function refuseSize(folder: string): never {
  throw new UsageError({
    seen: `The state folder ${folder} holds more than ${count(MAX_ENTRIES, "entry", "entries")} or ${MAX_GIGABYTES} GB.`,
    why: "It is copied before the run, and looked through after every step.",
    fix: "Point the app at a smaller folder with app.env, and name that one in app.state.",
  });
}
