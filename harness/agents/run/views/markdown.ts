import { markdownText } from "../../../support/text/escape.ts";

export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [line(headings), line(headings.map(() => "---")), ...rows.map((row) => line(row.map(markdownText)))].join(
    "\n",
  );
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${markdownText(item)}`).join("\n");
}

/** A command as one would type it. */
export function commandText(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

export function document(...blocks: string[]): string {
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
