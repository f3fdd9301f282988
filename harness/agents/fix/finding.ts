/** The finding that is to be fixed, once it is clear that a fix of it could be judged. */
import { posix, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { LEDGER_FILE } from "../../findings/audit/ledger-file.ts";
import { type LedgerEntry, readLedger } from "../../findings/audit/read-ledger.ts";
import { type Repro, readReproFile } from "../../findings/repro/repro-file.ts";
import type { Project } from "../../project/load-project.ts";
import { UsageError } from "../../support/errors.ts";
import { suggest } from "../../support/text/words.ts";
import { gitList } from "../run/workspace/git.ts";
import type { Repository } from "../run/workspace/repository.ts";

/** The Gauntlet that is running now, never one from a checkout that a builder has touched. */
const GAUNTLET = [process.execPath, fileURLToPath(new URL("../../cli/main.js", import.meta.url))];

export interface FixableFinding {
  entry: LedgerEntry;
  /** The project's folder and files, relative to the repository. */
  folder: string;
  configFile: string;
  reproFile: string;
  repro: Repro;
  corpusFiles: string[];
  tracked: string[];
  /** Commands to run in the project's folder. */
  replay: string[];
  sweep: string[];
}

async function openEntry(project: Project, id: string): Promise<LedgerEntry> {
  const entries = await readLedger(project.root);
  const open = entries.filter(({ state }) => state === "open");
  const matches = open.filter((entry) => entry.id === id.toUpperCase());
  if (matches.length > 1) {
    throw new UsageError({
      seen: `${LEDGER_FILE} has more than one open ${id}.`,
      fix: "Give one of them a new number.",
    });
  }
  if (matches[0]) return matches[0];
  if (entries.some((entry) => entry.id === id.toUpperCase() && entry.state === "dismissed")) {
    throw new UsageError({
      seen: `${id} is dismissed as intended.`,
      fix: `Move it to "Open findings" in ${LEDGER_FILE}.`,
    });
  }
  if (entries.some((entry) => entry.id === id.toUpperCase())) {
    throw new UsageError({ seen: `${id} is already closed.`, fix: "If it is back, `gauntlet sweep` will reopen it." });
  }
  const ids = open.map((entry) => entry.id);
  throw new UsageError({ seen: `${LEDGER_FILE} has no open finding ${id}.`, fix: suggest(id, ids) });
}

export async function findFixable(repository: Repository, project: Project, id: string): Promise<FixableFinding> {
  const entry = await openEntry(project, id);
  const { journey, target, reproFile } = entry;
  if (!journey || !target || !reproFile) {
    throw new UsageError({
      seen: `${entry.id} has no repro from a journey.`,
      why: "Nothing could show that it is fixed.",
      fix: "Confirm it with `gauntlet sweep`, or write a pack for it with `gauntlet compile`.",
    });
  }
  if (!project.config.targets[target]?.app.command) {
    throw new UsageError({
      seen: `${entry.id} was found on the target "${target}", which has no app.command.`,
      why: "Gauntlet must start the app itself to test a builder's code.",
      fix: "Sweep a target whose app Gauntlet starts, and fix the finding from there.",
    });
  }

  const inRepository = (path: string): string => relative(repository.root, resolve(project.root, path)) || ".";
  const tracked = await gitList(repository.root, ["ls-files", "-z"]);
  const uncommitted = [project.configFile, LEDGER_FILE, reproFile].find(
    (path) => !tracked.includes(inRepository(path)),
  );
  if (uncommitted) {
    throw new UsageError({
      seen: `${uncommitted} is not committed.`,
      why: "The judge of a fix comes from the last commit.",
      fix: `Commit the config, ${LEDGER_FILE} and ${posix.dirname(reproFile)}/.`,
    });
  }
  const checks = project.stations.flatMap((station) => station.checks ?? []);
  const where = [`--target=${target}`, `--config=${project.configFile}`];
  return {
    entry,
    folder: inRepository("."),
    configFile: inRepository(project.configFile),
    reproFile: inRepository(reproFile),
    repro: readReproFile(project.root, reproFile),
    corpusFiles: checks.flatMap((check) => (check.kind === "corpus" ? [inRepository(check.cases)] : [])),
    tracked,
    replay: [...GAUNTLET, "replay", entry.id, ...where],
    sweep: [...GAUNTLET, "sweep", `--journey=${journey}`, ...where],
  };
}
