/** The only place where a run writes files, and it redacts first. */

import { fingerprintsOf } from "../findings/audit/match-entries.ts";
import { numberFindings } from "../findings/audit/number-findings.ts";
import { type LedgerEntry, readLedger } from "../findings/audit/read-ledger.ts";
import { updateLedger } from "../findings/audit/update-ledger.ts";
import { exitCodeOf, type FailOn } from "../findings/exit-code.ts";
import type { Recipe, Reproducible } from "../findings/repro/recipe.ts";
import { REPRO_FOLDER, readReproFile, removeRepro, writeRepro } from "../findings/repro/repro-file.ts";
import { lostWrite, writesOf } from "../findings/repro/writes.ts";
import { withSourcePlaces } from "../findings/source-place.ts";
import type { Finding, Result } from "../model/result.ts";
import { REPORTS_FOLDER, type RunFolder } from "../report/run-folders.ts";
import { claimRunFolder, pruneReports, writeReports } from "../report/write-reports.ts";
import { cannotWrite } from "../support/cannot-write.ts";
import type { Setting } from "./setting.ts";

export interface Publication {
  /** Whether the ledger and the repros are updated. */
  audit: boolean;
  failOn: FailOn;
  reproducibles: Reproducible[];
  /** Screenshots, by their path in the run's folder. */
  pictures: Map<string, Buffer>;
}

type Place = Pick<Setting, "project" | "secrets">;

/** What the run found is not lost because either the ledger or the reports could not be written. */
export async function publish(place: Place, raw: Result, publication: Publication): Promise<Result> {
  const { root, config } = place.project;
  const judged = (result: Result): Result => ({ ...result, exitCode: exitCodeOf(result, publication.failOn) });
  const withoutReports = (result: Result, error: unknown): Result =>
    judged({ ...result, run: "", doubts: [cannotWrite(`${REPORTS_FOLDER}/`, error).message, ...result.doubts] });

  const explained = withSourcePlaces(root, place.secrets.redact(withoutRepros(raw)));
  let result = judged(numberFindings(await readLedger(root), explained));
  let claimed: RunFolder | undefined;
  try {
    claimed = await claimRunFolder(root, raw.journey ?? "check", new Date(raw.startedAt));
    result = { ...result, run: claimed.run };
  } catch (error) {
    result = withoutReports(result, error);
  }

  try {
    if (publication.audit) result = await audit(place, result, publication.reproducibles);
  } finally {
    try {
      if (claimed && !publication.audit) result = await keepReprosInRun(place, result, publication.reproducibles);
      if (claimed) await writeReports(claimed.folder, result, publication.pictures);
    } catch (error) {
      result = withoutReports(result, error);
    }
  }
  const keep = config.reports?.keep;
  if (keep !== undefined && result.run) await pruneReports(root, keep);
  return result;
}

function reproducibleOf(finding: Finding, reproducibles: Reproducible[]): Reproducible | undefined {
  return [finding.fingerprint, ...(finding.formerFingerprints ?? [])].flatMap((fingerprint) =>
    reproducibles.filter((candidate) => candidate.finding.fingerprint === fingerprint),
  )[0];
}

/** A shard's finding may come with the path of a repro on another machine. */
function withoutRepros(result: Result): Result {
  return { ...result, findings: result.findings.map(({ repro: _, ...finding }) => finding) };
}

async function storeRepro(
  { project, secrets }: Place,
  { journey, target, steps, coverage }: Result,
  finding: Finding,
  reproducibles: Reproducible[],
  folder: string,
): Promise<string | undefined> {
  const reproducible = reproducibleOf(finding, reproducibles);
  if (!reproducible || journey === null || finding.class === "rig") return undefined;
  const origin = { journey, target, writes: writesOf(steps, coverage.scratch) };
  return writeRepro(
    project.root,
    origin,
    { ...reproducible, finding, recipe: redactRecipe(reproducible.recipe, secrets) },
    folder,
  );
}

/** A run that leaves the ledger and repros/ alone can still be replayed. */
async function keepReprosInRun(place: Place, result: Result, reproducibles: Reproducible[]): Promise<Result> {
  const folder = `${REPORTS_FOLDER}/${result.run}/${REPRO_FOLDER}`;
  const findings: Finding[] = [];
  for (const finding of result.findings) {
    const repro = await storeRepro(place, result, finding, reproducibles, folder);
    findings.push(repro ? { ...finding, repro } : finding);
  }
  return { ...result, findings };
}

async function audit(place: Place, result: Result, reproducibles: Reproducible[]): Promise<Result> {
  const { root } = place.project;
  const { replays } = result;
  const replaced: string[] = [];

  // A write that the app has dropped while the bug is still there must not be held against a later fix.
  const isCurrent = (file: string): boolean => !lostWrite(readReproFile(root, file).writes ?? {}, result.steps);

  const keepRepro = async (finding: Finding, entry: LedgerEntry | undefined): Promise<string | undefined> => {
    // A repro that still works stays as it is, so that a nightly run does not churn the repository.
    const stillWorks = replays.some(
      ({ fingerprint, outcome }) => outcome === "reproduced" && entry && fingerprintsOf(entry).includes(fingerprint),
    );
    if (stillWorks && entry?.reproFile && isCurrent(entry.reproFile)) return entry.reproFile;
    const file = await storeRepro(place, result, finding, reproducibles, REPRO_FOLDER);
    if (file && entry?.reproFile) replaced.push(entry.reproFile);
    return file;
  };

  const recorded = await updateLedger(root, result, keepRepro).catch((error: unknown) => {
    throw cannotWrite("AUDIT.md or a repro", error);
  });
  // A repro's name holds the id and the fingerprint, so a change of either leaves the old file behind.
  const listed = new Set((await readLedger(root)).map(({ reproFile }) => reproFile));
  for (const file of replaced) if (!listed.has(file)) await removeRepro(root, file);
  return recorded;
}

export function redactRecipe(recipe: Recipe, secrets: Setting["secrets"]): Recipe {
  return recipe.how === "trial" && recipe.body ? { ...recipe, body: secrets.redactText(recipe.body) } : recipe;
}
