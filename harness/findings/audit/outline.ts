/**
 * The ledger is a Markdown file that Gauntlet shares with people and other tools. It is never rendered from a model:
 * it stays a list of lines, and this outline says which lines are headings, sections and code.
 */
import { stripVTControlCharacters } from "node:util";
import MarkdownIt from "markdown-it";
import { UsageError } from "../../support/errors.ts";
import { LEDGER_FILE } from "./ledger-file.ts";

const SECTION_TITLES = ["Health board", "Open findings", "Closed findings", "Dismissed findings", "Run log"] as const;
export type SectionTitle = (typeof SECTION_TITLES)[number];

/** Lines from `start` up to, and not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

export interface Heading extends Span {
  level: number;
  text: string;
}

export interface Section extends Span {
  title: SectionTitle;
  heading: Heading;
}

export interface Outline {
  byteOrderMark: string;
  /** Each with its own line ending. */
  lines: string[];
  /** The ending that new lines get. */
  newline: string;
  headings: Heading[];
  sections: Section[];
  /** Lines inside code blocks, which mean nothing to the ledger. */
  code: Set<number>;
}

const FINDING_ID = /^[^\p{L}\p{N}]{0,12}(?:\d{1,4}[.)] [*_[]{0,3})?(F-\d{1,9})(?![\p{L}\p{N}])/u;
const blockParser = new MarkdownIt({ html: true }).disable(["inline", "table"]);

/** The id that a heading or a line begins with, whatever bullet, emphasis or emoji comes first. */
export function leadingId(text: string): string | undefined {
  return FINDING_ID.exec(
    stripVTControlCharacters(text)
      .normalize("NFKC")
      .replace(/\p{Pd}/gu, "-"),
  )?.[1];
}

export function outlineOf(text: string): Outline {
  const byteOrderMark = text.startsWith("\ufeff") ? "\ufeff" : "";
  const body = text.slice(byteOrderMark.length);
  const newline = /\r\n|\n|\r/.exec(body)?.[0] ?? "\n";
  const lines: string[] = body.match(/[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+/g) ?? [];
  const { headings, code } = parseBlocks(body);
  refuseMergeConflict(lines, code);
  return { byteOrderMark, lines, newline, headings, sections: sectionsOf(headings, lines.length), code };
}

function parseBlocks(body: string): Pick<Outline, "headings" | "code"> {
  // If this last heading goes missing, a block was left open, and it would swallow whatever Gauntlet adds.
  const tokens = blockParser.parse(`${body}\n\n# end\n`, {});
  const last = tokens.at(-1);
  if (last?.type !== "heading_close") {
    throw new UsageError({
      seen: `${LEDGER_FILE}:${(last?.map?.[0] ?? 0) + 1} opens a code fence or an HTML block that is never closed.`,
      why: "It hides every finding below it.",
      fix: "Close it.",
    });
  }
  const headings: Heading[] = [];
  const code = new Set<number>();
  for (const [index, token] of tokens.entries()) {
    const [start, end] = token.map ?? [0, 0];
    if (token.type === "heading_open" && token.level === 0) {
      headings.push({ start, end, level: Number(token.tag.slice(1)), text: tokens[index + 1]?.content ?? "" });
    }
    if (token.type === "fence") for (let line = start; line < end; line++) code.add(line);
  }
  return { headings: headings.slice(0, -1), code };
}

function refuseMergeConflict(lines: string[], code: Set<number>): void {
  const conflict = lines.findIndex((line, index) => line.startsWith("<<<<<<< ") && !code.has(index));
  if (conflict === -1) return;
  throw new UsageError({
    seen: `${LEDGER_FILE}:${conflict + 1} holds an unresolved merge conflict.`,
    fix: "Keep the findings of both sides, and delete the conflict markers. Fingerprints tell equal ids apart.",
  });
}

/** "2. Open Findings (3)" is the section "Open findings". */
function sectionTitleOf(heading: Heading): SectionTitle | undefined {
  const words = heading.text.toLowerCase().match(/\p{L}+/gu) ?? [];
  return SECTION_TITLES.find((title) => title.toLowerCase() === words.join(" "));
}

function sectionsOf(headings: Heading[], lineCount: number): Section[] {
  const sections: Section[] = [];
  let current: Section | undefined;
  for (const heading of headings) {
    if (leadingId(heading.text)) continue;
    const title = sectionTitleOf(heading);
    if (current && (title || heading.level <= current.heading.level)) {
      current.end = heading.start;
      current = undefined;
    }
    if (title) {
      current = { title, heading, start: heading.end, end: lineCount };
      sections.push(current);
    }
  }
  return sections;
}
