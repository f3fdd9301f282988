/**
 * An app can tell Gauntlet from a person by its trace header, its browser and the variables that it sets. Fresh actors
 * do not hide those, so a fix may not begin to mention them. This reads the diff, and a disguised name gets past it.
 */

const TELL_TALES = ["traceparent", "playwright", "HeadlessChrome", "webdriver", "GAUNTLET_", "OTEL_EXPORTER"];
/** Tests and prose may name them. */
const NOT_THE_APP = [
  "**/test/**",
  "**/tests/**",
  "**/e2e/**",
  "**/*[._]test.*",
  "**/*[._]spec.*",
  "**/test_*",
  "**/*.md",
];

export const NO_TELL_TALES = `Outside tests, no mention of these is added or removed: ${TELL_TALES.join(", ")}.`;

/** It prints the files in which the count of mentions has changed since `base`, and exits 1 if there are any. */
export function tellTalesCommand(base: string): string[] {
  const search = [`-S${TELL_TALES.join("|")}`, "--pickaxe-regex", "--regexp-ignore-case", "--find-renames"];
  const pathspecs = NOT_THE_APP.map((glob) => `:(exclude,glob)${glob}`);
  return ["git", "diff", "--exit-code", "--text", ...search, base, "HEAD", "--", ...pathspecs];
}
