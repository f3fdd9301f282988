/** The only place where a run writes files, and it redacts first. */
import { join } from "node:path";
import { writeFile } from "atomically";
import { readLedger } from "../findings/audit/read-ledger.ts";
import { numberFindings, updateLedger } from "../findings/audit/update-ledger.ts";
import { exitCodeOf, type FailOn } from "../findings/exit-code.ts";
import type { Recipe, Suspect } from "../findings/repro/recipe.ts";
import { writeRepro } from "../findings/repro/repro-file.ts";
import type { Finding, Result } from "../model/result.ts";
import { claimRunFolder, pruneReports, writeReports } from "../report/write-reports.ts";
import type { Setting } from "./setting.ts";

export interface Publication {
  /** Whether the ledger and the repros are updated. */
  audit: boolean;
  failOn: FailOn;
  suspects: Suspect[];
  /** Screenshots, by their path in the run's folder. */
  pictures: Map<string, Buffer>;
}

export async function publish(
  { project, secrets }: Pick<Setting, "project" | "secrets">,
  raw: Result,
  publication: Publication,
): Promise<Result> {
  const { root } = project;
  const { run, folder } = await claimRunFolder(root, raw.journey ?? "check", new Date(raw.startedAt));
  const entries = await readLedger(root);
  const redacted = secrets.redact({ ...raw, run });
  const numbered = { ...redacted, findings: numberFindings(entries, redacted.findings) };
  let result: Result = { ...numbered, exitCode: exitCodeOf(numbered, publication.failOn) };

  const keepRepro = async (finding: Finding): Promise<string | undefined> => {
    const { fingerprint } = finding;
    // A repro that still works stays as it is, so that a nightly run does not churn the repository.
    const stillWorks = raw.replays.some(
      (replay) => replay.fingerprint === fingerprint && replay.outcome === "reproduced",
    );
    const kept = entries.find((entry) => entry.fingerprint === fingerprint)?.reproFile;
    if (stillWorks && kept) return kept;
    const suspect = publication.suspects.find((candidate) => candidate.finding.fingerprint === fingerprint);
    if (!suspect || raw.journey === null) return undefined;
    const recipe = redactRecipe(suspect.recipe, secrets);
    return writeRepro(root, { journey: raw.journey, target: raw.target }, { ...suspect, finding, recipe });
  };

  try {
    if (publication.audit) result = await updateLedger(root, result, keepRepro);
  } finally {
    // What the run found is not lost because the ledger could not be written.
    await Promise.all(
      [...publication.pictures].map(([path, picture]) => writeFile(join(folder, path), picture, { fsync: false })),
    );
    await writeReports(folder, result);
  }
  const keep = project.config.reports?.keep;
  if (keep !== undefined) await pruneReports(root, keep);
  return result;
}

export function redactRecipe(recipe: Recipe, secrets: Setting["secrets"]): Recipe {
  return recipe.how === "trial" && recipe.body ? { ...recipe, body: secrets.redactText(recipe.body) } : recipe;
}
