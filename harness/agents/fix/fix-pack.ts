/** The pack for one finding. Its bar: the judge is as it was, the repro passes, and a sweep finds nothing new. */
import { stringify } from "yaml";
import { EXIT } from "../../support/errors.ts";
import { clip } from "../../support/text/words.ts";
import { PACK_FORMAT } from "../run/pack/schema.ts";
import type { FixableFinding } from "./finding.ts";
import { judgeFiles } from "./judge-files.ts";

export const SWEEP_TEST = "sweep";
const SWEEP_TIMEOUT_SECONDS = 3600;

export function fixManifest(root: string, base: string, finding: FixableFinding, scope: readonly string[]): string {
  const { entry, folder: cwd } = finding;
  const labels = finding.corpusFiles.filter((path) => finding.tracked.includes(path));
  const judge = [...new Set([...judgeFiles(root, finding.configFile, finding.tracked), ...labels])];
  const pathspecs = judge.map((path) => `:(${path.includes("*") ? "glob" : "literal"})${path}`);
  const tests = [
    {
      id: "same-judge",
      // The scope check stops a builder. This also holds when the branch moves, and puts the fact in the passport.
      description: "The judge's files are those of the base commit.",
      command: ["git", "diff", "--exit-code", "--stat", base, "HEAD", "--", ...pathspecs],
    },
    {
      id: "replay",
      description: "The finding no longer reproduces.",
      command: finding.replay,
      cwd,
      baseline_exit_code: EXIT.finding,
    },
    { id: SWEEP_TEST, description: "The journey shows nothing new.", command: [...finding.sweep, "--no-audit"], cwd },
  ];
  const facts = {
    Where: entry.where,
    Claim: entry.claim,
    Reality: entry.reality,
    Blast: entry.blast,
    Repro: finding.reproFile,
  };
  return stringify(
    {
      format: PACK_FORMAT,
      execution: { command_timeout_seconds: SWEEP_TIMEOUT_SECONDS },
      objective: {
        outcome: clip(`Fix ${entry.id}: ${entry.claim}`, 300),
        context: Object.entries(facts)
          .map(([name, text]) => `${name}: ${text}`)
          .join("\n"),
        constraints: ["Fix the cause in the app. Code that recognises the test's actors or inputs is no fix."],
      },
      "execution-dag": { slices: [{ id: entry.id, builder: { scope }, acceptance_tests: tests.map(({ id }) => id) }] },
      // A sweep takes minutes, and has nothing to add while the replay still fails.
      "acceptance-tests": { tests, protect: judge, fail_fast: true },
    },
    { lineWidth: 0 },
  );
}
