/** Pending edits to the ledger, by the line numbers of its outline. A line that no edit names keeps its bytes. */
import type { Outline, Section, SectionTitle, Span } from "./outline.ts";

const LINE_ENDING = /(?:\r\n|\n|\r)$/;

export class Draft {
  readonly outline: Outline;
  readonly #replaced = new Map<number, string>();
  /** Text that goes in above a line. */
  readonly #inserted = new Map<number, string[]>();
  readonly #paragraphsAt = new Set<number>();

  constructor(outline: Outline) {
    this.outline = outline;
  }

  /** The line as it was read, without its ending. */
  line(index: number): string {
    return (this.outline.lines[index] ?? "").replace(LINE_ENDING, "");
  }

  section(title: SectionTitle): Section {
    const section = this.outline.sections.find((candidate) => candidate.title === title);
    if (!section) throw new Error(`AUDIT.md has no section "${title}".`);
    return section;
  }

  /** The end of a span, less the blank lines that close it. */
  contentEnd(span: Span): number {
    let end = span.end;
    while (end > span.start && this.line(end - 1).trim() === "") end--;
    return end;
  }

  /** New lines, with this file's line ending. */
  text(lines: readonly string[]): string {
    return lines.map((line) => line + this.outline.newline).join("");
  }

  replace(index: number, lines: readonly string[]): void {
    this.#replaced.set(index, this.text(lines));
  }

  insert(index: number, text: string): void {
    const texts = this.#inserted.get(index) ?? [];
    texts.push(text);
    this.#inserted.set(index, texts);
  }

  /** Inserts text with one blank line on each side, counting those that are there. */
  insertParagraph(index: number, text: string): void {
    this.#paragraphsAt.add(index);
    this.insert(index, text);
  }

  /** Takes a span out, and returns it with its edits and without the blank lines that close it. */
  cut(span: Span): string {
    const texts: string[] = [];
    const end = this.contentEnd(span);
    for (let index = span.start; index < span.end; index++) {
      if (index < end) texts.push(this.#current(index));
      this.#replaced.set(index, "");
    }
    return this.#ended(texts.join(""));
  }

  toString(): string {
    const { lines, newline, byteOrderMark } = this.outline;
    const texts: string[] = [];
    for (let index = 0; index <= lines.length; index++) {
      const isParagraph = this.#paragraphsAt.has(index);
      for (const text of this.#inserted.get(index) ?? []) {
        const above = texts.pop();
        if (above !== undefined) texts.push(this.#ended(above));
        if (isParagraph && above?.trim()) texts.push(newline);
        texts.push(text);
      }
      const line = this.#current(index);
      if (isParagraph && line.trim()) texts.push(newline);
      if (line) texts.push(line);
    }
    return byteOrderMark + texts.join("");
  }

  #current(index: number): string {
    return this.#replaced.get(index) ?? this.outline.lines[index] ?? "";
  }

  #ended(text: string): string {
    return text.endsWith("\n") || text.endsWith("\r") ? text : text + this.outline.newline;
  }
}
