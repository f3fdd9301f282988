/** The only place where a run writes files, and it redacts first. */

import { fingerprintsOf } from "../findings/audit/match-entries.ts";
import { numberFindings } from "../findings/audit/number-findings.ts";
import { type LedgerEntry, readLedger } from "../findings/audit/read-ledger.ts";
import { updateLedger } from "../findings/audit/update-ledger.ts";
import { exitCodeOf, type FailOn } from "../findings/exit-code.ts";
import type { Recipe, Reproducible } from "../findings/repro/recipe.ts";
import { readReproFile, removeRepro, writeRepro } from "../findings/repro/repro-file.ts";
import { lostWrite, writesOf } from "../findings/repro/writes.ts";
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

  let result = judged(numberFindings(await readLedger(root), place.secrets.redact(raw)));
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
      if (claimed) await writeReports(claimed.folder, result, publication.pictures);
    } catch (error) {
      result = withoutReports(result, error);
    }
  }
  const keep = config.reports?.keep;
  if (keep !== undefined && result.run) await pruneReports(root, keep);
  return result;
}

async function audit(
  { project: { root }, secrets }: Place,
  result: Result,
  reproducibles: Reproducible[],
): Promise<Result> {
  const { journey, target, replays } = result;
  const replaced: string[] = [];

  // A write that the app has dropped while the bug is still there must not be held against a later fix.
  const isCurrent = (file: string): boolean => !lostWrite(readReproFile(root, file).writes ?? {}, result.steps);

  const keepRepro = async (finding: Finding, entry: LedgerEntry | undefined): Promise<string | undefined> => {
    // A repro that still works stays as it is, so that a nightly run does not churn the repository.
    const stillWorks = replays.some(
      ({ fingerprint, outcome }) => outcome === "reproduced" && entry && fingerprintsOf(entry).includes(fingerprint),
    );
    if (stillWorks && entry?.reproFile && isCurrent(entry.reproFile)) return entry.reproFile;
    const [reproducible] = [finding.fingerprint, ...(finding.formerFingerprints ?? [])].flatMap((fingerprint) =>
      reproducibles.filter((candidate) => candidate.finding.fingerprint === fingerprint),
    );
    if (!reproducible || journey === null) return undefined;
    const file = await writeRepro(
      root,
      { journey, target, writes: writesOf(result.steps, result.coverage.scratch) },
      { ...reproducible, finding, recipe: redactRecipe(reproducible.recipe, secrets) },
    );
    if (entry?.reproFile) replaced.push(entry.reproFile);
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
