/** Starts a run, or takes up the one that is stored. */
import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { UsageError } from "../../../support/errors.ts";
import { short } from "../digest.ts";
import { trustWhatIsThere } from "../gates/surroundings.ts";
import { PACK_FOLDER, type Pack, readPack } from "../pack/read-pack.ts";
import { pathOf } from "../state/layout.ts";
import { nothingEarned, type RunRecord, type SliceRecord } from "../state/records.ts";
import { Run } from "../state/run.ts";
import { Store } from "../state/store.ts";
import { isAncestor, type Repository, requireCleanBranch, tipOf } from "../workspace/repository.ts";
import { makeScratchFolder, Workspace } from "../workspace/workspace.ts";

const START_AGAIN = "start again with `gauntlet run --fresh`";

export function storedRecord(repository: Repository): RunRecord | undefined {
  return existsSync(pathOf(repository, "state")) ? new Store(repository).runs.all()[0] : undefined;
}

/** The last outcome's files speak of a state that is about to change. */
export function withdrawOutcome(repository: Repository): void {
  for (const file of ["passport", "blockerText", "blockerJson"] as const)
    rmSync(pathOf(repository, file), { force: true });
}

function unbuilt(id: string, commit: string): SliceRecord {
  return {
    id,
    state: "pending",
    base: commit,
    head: commit,
    failedTrees: [],
    earned: nothingEarned(),
    changedFiles: [],
  };
}

async function start(repository: Repository, pack: Pack, branch: string, previous?: RunRecord): Promise<Run> {
  const base = await tipOf(repository, branch);
  withdrawOutcome(repository);
  if (previous) await (await Workspace.open(repository, previous.scratch)).removeAll();
  const scratch = makeScratchFolder(repository);
  const workspace = await Workspace.open(repository, scratch);
  const startedAt = new Date().toISOString();
  const id = `${startedAt.replace(/\D/g, "").slice(0, 14)}-${randomBytes(2).toString("hex")}`;
  const { manifest, fingerprint } = pack;
  const trusted = { commit: base, packagesStamp: workspace.packagesStamp() };
  const spent = { turns: 0, costUsd: 0, ms: 0 };
  const store = new Store(repository);
  store.transaction(() => {
    store.clear();
    store.runs.put({ id, manifest, fingerprint, branch, base, scratch, trusted, startedAt, spent });
    for (const slice of pack.slices) store.slices.put(unbuilt(slice.id, base));
  });
  return new Run(id, repository, pack, store, workspace);
}

async function load(repository: Repository, pack: Pack, record: RunRecord): Promise<Run> {
  if (pack.fingerprint !== record.fingerprint) {
    throw new UsageError({
      seen: `The pack's fingerprint is ${short(pack.fingerprint)}, but run ${record.id} began with ${short(record.fingerprint)} (${record.manifest}).`,
      why: "Its evidence was earned under another contract.",
      fix: `Put that pack back, or ${START_AGAIN}.`,
    });
  }
  return new Run(record.id, repository, pack, new Store(repository), await Workspace.open(repository, record.scratch));
}

/** The system may have emptied its temporary folder. Committed work is safe on the slices' branches. */
async function withScratchFolder(run: Run): Promise<Run> {
  if (existsSync(run.record.scratch)) return run;
  await run.workspace.removeAll();
  run.update({ scratch: makeScratchFolder(run.repository) });
  return load(run.repository, run.pack, run.record);
}

/** Evidence speaks for one commit. Work that left the branch is built again, and a tip that moved is verified again. */
async function reopenIfMoved(run: Run): Promise<void> {
  const tip = await tipOf(run.repository, run.record.branch);
  for (const { id, head } of run.integrated()) {
    if (!(await isAncestor(run.repository, head, tip)))
      run.move(id, unbuilt(id, tip), "its commit is no longer on the branch");
  }
  const integrated = run.integrated();
  const last = integrated.at(-1);
  if (last && integrated.length === run.pack.slices.length && last.head !== tip) {
    run.move(last.id, { state: "passed", failedTrees: [] }, "the branch has moved since it was verified");
  }
  if (run.record.outcome === "PASSED") await trustWhatIsThere(run);
  run.update({ outcome: undefined });
}

export async function startOrResume(repository: Repository, pack: Pack, fresh: boolean): Promise<Run> {
  const branch = await requireCleanBranch(repository, [PACK_FOLDER, ...pack.files]);
  const record = storedRecord(repository);
  const same = record?.fingerprint === pack.fingerprint && record.branch === branch;
  const superseded =
    record?.outcome === "PASSED" || (record?.outcome !== undefined && record.manifest !== pack.manifest);
  if (!record || fresh || (superseded && !same)) return start(repository, pack, branch, record);
  if (record.branch !== branch) {
    throw new UsageError({
      seen: `Run ${record.id} belongs to the branch ${record.branch}, but ${branch} is checked out.`,
      fix: `Check out ${record.branch}, or ${START_AGAIN}.`,
    });
  }
  const run = await withScratchFolder(await load(repository, pack, record));
  withdrawOutcome(repository);
  await run.workspace.removeRooms();
  await reopenIfMoved(run);
  return run;
}

/** The stored run, for reading. */
export function storedRun(repository: Repository, manifest?: string): Promise<Run> {
  const record = storedRecord(repository);
  if (!record)
    throw new UsageError({ seen: "No run has been started here.", fix: "Run `gauntlet run` or `gauntlet pack init`." });
  return load(repository, readPack(repository.root, manifest ?? record.manifest), record);
}

/** The stored run, for one manual step. */
export async function continueRun(repository: Repository, manifest?: string): Promise<Run> {
  const run = await storedRun(repository, manifest);
  return run.record.outcome === "PASSED" ? run : withScratchFolder(run);
}
