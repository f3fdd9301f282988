/** Finds a project's Playwright specs by reading them, since `init` runs nothing. */
import { posix } from "node:path";
import type { SourceTree } from "../../project/source-tree.ts";
import { PLAYWRIGHT_CONFIG, SPEC_FILE } from "../../project/spec-test.ts";
import { count } from "../../support/text/words.ts";
import { type Guess, guess } from "./guess.ts";

const TEST_FILE = /[.-](spec|test|e2e)\.[cm]?[jt]sx?$/;
const IMPORTS_PLAYWRIGHT = /["'](@playwright\/test|playwright\/test)["']/;
/** A spec may take its `test` from a file of fixtures. It still asks for them by name. */
const TAKES_FIXTURES = /\btest(\.\w+)*\(.{0,300}?async *\(\s*\{/s;
const OTHER_RUNNER = /["'](vitest|node:test|bun:test|@jest\/globals|@playwright\/experimental-ct-\w+)["']/;

/** The one folder that holds them all. Playwright's own config says which of its files are specs. */
export function specsOf(tree: SourceTree): Guess<string[]> | undefined {
  const config = tree.find(PLAYWRIGHT_CONFIG);
  const home = posix.dirname(config ?? ".");
  const isSpec = (text: string): boolean =>
    !OTHER_RUNNER.test(text) && (IMPORTS_PLAYWRIGHT.test(text) || (config !== undefined && TAKES_FIXTURES.test(text)));
  const files = tree.files.filter(
    (file) => (config ? TEST_FILE : SPEC_FILE).test(file) && isIn(home, file) && isSpec(tree.read(file)),
  );
  const [first] = files;
  if (first === undefined) return undefined;
  let folder = posix.dirname(first);
  while (!files.every((file) => isIn(folder, file))) folder = posix.dirname(folder);
  return guess(config || folder !== "." ? [folder] : files, count(files.length, "Playwright spec file"));
}

function isIn(folder: string, file: string): boolean {
  return folder === "." || file.startsWith(`${folder}/`);
}
