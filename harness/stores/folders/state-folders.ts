/**
 * The folders in `app.state` are checkpointed, rewound and restored along with the database. On a shared target nothing
 * is put back here: own-files.ts removes what is proven to be the run's, and every other change stays and is listed.
 */
import { join } from "node:path";
import type { Leftover, Restore } from "../../model/result.ts";
import type { Target } from "../../project/target.ts";
import { messageOf } from "../../support/errors.ts";
import { openOrUndo } from "../../support/process/teardown.ts";
import { mergeRestores } from "../restores.ts";
import { differences, type FolderImage, FolderImages, listFolder, parentOf } from "./folder-images.ts";
import { statePaths } from "./state-paths.ts";
import { type Origin, StateStore } from "./state-store.ts";
import { removeOldUndoneFiles } from "./undone-files.ts";

/** How long after its last heartbeat a run may still have been alive. */
const LAST_WRITE_MS = 1000;
const UNPROVEN =
  " during the run, and nothing proves that it is the run's alone. If nobody else uses this target, add `exclusive: true`.";
const SET_ASIDE = " What it held before is kept for a week, in gauntlet/undone in your cache folder.";
const OTHER_WRITER = " during the run, and the other writer may have done that.";
const LATER_WORK = " during or after the killed run, and somebody else has worked on this target since.";

/** An image for each folder, by its path. */
export type StateCheckpoint = ReadonlyMap<string, FolderImage>;

export interface StateFolders {
  checkpoint(): Promise<StateCheckpoint>;
  rewind(to: StateCheckpoint): Promise<void>;
  /** Unless the target is shared, puts every folder as it was when they were opened, and verifies that. It never throws. */
  restore(): Promise<Restore>;
}

interface StateFolder {
  path: string;
  store: StateStore;
  images: FolderImages;
  origin: Origin;
}

/** Call `recoverStateFolders` first. If `hadOtherWriter` says so at the restore, the folders are left as they are. */
export function openStateFolders(target: Target, hadOtherWriter: () => boolean = () => false): Promise<StateFolders> {
  return openOrUndo(async (teardown) => {
    await removeOldUndoneFiles();
    const folders: StateFolder[] = [];
    for (const path of statePaths(target)) {
      const store = new StateStore(path);
      await store.claim();
      teardown.add(() => store.remove());
      const images = new FolderImages(path, store.contents);
      const origin = { image: await images.take(), shared: target.isolation === "shared" };
      await store.saveOrigin(origin);
      folders.push({ path, store, images, origin });
    }
    return {
      async checkpoint(): Promise<StateCheckpoint> {
        return new Map(
          await Promise.all(folders.map(async ({ path, images }) => [path, await images.take()] as const)),
        );
      },
      async rewind(to: StateCheckpoint): Promise<void> {
        for (const { path, images } of folders) {
          const image = to.get(path);
          if (image) await images.putBack(image);
        }
      },
      async restore(): Promise<Restore> {
        const why = target.isolation === "shared" ? UNPROVEN : hadOtherWriter() ? OTHER_WRITER : undefined;
        return mergeRestores(await Promise.all(folders.map((one) => (why ? leave(one, why) : restoreFolder(one)))));
      },
    };
  });
}

/**
 * Finishes the job for a run that was killed on this machine. Null when there was none. `rows` is how its database was
 * recovered: where other work was kept there, the rows that stay may name any file, so the folders stay too.
 */
export async function recoverStateFolders(target: Target, rows: Restore | null = null): Promise<Restore | null> {
  const restores: Restore[] = [];
  for (const path of statePaths(target)) {
    const store = new StateStore(path);
    const endedAt = store.abandonedAt();
    if (endedAt === undefined) continue;
    const origin = store.readOrigin();
    if (!origin) {
      await store.remove();
      continue;
    }
    const folder = { path, store, images: new FolderImages(path, store.contents), origin };
    const isShared = origin.shared || target.isolation === "shared";
    const why = isShared ? UNPROVEN : rows?.status === "owned" ? LATER_WORK : undefined;
    restores.push(await (why ? leave(folder, why) : restoreFolder(folder, endedAt)));
  }
  return restores.length > 0 ? mergeRestores(restores) : null;
}

/** Lists what has changed, and puts nothing back. The run may have overwritten a file, so its old contents are set aside. */
async function leave({ path, store, images, origin }: StateFolder, why: string): Promise<Restore> {
  try {
    const changes = listChanges(origin.image, await images.take());
    await images.setAside(
      origin.image,
      changes.map(([entry]) => entry),
    );
    await store.remove();
    const left = changes.map(([entry, what]) => ({
      table: join(path, entry),
      key: "",
      reason: `It was ${what}${why}${origin.image.get(entry)?.kind === "file" ? SET_ASIDE : ""}`,
    }));
    return { status: "owned", left };
  } catch (error) {
    await store.abandon().catch(() => {});
    return { status: "incomplete", left: [{ table: path, key: "", reason: messageOf(error) }] };
  }
}

/** `killedAt` is given for a run that did not end by itself. What changed after it is not the run's, and stays. */
async function restoreFolder({ path, store, images, origin }: StateFolder, killedAt?: number): Promise<Restore> {
  const leftover = (entry: string, reason: string): Leftover => ({ table: join(path, entry), key: "", reason });
  try {
    const later = killedAt === undefined ? new Set<string>() : changedAfter(path, killedAt + LAST_WRITE_MS);
    await images.putBack(origin.image, later);
    const different = differences(origin.image, await images.take());
    const wrong = different.find((entry) => !later.has(entry));
    if (wrong !== undefined) throw new Error(`${join(path, wrong)} still differs from how it was`);
    await store.remove();
    const left = different.map((entry) => leftover(entry, "changed after the killed run had ended, so it is kept"));
    return { status: left.length > 0 ? "owned" : "exact", left };
  } catch (error) {
    if (killedAt === undefined) await store.abandon().catch(() => {});
    return { status: "incomplete", left: [leftover("", `${messageOf(error)}; \`gauntlet restore\` tries again`)] };
  }
}

/** A folder is not listed beside a change inside it. */
function listChanges(origin: FolderImage, now: FolderImage): [path: string, what: string][] {
  const paths = differences(origin, now);
  const parents = new Set(paths.filter((path) => path !== "").map(parentOf));
  const what = (path: string): string => (!origin.has(path) ? "added" : now.has(path) ? "changed" : "deleted");
  return paths.filter((path) => !parents.has(path)).map((path) => [path, what(path)]);
}

/** With their parents, which could not be removed without them. */
function changedAfter(folder: string, time: number): Set<string> {
  const paths = new Set<string>();
  for (const [path, stats] of listFolder(folder)) {
    if (stats.isDirectory() || stats.ctimeMs <= time) continue;
    for (let next = path; !paths.has(next); next = parentOf(next)) paths.add(next);
  }
  return paths;
}
