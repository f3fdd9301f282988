/** Cuts SQL into words, strings and signs. It takes any text, also one that is cut short or wrong. */

export const TOKEN = new RegExp(
  [
    /--.*/,
    /\/\*[\s\S]*?(?:\*\/|$)/,
    /[eE]'(?:[^'\\]|\\[\s\S]|'')*'?/,
    /'[^']*'?/,
    /"[^"]*"?/,
    /(\$(?:[A-Za-z_]\w*)?\$)[\s\S]*?(?:\1|$)/,
    /\w[\w$]*|\S/,
  ]
    .map((token) => token.source)
    .join("|"),
  "g",
);

export function isComment(token: string): boolean {
  return token.startsWith("--") || token.startsWith("/*");
}

export function tokensOf(text: string): string[] {
  return (text.match(TOKEN) ?? []).filter((token) => !isComment(token));
}
