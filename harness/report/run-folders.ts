/** reports/ holds one folder for each run. Their names begin with the time, so they sort by it. */
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cannotWrite } from "../support/cannot-write.ts";

export const REPORTS_FOLDER = "reports";
export const RESULT_FILE = "result.json";
export const DIARY_FILE = "user.md";
export const PAGE_FILE = "report.html";

const RUN_NAME = /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z-/;
const RUN_GLOB = "/????-??-??T??-??-??-???Z-*/";
const MAX_LABEL_LENGTH = 40;
const PROBE_BYTES = 256 * 1024;

export interface RunFolder {
  run: string;
  folder: string;
}

/** Makes a folder that no other run has, so a diary is never overwritten. */
export async function claimRunFolder(
  root: string,
  label: string,
  startedAt: Date | string | number,
): Promise<RunFolder> {
  const reports = await makeReportsFolder(root);
  const name = `${new Date(startedAt).toISOString().replace(/[:.]/g, "-")}-${slugOf(label)}`;
  for (let attempt = 1; ; attempt++) {
    const run = attempt === 1 ? name : `${name}-${attempt}`;
    const folder = join(reports, run);
    if (await unlessItExists(mkdir(folder))) return { run, folder };
  }
}

/** The runs that wrote their reports and have not been pruned, oldest first. */
export async function finishedRuns(root: string): Promise<RunFolder[]> {
  const reports = join(root, REPORTS_FOLDER);
  const entries = existsSync(reports) ? await readdir(reports, { withFileTypes: true }) : [];
  const runs = entries.filter((entry) => entry.isDirectory() && RUN_NAME.test(entry.name)).map((entry) => entry.name);
  return runs
    .sort()
    .map((run) => ({ run, folder: join(reports, run) }))
    .filter(({ folder }) => existsSync(join(folder, RESULT_FILE)));
}

/** Keeps the newest `keep` runs whole. Of older ones, only the diary stays. */
export async function pruneReports(root: string, keep: number): Promise<void> {
  const runs = await finishedRuns(root);
  for (const { folder } of runs.slice(0, Math.max(0, runs.length - keep))) {
    const hasDiary = existsSync(join(folder, DIARY_FILE));
    const names = hasDiary ? (await readdir(folder)).filter((name) => name !== DIARY_FILE) : ["."];
    for (const name of names) await rm(join(folder, name), { recursive: true, force: true });
  }
}

export async function makeReportsFolder(root: string): Promise<string> {
  const reports = join(root, REPORTS_FOLDER);
  try {
    const isNew = (await mkdir(reports, { recursive: true })) !== undefined;
    // A reports/ folder that was there before may hold the project's own files, which git must go on seeing.
    const ignored = isNew ? "*\n" : `/.gitignore\n${RUN_GLOB}\n`;
    await unlessItExists(writeFile(join(reports, ".gitignore"), ignored, { flag: "wx" }));
    return reports;
  } catch (error) {
    throw cannotWrite(`The folder ${reports}`, error);
  }
}

/** Writes a small report's worth and removes it, so that a run does not learn at its end that it has nowhere to write. */
export async function requireRoomForReports(root: string): Promise<void> {
  const reports = await makeReportsFolder(root);
  const probe = join(reports, `.probe-${randomBytes(6).toString("hex")}`);
  try {
    await writeFile(probe, randomBytes(PROBE_BYTES));
  } catch (error) {
    throw cannotWrite(`The folder ${reports}`, error);
  } finally {
    if (existsSync(probe)) await rm(probe);
  }
}

function slugOf(label: string): string {
  const words = label.normalize("NFC").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["run"];
  return [...words.join("-").toLowerCase()].slice(0, MAX_LABEL_LENGTH).join("");
}

/** Whether the file or folder was made. */
async function unlessItExists(making: Promise<unknown>): Promise<boolean> {
  try {
    await making;
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
