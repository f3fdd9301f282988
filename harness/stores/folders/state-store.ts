/**
 * A state folder's store, in the user's cache folder, lasts from the start of a run to its verified restore.
 * It holds the folder's first image, and the id of the process that owns it, in a file that is touched four times a second.
 * After a kill, that file's time says when the run ended, and so which later changes are somebody's own work.
 */
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, rename, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Refusal, RigFault } from "../../support/errors.ts";
import { cacheFolder } from "../../support/process/cache-folder.ts";
import { entrySchema, type FolderImage } from "./folder-images.ts";

const FORMAT = 1;
const HEARTBEAT_MS = 250;
/** Process ids get reused, so one that is alive counts only while its heartbeat goes on. */
const SILENCE_MS = 5 * 60_000;

const originSchema = z.object({
  format: z.literal(FORMAT),
  shared: z.boolean().default(false),
  entries: z.array(z.tuple([z.string(), entrySchema])),
});

/** A folder as a run found it. */
export interface Origin {
  image: FolderImage;
  /** The run was on a shared target, where other people write to the folder too. */
  shared: boolean;
}

export class StateStore {
  readonly contents: string;
  readonly #folder: string;
  readonly #path: string;
  readonly #ownerFile: string;
  readonly #originFile: string;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.#path = cacheFolder("state", createHash("sha256").update(folder).digest("hex").slice(0, 16));
    this.contents = join(this.#path, "contents");
    this.#ownerFile = join(this.#path, "owner");
    this.#originFile = join(this.#path, "origin.json");
  }

  /** When the run that left this store was last alive, if there is one. A run that is still going is a Refusal. */
  abandonedAt(): number | undefined {
    const lastSeen = statSync(this.#ownerFile, { throwIfNoEntry: false })?.mtimeMs;
    if (lastSeen === undefined) return undefined;
    const pid = Number(readFileSync(this.#ownerFile, "utf8"));
    if (isAlive(pid) && Date.now() - lastSeen < SILENCE_MS) throw this.#inUse(`Another sweep (process ${pid})`);
    return lastSeen;
  }

  async claim(): Promise<void> {
    await mkdir(this.contents, { recursive: true, mode: 0o700 });
    await writeFile(this.#ownerFile, String(process.pid), { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "EEXIST" ? this.#inUse("Another sweep") : error;
    });
    // A missed beat only makes a later recovery more careful.
    const beat = (): Promise<void> => utimes(this.#ownerFile, new Date(), new Date()).catch(() => {});
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  /** Not with `atomically`, whose exit hook sends every signal a second time: one Ctrl-C would count as two. */
  async saveOrigin({ image, shared }: Origin): Promise<void> {
    const draft = `${this.#originFile}.partial`;
    await writeFile(draft, JSON.stringify({ format: FORMAT, folder: this.#folder, shared, entries: [...image] }));
    await rename(draft, this.#originFile);
  }

  /** Undefined when the run was killed before it had changed anything, or after it had restored. */
  readOrigin(): Origin | undefined {
    if (!existsSync(this.#originFile)) return undefined;
    try {
      const { entries, shared } = originSchema.parse(JSON.parse(readFileSync(this.#originFile, "utf8")));
      return { image: new Map(entries), shared };
    } catch {
      throw new RigFault({
        seen: `The saved copy of ${this.#folder} was written by a newer Gauntlet, or is damaged.`,
        fix: `Upgrade Gauntlet, or delete ${this.#path} to keep the folder as it is now.`,
      });
    }
  }

  /** Leaves the store for `gauntlet restore`. */
  async abandon(): Promise<void> {
    clearInterval(this.#heartbeat);
    await writeFile(this.#ownerFile, "");
  }

  /** The image goes first, so that a kill in between never leaves one without its contents. */
  async remove(): Promise<void> {
    clearInterval(this.#heartbeat);
    await rm(this.#originFile, { force: true });
    await rm(this.#path, { recursive: true, force: true });
  }

  #inUse(holder: string): Refusal {
    return new Refusal({
      seen: `${holder} is using the state folder ${this.#folder}.`,
      why: "Each would rewind the other's files.",
      fix: "Wait for it to end.",
    });
  }
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}
