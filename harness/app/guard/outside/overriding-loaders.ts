/**
 * Most loaders of .env files leave a variable alone when it is set, which is what makes a redirect hold. These do not.
 * In Node and Python a fence holds the redirect against them, and elsewhere nothing can.
 */
import type { ProjectFile } from "./project-files.ts";

const IN_SHELL = [
  /(?:^|[\s;&(])(?:source|\.)\s+["']?[^\s;&]*\.env\b/m,
  /(?:export|env|eval)\s+["']?(?:\$\(|`)[^\n]*\.env\b/,
  /^-?include\s+\S*\.env\b/m,
  /\bdone\s*<\s*\S*\.env\b/,
  /\b(?:foreman|honcho|forego) (?:start|run)\b|\bpipenv run\b|\bdirenv exec\b/,
  /\bdotenvx?\b[^\n;&|]* (?:-o|--overload|--override)\b/,
];
const IN_CODE = [
  /\b(?:load_dotenv|read_env|config|populate)\([^\n]*\b(?:override|overwrite)\s*[=:]\s*true/i,
  /\b(?:Dotenv|godotenv|gotenv)\.(?:overload|overwrite)|dotenv\/over(?:load|write)|Dotenv::Rails\.overwrite/i,
  /\bcreate(?:Unsafe)?Mutable\b|->overload\(|\bdotenv_override\(/,
];
/** These hand over the file's values without going through the environment. */
const BYPASSES = /\bdotenv_values\(|\bgodotenv\.Read\(|\bDotenv\.parse\b/;
/** A loader of the project's own: it opens the file, and then sets a variable whose name it read there. */
const OPENS_FILE = /["'/]\.env(?:\.\w+)*["']/;
const SETS_ANY_VARIABLE =
  /(?:environ|\bENV|process\.env)\[\s*\$?[a-z_][^\]\n]*\]\s*=(?!=)|\$ENV\{\$\w+\}\s*=(?!=)|environ\.update\(|\b(?:Setenv|putenv|put_env|set_var)\(\s*(?!["'][A-Z])/;
const KEEPS_WHAT_IS_SET =
  /\bin (?:os\.environ|process\.env)\b|\bENV\.(?:key|include|has_key)\?|LookupEnv\(|\bexists\b.*ENV|getenv\(\s*\$?[a-z]/i;

function lineOf(text: string, pattern: RegExp): number | undefined {
  const match = pattern.exec(text);
  return match ? text.slice(0, match.index + match[0].length).split("\n").length : undefined;
}

export function overridesInShell(command: string): boolean {
  return IN_SHELL.some((pattern) => pattern.test(command));
}

/** The line at which the file puts a .env file's values over the environment. */
export function overridingLine({ text, isSettings, isFenced, isPinned }: ProjectFile): number | undefined {
  if (isSettings || isFenced || !/env/i.test(text)) return undefined;
  if (isPinned) return lineOf(text, BYPASSES);
  const isOwnLoader = OPENS_FILE.test(text) && !KEEPS_WHAT_IS_SET.test(text);
  const patterns = [...IN_SHELL, ...IN_CODE, BYPASSES, ...(isOwnLoader ? [SETS_ANY_VARIABLE] : [])];
  return patterns.map((pattern) => lineOf(text, pattern)).find((line) => line !== undefined);
}
