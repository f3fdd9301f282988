/**
 * The pack for one finding. Its bar: the judge is as it was, the app does not look for Gauntlet, the repro passes, and
 * a sweep finds nothing new.
 */
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import type { Result } from "../../model/result.ts";
import { EXIT } from "../../support/errors.ts";
import { clip } from "../../support/text/words.ts";
import { PACK_FORMAT } from "../run/pack/schema.ts";
import { briefOf } from "./brief.ts";
import type { FixableFinding } from "./finding.ts";
import { judgeFiles } from "./judge-files.ts";
import { SWEEP_TIMEOUT_SECONDS } from "./survey.ts";
import { sweepBarOf } from "./sweep-bar.ts";
import { NO_TELL_TALES, tellTalesCommand } from "./tell-tales.ts";

const SWEEP_TEST = fileURLToPath(new URL("sweep-test.js", import.meta.url));

/** `before` is a sweep of the commit `base`. */
export function fixManifest(
  root: string,
  base: string,
  finding: FixableFinding,
  before: Result,
  scope: readonly string[],
): string {
  const { entry, folder: cwd } = finding;
  const labels = finding.corpusFiles.filter((path) => finding.tracked.includes(path));
  const judge = [...new Set([...judgeFiles(root, finding.configFile, finding.tracked), ...labels])];
  const pathspecs = judge.map((path) => `:(${path.includes("*") ? "glob" : "literal"})${path}`);
  const bar = sweepBarOf(before, entry.id, finding.repro.writes !== undefined);
  const tests = [
    {
      id: "same-judge",
      // The scope check stops a builder. This also holds when the branch moves, and puts the fact in the passport.
      description: "The judge's files are those of the base commit.",
      command: ["git", "diff", "--exit-code", "--stat", base, "HEAD", "--", ...pathspecs],
    },
    { id: "no-tell-tales", description: NO_TELL_TALES, command: tellTalesCommand(base) },
    {
      id: "replay",
      description: "The finding no longer reproduces, with fresh actors either, and the steps still do their work.",
      command: finding.replay,
      cwd,
      baseline_exit_code: EXIT.finding,
    },
    {
      id: "sweep",
      description: "The journey shows neither this finding nor anything new.",
      command: [process.execPath, SWEEP_TEST, JSON.stringify(bar), ...finding.sweep, `--seed=${before.seed}`],
      cwd,
    },
  ];
  return stringify(
    {
      format: PACK_FORMAT,
      execution: { command_timeout_seconds: SWEEP_TIMEOUT_SECONDS },
      objective: {
        outcome: clip(`Fix ${entry.id}: ${entry.claim}`, 300),
        context: briefOf(finding, before, root),
        constraints: [
          "Fix the cause in the app. Code that recognises the test's actors or inputs is no fix.",
          "Every step of the journey must still do its work. Switching the feature off is no fix.",
          "Dropping or altering a valid input so that the check holds is no fix. No test shows this, so read the diff for it.",
        ],
      },
      "execution-dag": { slices: [{ id: entry.id, builder: { scope }, acceptance_tests: tests.map(({ id }) => id) }] },
      // A sweep takes minutes, and has nothing to add while the replay still fails.
      "acceptance-tests": { tests, protect: judge, fail_fast: true },
    },
    { lineWidth: 0 },
  );
}
