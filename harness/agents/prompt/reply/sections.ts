/** A reply is a run of paragraphs under four headings. It is read as it arrives, a paragraph at a time. */

const SECTIONS = ["bar", "why", "prompt", "notes"] as const;
export type Section = (typeof SECTIONS)[number];

export interface Passage {
  /** Null for text under no heading. */
  section: Section | null;
  text: string;
}

interface Heading {
  section: Section;
  /** Text that shared the heading's line. */
  rest: string;
  /** Its opening marks, and whether it is in capitals. */
  style: string;
}

export const END_OF_THOUGHT = "</think>";
const MARKER = /^### (?:BAR|WHY|PROMPT|NOTES)$/gm;
const LONGEST_HEADING = 40;
const HEADING_ALONE = /^[#*\s]*(?:\d\. )?(?:the )?(bar|why|prompt|notes)(?: th(?:is|e) bar)?[*:\s]*$/i;
const HEADING_WITH_TEXT = /^[#* ]{0,8}(BAR|WHY|PROMPT|NOTES)\*{0,2}:\*{0,2}(.+)$/;

function headingOf(line: string): Heading | undefined {
  const text = line.trim();
  const match = (text.length <= LONGEST_HEADING && HEADING_ALONE.exec(text)) || HEADING_WITH_TEXT.exec(text);
  const section = SECTIONS.find((name) => name === match?.[1]?.toLowerCase());
  const style = `${/^[#*]*/.exec(text)?.[0]} ${match?.[1] === section?.toUpperCase()}`;
  return section && { section, rest: match?.[2] ?? "", style };
}

export function passagesOf(section: Section, paragraphs: string[]): Passage[] {
  return paragraphs.map((text) => ({ section, text }));
}

/** How a passage extends the raw reply, given the one before it. Only here is a line escaped, if it equals a marker. */
export function rawTextOf({ section, text }: Passage, previous: Passage | undefined): string {
  const gap = previous ? "\n\n" : "";
  const heading = section && section !== previous?.section ? `### ${section.toUpperCase()}\n` : "";
  return gap + heading + text.replace(MARKER, "\\$&");
}

async function* linesOf(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  let unfinished = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  yield unfinished;
}

export async function* readPassages(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Passage> {
  const opened = new Set<Section>();
  let section: Section | null = null;
  let style = "";
  let lines: string[] = [];
  /** What follows a notes heading that ended the prompt. A second such heading shows that it was still the prompt. */
  let doubtful: string[] | undefined;
  function* endParagraph(): Generator<Passage> {
    const text = lines.join("\n").trim();
    lines = [];
    if (text && doubtful) doubtful.push(text);
    else if (text) yield { section, text };
  }
  function* endSection(): Generator<Passage> {
    yield* endParagraph();
    yield* passagesOf("notes", doubtful ?? []);
    doubtful = undefined;
  }

  for await (const line of linesOf(chunks)) {
    const heading = headingOf(line);
    // A prompt may have a line "Notes" or "The bar" of its own. Only a new heading in the style of the prompt's ends it.
    if (heading && !opened.has(heading.section) && (section !== "prompt" || heading.style === style)) {
      yield* endSection();
      if (section === "prompt" && heading.section === "notes") doubtful = [];
      section = heading.section;
      style = heading.style;
      opened.add(section);
      lines.push(heading.rest);
    } else if (doubtful && heading?.section === "notes" && heading.style === style) {
      yield* endParagraph();
      yield* passagesOf("prompt", ["Notes", ...doubtful.splice(0)]);
      lines.push(heading.rest);
    } else if (line.trim() === END_OF_THOUGHT) {
      // Some chat templates open the thought themselves. All before this line was a rehearsal.
      yield* endSection();
      section = null;
      opened.clear();
      yield { section, text: line.trim() };
    } else if (line.trim() === "") yield* endParagraph();
    else lines.push(line.trimEnd());
  }
  yield* endSection();
}
