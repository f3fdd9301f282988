/** The files that the target's commands may read or run, as far as names and mentions tell. */
import { basename, extname } from "node:path";
import type { SourceTree } from "../../../project/source-tree.ts";
import { escapeRegExp } from "../../../support/text/escape.ts";

const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
const CODE = /\.(?:py|rb|rake|go|php|java|kts?|scala|clj|exs?|rs|cs|pl|pm|lua|cr|swift|dart)$/;
const SCRIPT = /\.(?:sh|bash|mk)$|(?:^|\/)[\w-]+$/;
const SETTINGS = /\.(?:json[c5]?|ya?ml|toml|ini|cfg|conf|config|properties|xml|prisma|edn|hcl)$/;
const NEVER_RUN =
  /(?:^|\/)(?:tests?|spec|e2e|__tests__|docs?|examples?|journeys|stations|repros|deploy\w*|k8s|helm|charts)\/|(?:^|[/._-])(?:test|spec|example|sample|template|dist|compose|lock|gauntlet|playwright|package)[._-]/i;
const RUN_BY_HAND = /(?:^|\/)(?:scripts?|bin|tools|contrib)\//;
const OTHER_MODE = /(?:^|[/._-])(prod|production|staging|test|ci|docker)[/._-]/i;
/** Tools open these without being told to. */
const USUAL_SETTINGS =
  /(?:^|\/)(?:config|conf|settings)\/|(?:^|\/)(?:application|appsettings|config|settings|database|db|dbconfig|ormconfig|alembic|flyway|liquibase|sqitch|atlas|diesel|persistence|hibernate)\b[^/]*$|\.prisma$/i;
const COMPOSE_FILE = /^(?:docker-)?compose\.ya?ml$/;
const ENV_FILE = /\.env$|(?:^|\/)\.env\.[\w.-]+$/;
const COMMENT = /^[ \t]*(?:#|\/\/|;|--\s|\/?\*|<!--).*$/gm;
/** These run JavaScript without the fence that NODE_OPTIONS loads. */
const UNFENCED = /\b(?:bun|bunx|deno)\b|\bNODE_OPTIONS=(?!["']?\$)|\benv -i\b|\bunset\b.*NODE_OPTIONS/;
/** And these run Python without the one on PYTHONPATH. */
const UNFENCED_PYTHON =
  /\bPYTHONPATH=(?!["']?\$\{?PYTHONPATH)|\bpython[\d.]* -\w*[EIS]\b|\benv -i\b|\bunset\b.*PYTHONPATH/;

export interface ProjectFile {
  path: string;
  /** With its comment lines emptied. */
  text: string;
  isSettings: boolean;
  /** Only Node reads it, so the fence will see any connection that comes of it. */
  isFenced: boolean;
  /** A fence keeps it from assigning to a redirected variable. */
  isPinned?: boolean;
}

function mentions(text: string, word: string): boolean {
  return text.includes(word) && new RegExp(`(?<![\\w-])${escapeRegExp(word)}(?![\\w-])`).test(text);
}

function isCurrent(path: string, modes: string[]): boolean {
  const mode = OTHER_MODE.exec(path)?.[1]?.toLowerCase();
  return !NEVER_RUN.test(path) && (!mode || modes.some((current) => current.startsWith(mode)));
}

/** Code may load a .env file from anywhere: a workspace's folder, or the top of the repository. */
export function envFiles(tree: SourceTree, modes: string[]): string[] {
  const own = tree.files.filter((path) => ENV_FILE.test(path) && isCurrent(`${path}.`, modes));
  const above = ["../", "../../", "../../../"].flatMap((up) => [`${up}.env`, `${up}.env.local`]);
  return [...own, ...above.filter((path) => tree.has(path))];
}

export function projectFiles(tree: SourceTree, commands: string[], modes: string[]): ProjectFile[] {
  const read = (path: string): string => tree.read(path).replace(COMMENT, "");
  const script = commands.join("\n");
  const called = new Set<string>();
  const callers = [script];
  const runnable = tree.files.filter((path) => SCRIPT.test(path) || CODE.test(path) || JAVASCRIPT.test(path));
  for (const caller of callers) {
    for (const path of runnable) {
      const isMakefile = /^(?:makefile|justfile)$/i.test(path) && /\b(?:make|just)\b/.test(caller);
      if (called.has(path) || !(isMakefile || mentions(caller, SCRIPT.test(path) ? path : basename(path)))) continue;
      called.add(path);
      if (SCRIPT.test(path)) callers.push(read(path));
    }
  }

  const hasFence = !callers.some((caller) => UNFENCED.test(caller));
  const hasPythonFence = !callers.some((caller) => UNFENCED_PYTHON.test(caller));
  const code = runnable
    .filter((path) => called.has(path) || (!SCRIPT.test(path) && !RUN_BY_HAND.test(path) && isCurrent(path, modes)))
    .map((path) => ({
      path,
      text: read(path),
      isSettings: false,
      isFenced: hasFence && JAVASCRIPT.test(path),
      isPinned: hasPythonFence && path.endsWith(".py"),
    }));
  const unfenced = [script, ...code.filter(({ isFenced }) => !isFenced).map(({ text }) => text)].join("\n");
  const hasJavaScript = code.some(({ isFenced }) => isFenced);

  const settings = tree.files
    .filter((path) => SETTINGS.test(path) && !basename(path).startsWith(".env"))
    .flatMap((path): ProjectFile[] => {
      const isComposed = COMPOSE_FILE.test(path) && /\bcompose (?:up|run|exec)\b/.test(script);
      const isNamed =
        isComposed ||
        mentions(script, basename(path)) ||
        (isCurrent(path, modes) && mentions(unfenced, basename(path)));
      if (!isNamed && !(isCurrent(path, modes) && USUAL_SETTINGS.test(path))) return [];
      const isFenced = !isNamed && hasJavaScript && extname(path).startsWith(".json") && !/appsettings/i.test(path);
      return [{ path, text: read(path), isSettings: true, isFenced }];
    });
  return [...code, ...settings];
}
