/**
 * The judge is every file that has a say in a sweep's verdict: the config, journeys, stations, shadows, repros and
 * ledger, whatever they import or name as data, what decides how those imports resolve, and Gauntlet itself.
 */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createJiti } from "jiti";
import { pathMatcher } from "../run/pack/scope.ts";

const BESIDE_THE_CONFIG = ["journeys", "stations", "shadows", "repros", "AUDIT.md"];
const EXTENSIONS = ["js", "mjs", "cjs", "ts", "mts", "cts", "jsx", "tsx", "json"];
const SOURCE_FILE = /\.[cm]?[jt]sx?$/;
const TYPE_IMPORT = /^\s*(?:import|export)\s+type\s+(?:\{[^}]*\}|[\w*\s]+?)\s*from\s*["'][^"']*["']/gm;
const SPECIFIER = /\b(?:from|import|require)\s*(?:\(\s*)?["'`]([^"'`\n]+)["'`]/g;
const DATA_FILE = /["'`](?:\.{1,2}\/)*(\w[^"'`\n]{0,200}?\.(?:ya?ml|jsonl?|[ct]sv|txt|md|sql|xml))\b/g;
const GAUNTLET_PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));

function matchesOf(pattern: RegExp, source: string): string[] {
  return [...source.matchAll(pattern)].map((match) => String(match[1]));
}

/** Files that would be imported in place of `path`, if a builder added them. */
function rivalsOf(path: string): string[] {
  const stem = path.replace(/(\/index)?\.[^./]+$/, "");
  return EXTENSIONS.flatMap((extension) => [`${stem}.${extension}`, `${stem}/index.${extension}`]);
}

/** The package.json files that govern `path`, whether they exist yet or not. */
function manifestsAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return [posix.join(folder, "package.json"), ...(folder === "." ? [] : manifestsAbove(folder))];
}

function gauntletItself(root: string): string[] {
  const path = relative(root, realpathSync(GAUNTLET_PACKAGE));
  if (path === "") return ["harness", "scripts"];
  return path.startsWith("..") || path.includes("node_modules") ? [] : [path];
}

/** All paths are relative to the repository at `root`, and `tracked` is every file in its last commit. */
export function judgeFiles(root: string, configFile: string, tracked: readonly string[]): string[] {
  const project = BESIDE_THE_CONFIG.map((name) => posix.join(posix.dirname(configFile), name));
  const fixed = [configFile, ...project, "**/tsconfig*.json", ...gauntletItself(root)];
  const isTracked = new Set(tracked);
  const under = (folders: readonly string[]): string[] => tracked.filter(pathMatcher(folders));
  const jiti = createJiti(join(root, configFile), { tsconfigPaths: true });

  const importedBy = (file: string, specifier: string): string[] => {
    const [fixedPart = "", computed] = specifier.split("${");
    if (computed !== undefined) {
      return fixedPart.startsWith(".") ? under([posix.join(posix.dirname(file), posix.dirname(`${fixedPart}x`))]) : [];
    }
    const url = jiti.esmResolve(specifier, { parentURL: pathToFileURL(join(root, file)), try: true });
    const path = url?.startsWith("file:") ? fileURLToPath(url) : "";
    if (!existsSync(path) || specifier === "gauntlet-harness") return [];
    // A link is as much a part of the way there as the file behind it.
    return [path, realpathSync(path)].map((found) => relative(root, found)).filter((found) => isTracked.has(found));
  };

  // A set visits what is added to it on the way.
  const reached = new Set([configFile, ...under(project)]);
  const around = new Set<string>();
  for (const file of reached) {
    if (!SOURCE_FILE.test(file)) continue;
    for (const path of manifestsAbove(file)) around.add(path);
    const source = readFileSync(join(root, file), "utf8").replace(TYPE_IMPORT, "");
    for (const specifier of matchesOf(SPECIFIER, source)) {
      for (const path of importedBy(file, specifier)) {
        reached.add(path);
        if (posix.basename(specifier) !== posix.basename(path)) for (const rival of rivalsOf(path)) around.add(rival);
      }
    }
    // The config's commands name the app's own files, such as its schema.
    const names = file === configFile ? [] : matchesOf(DATA_FILE, source);
    for (const name of names) for (const path of tracked) if (`/${path}`.endsWith(`/${name}`)) reached.add(path);
  }
  const isFixed = pathMatcher(fixed);
  return [...fixed, ...[...new Set([...reached, ...around])].filter((path) => !isFixed(path)).sort()];
}
