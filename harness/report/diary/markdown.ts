/** The diary as user.md. It links to nothing, because it outlives the rest of its folder. */

import { sayDriver, sayRun, sayTime } from "../../findings/wording.ts";
import type { Result } from "../../model/result.ts";
import { markdownText } from "../../support/text/escape.ts";
import { type DiaryEntry, diaryOf } from "./diary.ts";

export function diaryMarkdownOf(result: Result): string {
  const entries = diaryOf(result);
  const actor = result.actor ? `The actor is ${result.actor.name}. ` : "";
  const paragraphs = [
    `# Diary: ${markdownText(sayRun(result))}`,
    `This run was **${sayDriver(result)}**. ${markdownText(`${actor}Seed ${result.seed}, ${sayTime(result.startedAt)}.`)}`,
    "“Seen” is what was on the screen. “Probably means” is inferred from what the server did.",
    ...silentFailures(entries),
    ...entries.flatMap(entryParagraphs),
    ...(entries.length === 0 ? ["The journey played no step."] : []),
  ];
  return `${paragraphs.join("\n\n")}\n`;
}

function silentFailures(entries: readonly DiaryEntry[]): string[] {
  const steps = entries.flatMap(({ step, isSilentFailure }, index) =>
    isSilentFailure ? [`Step ${index + 1}: ${step.title}`] : [],
  );
  if (steps.length === 0) return [];
  return ["**Something failed on the server while the page showed no error** at these steps:", list(steps)];
}

function entryParagraphs({ step, seen, probablyMeans }: DiaryEntry, index: number): string[] {
  return [
    `## ${index + 1}. ${markdownText(step.title)}`,
    ...(step.by === "world" ? ["Done by a clock, a job or another service, and not by the actor."] : []),
    "**Seen**",
    list(seen),
    "**Probably means**",
    list(probablyMeans),
  ];
}

function list(items: readonly string[]): string {
  return items.map((item) => `- ${markdownText(item)}`).join("\n");
}
