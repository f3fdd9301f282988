/** A simple query may hold several statements, and the server answers each with a tag of its own. */
import { isComment, TOKEN } from "./tokens.ts";

export function splitStatements(text: string): string[] {
  if (!/;\s*\S/.test(text) || /\bbegin\s+atomic\b/i.test(text)) return [text];
  const statements: string[] = [];
  let start = 0;
  let depth = 0;
  let hasCode = false;
  for (const { index, 0: token } of text.matchAll(TOKEN)) {
    if (token === ";" && depth === 0) {
      if (hasCode) statements.push(text.slice(start, index).trim());
      start = index + 1;
      hasCode = false;
    } else if (!isComment(token)) {
      hasCode = true;
      if (token === "(") depth++;
      if (token === ")") depth--;
    }
  }
  if (hasCode) statements.push(text.slice(start).trim());
  return statements.length > 1 ? statements : [text];
}
