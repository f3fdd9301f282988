/**
 * Models drift: they add headings, and promise tools that the target lacks. A missing tool is reworded, so the rest of
 * its sentence stays, and the notes say so. Only markup and the model's own closer are left out.
 */
import type { Brief } from "../brief/brief.ts";
import { CLAUDE_CODE, type TargetKind } from "../brief/targets.ts";
import { END_OF_THOUGHT, type Passage, passagesOf } from "./sections.ts";

type Rewording = [tool: RegExp, instead: string];

const SUB_AGENTS = /\bsub[- ]?agent(s?)\b/gi;
const COMMANDS: Rewording[] = [
  [/(?<![\w/.])\/loop\b/gi, "repeated rounds"],
  [/\bultracode\b/gi, "your highest effort"],
];
const MISSING_TOOLS: Record<TargetKind, Rewording[]> = {
  agent: COMMANDS,
  session: [...COMMANDS, [SUB_AGENTS, "fresh session$1"]],
  chat: [...COMMANDS, [SUB_AGENTS, "separate round$1"], [/\bprogress(?: page|\.html)/gi, "progress summary"]],
};

const FENCE_OR_RULE = /^(?:```\w*|---+)$/;
const TITLE_OF_A_PART = /^(?:#{1,6} |\*\*)(?:\d\. )?(?:the )?(?:task|(?:build )?method|(?:quality )?bar|prompt)[*:]*$/i;
/** A sentence that only lists tools. The right closer is added later, for every target. */
const CLOSER = /^use (?:(?:sub[- ]?agents|\/loop|ultracode|and)[ ,.]*)+$/i;

/** Each keeps the white space before it, so joining them gives the text back. */
export function sentencesOf(text: string): string[] {
  return text.split(/(?<=[.!?])(?=\s)|(?=\n)/);
}

function withoutMarkup(paragraph: string): string {
  const prose = paragraph
    .split("\n")
    .filter((line) => !FENCE_OR_RULE.test(line.trim()) && !TITLE_OF_A_PART.test(line.trim()))
    .map((line) => line.replace(/^\s*#{1,6} /, ""))
    .join("\n");
  return sentencesOf(prose)
    .filter((sentence) => !CLOSER.test(sentence.trim()))
    .join("")
    .trim();
}

function reworded(text: string, { target, goal, references }: Brief): string {
  if (target === CLAUDE_CODE) return text;
  // A word that the user wrote is the subject of the work, not drift.
  const missing = MISSING_TOOLS[target.kind].filter(([tool]) => !`${goal}\n${references ?? ""}`.match(tool));
  return missing.reduce((result, [tool, instead]) => result.replace(tool, instead), text);
}

/** The notes are held until the end, where what was done to the reply joins them. */
export async function* fitToTarget(passages: AsyncIterable<Passage>, brief: Brief): AsyncGenerator<Passage> {
  let notes: string[] = [];
  let hasPrompt = false;
  let wasReworded = false;
  for await (const passage of passages) {
    if (passage.section === "prompt") {
      const prose = withoutMarkup(passage.text);
      const text = reworded(prose, brief);
      wasReworded ||= text !== prose;
      hasPrompt ||= text !== "";
      if (text) yield { ...passage, text };
    } else if (passage.section === "notes") notes.push(passage.text);
    else {
      if (passage.section === null) notes.push(`The model also wrote, outside any section: ${passage.text}`);
      if (passage.text === END_OF_THOUGHT) notes = [];
      yield passage;
    }
  }
  if (wasReworded) notes.push(`The model named tools that ${brief.target.name} lacks, so those words were replaced.`);
  if (hasPrompt) yield* passagesOf("notes", notes);
}
