/**
 * Models drift: they add headings, and promise tools that the target lacks. A missing tool is reworded, so the rest of
 * its sentence stays, and the notes say so. Only markup and the model's own closer are left out.
 */
import type { Brief } from "../brief/brief.ts";
import { CLAUDE_CODE, type TargetKind } from "../brief/targets.ts";
import { END_OF_THOUGHT, type Passage, passagesOf } from "./sections.ts";

interface Tool {
  mention: RegExp;
  instead: string;
  /** A phrase in which other words read better. */
  phrase?: [RegExp, string];
}

const subAgents = (instead: string): Tool => ({
  mention: /\bsub[- ]?agent(s?)\b/gi,
  instead,
  phrase: [/\b(builder|critic|judge|reviewer) sub[- ]?agent(s?)\b/gi, "$1$2"],
});
const COMMANDS: Tool[] = [
  {
    mention: /(?<![\w/.])\/loop\b/gi,
    instead: "repeated rounds",
    phrase: [/(,|\band|\bthen) \/loop(?= (?:until|on)\b)/gi, "$1 iterate"],
  },
  { mention: /\bultracode\b/gi, instead: "your highest effort" },
];
const MISSING_TOOLS: Record<TargetKind, Tool[]> = {
  agent: COMMANDS,
  session: [...COMMANDS, subAgents("fresh session$1")],
  chat: [
    ...COMMANDS,
    subAgents("separate round$1"),
    { mention: /\bprogress(?: page|\.html)/gi, instead: "progress summary" },
  ],
};

const FENCE_OR_RULE = /^(?:```\w*|---+)$/;
const TITLE_OF_A_PART = /^(?:#{1,6} |\*\*)(?:\d\. )?(?:the )?(?:task|(?:build )?method|(?:quality )?bar|prompt)[*:]*$/i;
/** A sentence that only lists tools. The right closer is added later, for every target. */
const CLOSER = /^use (?:(?:sub[- ]?agents|\/loop|ultracode|and)[ ,.]*)+$/i;

/** Each keeps the white space before it, so joining them gives the text back. */
export function sentencesOf(text: string): string[] {
  return text.split(/(?<=[.!?])(?<!\b(?:[a-z]\.[a-z]|vs|approx|incl|mrs?|dr)\.)(?=\s)|(?=\n)/i);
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
  const missing = MISSING_TOOLS[target.kind].filter(({ mention }) => !`${goal}\n${references ?? ""}`.match(mention));
  return missing.reduce(
    (result, { mention, instead, phrase }) => (phrase ? result.replace(...phrase) : result).replace(mention, instead),
    text,
  );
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
