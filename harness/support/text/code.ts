/** Users' text stays text in the source files that Gauntlet writes for them. */

/** A string literal, in whichever quotes need no escapes. */
export function literal(text: string): string {
  const json = JSON.stringify(text);
  const hasOnlyQuotesEscaped = json === `"${text.replaceAll('"', '\\"')}"`;
  return text.includes('"') && !text.includes("'") && hasOnlyQuotesEscaped ? `'${text}'` : json;
}

export function comment(text: string): string {
  return `// ${text.replace(/\s+/g, " ")}`;
}

export function indent(lines: string[], levels = 1): string[] {
  return lines.map((line) => (line === "" ? line : `${"  ".repeat(levels)}${line}`));
}
