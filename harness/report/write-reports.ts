/** Writes every view of a result into its run's folder. */
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import type { Result } from "../model/result.ts";
import { messageOf } from "../support/errors.ts";
import { oneLine } from "../support/text/escape.ts";
import { diaryMarkdownOf } from "./diary/markdown.ts";
import { reportPageOf } from "./html/report-page.tsx";
import { junitOf } from "./junit.ts";
import { DIARY_FILE, PAGE_FILE, RESULT_FILE } from "./run-folders.ts";
import { stepSummaryOf } from "./step-summary.ts";

export { claimRunFolder, pruneReports } from "./run-folders.ts";

/** `pictures` are the steps' screenshots, by their path in `folder`. */
export async function writeReports(
  folder: string,
  result: Result,
  pictures: ReadonlyMap<string, Buffer> = new Map(),
): Promise<void> {
  const { writeFile } = await import("atomically");
  await writeFile(join(folder, RESULT_FILE), `${JSON.stringify(result, null, 2)}\n`);
  await Promise.all([...pictures].map(([path, picture]) => writeFile(join(folder, path), picture, { fsync: false })));
  if (result.journey !== null) await writeFile(join(folder, DIARY_FILE), diaryMarkdownOf(result));
  await writeFile(join(folder, "junit.xml"), junitOf(result));
  await writeFile(join(folder, PAGE_FILE), await reportPageOf(folder, result));

  const stepSummary = process.env.GITHUB_STEP_SUMMARY;
  if (!stepSummary) return;
  // The file is the CI runner's. Trouble with it must not turn the run's verdict into a crash.
  await appendFile(stepSummary, stepSummaryOf(result)).catch((error: unknown) => {
    console.error(`gauntlet: the step summary was not written: ${oneLine(messageOf(error))}`);
  });
}
