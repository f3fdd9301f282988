/** Models drift: they add headings, and promise tools that the target lacks. This takes both out of the prompt. */
import type { Brief } from "../brief/brief.ts";
import { CLAUDE_CODE } from "../brief/targets.ts";
import type { Passage } from "./sections.ts";

const CLAUDE_CODE_COMMANDS = /(?<![\w/.])\/loop\b|\bultracode\b/i;
const SUB_AGENTS = /\bsub[- ]?agent(s?)\b/i;
const PROGRESS_PAGE = /\bprogress(?: page|\.html)/i;
const FENCE_OR_TITLE = /^(?:```\w*|---+|#{1,6} .{0,40}|\*\*[^*.]{1,30}\*\*:?)$/;

export function sentencesOf(text: string): string[] {
  return text.split(/(?<=[.!?])(?=\s)/);
}

/** A word that the user wrote is the subject of the work, not drift. */
function isUsersWord(pattern: RegExp, { goal, references }: Brief): boolean {
  return pattern.test(`${goal}\n${references ?? ""}`);
}

function missingTools(brief: Brief): RegExp[] {
  if (brief.target === CLAUDE_CODE) return [];
  const missing = [CLAUDE_CODE_COMMANDS, ...(brief.target.kind === "chat" ? [SUB_AGENTS, PROGRESS_PAGE] : [])];
  return missing.filter((pattern) => !isUsersWord(pattern, brief));
}

/** The right closer is added later, so the model's own attempt goes, for every target. */
function isCloser(sentence: string): boolean {
  return /^\s*use\b/i.test(sentence) && CLAUDE_CODE_COMMANDS.test(sentence);
}

function fitParagraph(paragraph: string, brief: Brief): string {
  const missing = missingTools(brief);
  const prose = paragraph
    .split("\n")
    .filter((line) => !FENCE_OR_TITLE.test(line.trim()))
    .map((line) => line.replace(/^\s*#{1,6} /, ""))
    .join("\n");
  const kept = sentencesOf(prose)
    .filter((sentence) => !isCloser(sentence) && !missing.some((tool) => tool.test(sentence)))
    .join("")
    .trim();
  const sessionsInstead = brief.target.kind === "session" && !isUsersWord(SUB_AGENTS, brief);
  return sessionsInstead ? kept.replace(new RegExp(SUB_AGENTS, "gi"), "fresh session$1") : kept;
}

export async function* fitToTarget(passages: AsyncIterable<Passage>, brief: Brief): AsyncGenerator<Passage> {
  for await (const passage of passages) {
    const text = passage.section === "prompt" ? fitParagraph(passage.text, brief) : passage.text;
    if (text) yield { ...passage, text };
  }
}
