/** The variables that the app may see: those that it inherits, and those in the .env files that it is likely to load. */
import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { appVariables } from "../../project/app-variables.ts";
import type { Target } from "../../project/target.ts";

const MODE_VARIABLES = ["NODE_ENV", "APP_ENV", "RAILS_ENV"];
const WORD = String.raw`("[^"]+"|'[^']+'|[^\s;&|)]+)`;
const FOLDER_CHANGE = new RegExp(String.raw`(?:\bcd|--prefix|--cwd|--dir|\s-C)[ =]+${WORD}`, "g");
const NAMED_FILE = new RegExp(
  String.raw`(?:--env-file[\w-]*|dotenv_config_path|dotenvx? (?:run )?-[ef]|\bsource|(?:^|\s)\.)[ =]+${WORD}`,
  "gi",
);
const INLINE_VARIABLE = new RegExp(String.raw`(?:^|\s)(\w+)=${WORD}`, "g");
const FILE_VARIABLE =
  /^[^\S\n]*(?:export +)?([\w.-]+)[ \t]*[=:][ \t]*("[^"\n]*"|'[^'\n]*'|[^\s#]*(?: +\w+=[^\s#]*)*)/gm;
const SCRIPT_CALL = /\b(?:npm|pnpm|yarn|bun)\b([^;&|]*)/g;

export type Environment = Record<string, string | undefined>;

export const COMMAND = "a command";

export interface Variable {
  name: string;
  value: string;
  /** "the environment", "app.env", "a command" or a file's path. */
  source: string;
  /** It comes from a .env file. */
  isInFile?: boolean;
}

export function visibleVariables(target: Target): Variable[] {
  const { app, root } = target;
  const configured = appVariables(app);
  const environment: Environment = { ...process.env, ...configured };
  const inherited = Object.entries(environment).map(([name, value = ""]) => {
    return { name, value, source: name in configured ? "app.env" : "the environment" };
  });

  const scripts = commandsOf(target);
  const given = [...inherited, ...scripts.flatMap((script) => variablesIn(script, INLINE_VARIABLE, COMMAND))];

  const names = [...usualFiles(given, scripts), ...wordsAfter(NAMED_FILE, scripts)];
  const folders = foldersOf(root, scripts);
  const files = new Set(folders.flatMap((folder) => names.map((name) => resolve(folder, name))));
  return [...given, ...[...files].flatMap((file) => variablesInFile(root, file))];
}

export function variablesInFile(root: string, path: string): Variable[] {
  const file = resolve(root, path);
  return variablesIn(textOf(file), FILE_VARIABLE, relative(root, file)).map((variable) => ({
    ...variable,
    isInFile: true,
  }));
}

/** The commands that Gauntlet starts for the target, and the package scripts that they call. */
export function commandsOf({ app, database, providers, root }: Target): string[] {
  const standIns = Object.values(providers ?? {}).map(({ command }) => command);
  const commands = [app.command, database.setup, ...Object.values(app.workers ?? {}), ...standIns].filter(
    (command) => command !== undefined,
  );
  return [...commands, ...foldersOf(root, commands).flatMap((folder) => calledScripts(folder, commands))];
}

/** Such as `test` or `production`. */
export function modesOf(variables: Variable[]): string[] {
  return variables.filter(({ name, value }) => MODE_VARIABLES.includes(name) && value).map(({ value }) => value);
}

function foldersOf(root: string, commands: string[]): string[] {
  return [root, ...wordsAfter(FOLDER_CHANGE, commands).map((folder) => resolve(root, folder))];
}

/** What dotenv, Next.js, Vite, Rails and Laravel load by convention. */
function usualFiles(given: Variable[], scripts: string[]): string[] {
  const modes = modesOf(given);
  const servesBuild = scripts.some((script) => /\b(next (start|build)|vite (preview|build))\b/.test(script));
  const files = ["", ".development", ...modes.map((mode) => `.${mode}`), ...(servesBuild ? [".production"] : [])];
  return files.flatMap((suffix) => [`.env${suffix}`, `.env${suffix}.local`]);
}

/** The package scripts that these commands call, and those that they call in turn. */
function calledScripts(folder: string, commands: string[]): string[] {
  const scripts = packageScripts(folder);
  const reached = new Set(commands);
  for (const command of reached) {
    const words = wordsAfter(SCRIPT_CALL, [command]).flatMap((rest) => rest.split(/\s+/));
    for (const [name, script] of scripts)
      if (words.includes(name.replace(/^(?:pre|post)/, "")) || words.includes(name)) reached.add(script);
  }
  return [...reached].filter((script) => !commands.includes(script));
}

function packageScripts(folder: string): [name: string, script: string][] {
  try {
    const { scripts = {} } = JSON.parse(textOf(resolve(folder, "package.json")));
    return Object.entries(scripts).map(([name, script]) => [name, String(script)]);
  } catch {
    return [];
  }
}

function wordsAfter(pattern: RegExp, commands: string[]): string[] {
  return commands.flatMap((command) => [...command.matchAll(pattern)].map(([, word = ""]) => unquote(word)));
}

function variablesIn(text: string, pattern: RegExp, source: string): Variable[] {
  return [...text.matchAll(pattern)].map(([, name = "", value = ""]) => ({ name, value: unquote(value), source }));
}

function unquote(word: string): string {
  return word.replace(/^(["'`])(.*)\1$/, "$2");
}

/** Empty for what is not a file: `.env` is also a common name for a Python environment. */
function textOf(path: string): string {
  try {
    if (!statSync(path).isFile()) return "";
    // Keys are ASCII, so with the padding gone they show in a file that was saved as UTF-16 too.
    return new TextDecoder().decode(readFileSync(path)).replaceAll("\0", "").replaceAll("\ufffd", "");
  } catch {
    // The app runs as the same user, and could not read it either.
    return "";
  }
}
