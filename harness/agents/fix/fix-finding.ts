/** `gauntlet fix`: sweep once, write the finding's pack, drive it, and let a sweep of the verified commit close the finding. */
import { join, posix } from "node:path";
import { writeFileSync } from "atomically";
import { LEDGER_FILE } from "../../findings/audit/ledger-file.ts";
import { readLedger } from "../../findings/audit/read-ledger.ts";
import { REPRO_FOLDER } from "../../findings/repro/repro-file.ts";
import { RigFault } from "../../support/errors.ts";
import { beginRun, driveToOutcome } from "../run/driver/drive-pack.ts";
import { storedRecord } from "../run/driver/open-run.ts";
import { execute } from "../run/gates/commands.ts";
import type { Host } from "../run/hosts/hosts.ts";
import { PACK_FOLDER, readPack } from "../run/pack/read-pack.ts";
import { isFile } from "../run/pack/yaml-file.ts";
import { resultOf } from "../run/state/evidence.ts";
import { shownPath } from "../run/state/layout.ts";
import type { Run } from "../run/state/run.ts";
import { Store } from "../run/state/store.ts";
import { commitTree } from "../run/workspace/commits.ts";
import { git } from "../run/workspace/git.ts";
import { fastForward, type Repository, requireCleanBranch, tipOf } from "../run/workspace/repository.ts";
import type { FixableFinding } from "./finding.ts";
import { fixManifest } from "./fix-pack.ts";
import { survey } from "./survey.ts";

export interface FixOptions {
  scope?: string[];
  fresh?: boolean;
}

/** An interrupted fix goes on, also when only the closing of the finding was left. One that has ended starts anew. */
function isInterrupted(repository: Repository, manifest: string, tip: string): boolean {
  const record = storedRecord(repository);
  if (record?.manifest !== manifest || !isFile(join(repository.root, manifest))) return false;
  if (record.outcome !== "PASSED") return record.outcome === undefined;
  return new Store(repository).slices.all().every(({ head }) => head === tip);
}

export async function driveFix(
  repository: Repository,
  finding: FixableFinding,
  host: Host,
  options: FixOptions,
): Promise<Run> {
  const { root } = repository;
  const tip = await tipOf(repository, await requireCleanBranch(repository, [PACK_FOLDER]));
  const manifest = `${shownPath("runs")}/fix-${finding.entry.id}.yaml`;
  const resume = !options.fresh && isInterrupted(repository, manifest, tip);
  if (!resume) {
    console.error(`Sweeping ${finding.entry.journey} as it stands, to learn what is wrong before any change.`);
    const before = await survey(repository, tip, finding);
    writeFileSync(join(root, manifest), fixManifest(root, tip, finding, before, options.scope ?? ["."]));
  }
  // Another pack's unfinished run is not given up without being asked.
  const fresh = options.fresh || (!resume && storedRecord(repository)?.outcome !== undefined);
  const run = await beginRun(repository, readPack(root, manifest), host, fresh);
  return driveToOutcome(run, host);
}

/** Only a sweep closes a finding. It runs in a room, and the ledger and repros that it wrote are committed from there. */
export async function closeFinding(run: Run, { entry, folder: cwd, sweep }: FixableFinding): Promise<void> {
  const { repository } = run;
  const { head: commit } = run.slice(entry.id);
  const stillOpen = (why: string): RigFault =>
    new RigFault({
      seen: `The fix is on the branch, but ${entry.id} is still open in ${LEDGER_FILE}: ${why}.`,
      fix: "Run `gauntlet sweep`, which closes it if its repro passes.",
    });

  const closing = await run.workspace.inRoom(commit, async (folder) => {
    const { evidence } = await execute(run, { folder, commit }, "ledger", { id: "sweep", command: sweep, cwd });
    const entries = await readLedger(join(folder, cwd));
    const closed = entries.some(({ id, state }) => id === entry.id && state === "closed");
    if (!closed) throw stillOpen(`the closing sweep ${resultOf(evidence)} (${evidence.id})`);
    await git(folder, [
      "--literal-pathspecs",
      "add",
      "--",
      ...[LEDGER_FILE, REPRO_FOLDER].map((path) => posix.join(cwd, path)),
    ]);
    return commitTree(
      repository,
      await git(folder, ["write-tree"]),
      commit,
      `Close ${entry.id}\n\nGauntlet-Run: ${run.id}`,
    );
  });
  await run.workspace.removeAll();
  const obstacle = await fastForward(repository, run.record.branch, closing);
  if (obstacle) throw stillOpen(obstacle);
  run.log(`${entry.id} is closed in ${LEDGER_FILE}`);
}
