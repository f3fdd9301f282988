/** Searches a project's source for a statement or a route. What is found in many places points to none of them. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";

export interface Place {
  /** Relative to the project, with forward slashes. */
  file: string;
  line: number;
}

export interface SourceFile {
  file: string;
  text: string;
}

const SOURCE = /\.([cm]?[jt]sx?|svelte|py|rb|php|go|rs|java|kt|scala|cs|exs?|clj|sql)$/;
const NOT_THE_APP =
  /^\.|^(node_modules|vendor|venv|dist|build|target|tests?|__tests__|spec|e2e)$|[._](test|spec)\.\w+$/;
const GAUNTLETS_OWN = /^(journeys|stations|shadows|reports|gauntlet\.config\.\w+)$/;
const MAX_FOLDERS = 5000;
const MAX_FILE_BYTES = 500_000;
const MAX_TOTAL_BYTES = 50_000_000;
const MAX_MATCHES = 3;
const MIN_WORDS = 3;
const MAX_WORDS = 40;
/** What a framework writes in place of an id: `:id`, `{id}`, `<int:id>`, `[id]`. */
const PARAMETER = "[:{<[$(][^/\\s\"'`]*";

/** Nearer the root first, so a bound cuts off the deepest. What cannot be read is passed over. */
export function readSourceFiles(root: string): SourceFile[] {
  const files: SourceFile[] = [];
  const folders = [""];
  let bytes = 0;
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
      const file = posix.join(folder, entry.name);
      if (NOT_THE_APP.test(entry.name) || GAUNTLETS_OWN.test(file)) continue;
      if (entry.isDirectory() && folders.length < MAX_FOLDERS) folders.push(file);
      if (!entry.isFile() || !SOURCE.test(file)) continue;
      const path = join(root, file);
      const text = attempt(() => (statSync(path).size > MAX_FILE_BYTES ? "" : readFileSync(path, "utf8"))) ?? "";
      bytes += text.length;
      if (bytes > MAX_TOTAL_BYTES) return files;
      files.push({ file, text });
    }
  }
  return files;
}

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function matchesOf(pattern: RegExp, files: SourceFile[]): Place[] {
  return files.flatMap(({ file, text }) =>
    [...text.matchAll(pattern)].map(({ index }) => ({ file, line: text.slice(0, index).split("\n").length })),
  );
}

function ifFew(places: Place[]): Place[] {
  return places.length <= MAX_MATCHES ? places : [];
}

/** The source spells values and placeholders its own way, so the match is the longest run of the statement's first words. */
export function searchStatement(statement: string, files: SourceFile[]): Place[] {
  const bare = statement.replace(/\/\*.*?\*\/|--.*?$|'[^']*'/gms, " ");
  const words = (bare.match(/\b[a-z_]\w*/gi) ?? []).slice(0, MAX_WORDS);
  let candidates = files;
  let best: Place[] = [];
  for (let length = MIN_WORDS; length <= words.length; length++) {
    const places = matchesOf(new RegExp(`\\b${words.slice(0, length).join("\\b[^a-z_]{1,80}")}\\b`, "gi"), candidates);
    if (places.length === 0) break;
    const matching = new Set(places.map(({ file }) => file));
    candidates = candidates.filter(({ file }) => matching.has(file));
    best = places;
  }
  // Seeds and migrations hold statements like the app's, so SQL files count only when no code matches as well.
  const inCode = best.filter(({ file }) => !file.endsWith(".sql"));
  return ifFew(inCode.length > 0 ? inCode : best);
}

/** A route is declared with its method and path on one line, or by a file's own path. */
export function searchRoute(route: string, files: SourceFile[]): Place[] {
  const [method = "", path = ""] = route.split(" ");
  const segments = path.split("/").filter(Boolean);
  const literal = (text: string): string => text.replace(/\W/g, "\\$&");
  const pattern = segments.map((segment) => (segment.startsWith(":") ? PARAMETER : literal(segment))).join("/");
  const quoted = `["'\`](?:${literal(method)} )?/${pattern ? `?${pattern}/?` : ""}["'\`]`;
  const declared = new RegExp(`^(?=.{0,200}\\b${literal(method)}(?:Mapping)?\\b)(?!.*[<]form).{0,200}${quoted}`, "gim");
  const byPath = new RegExp(
    `(^|/)(app|pages|routes|server)/${pattern}(/(route|index|\\+server|\\+page\\.server))?\\.\\w+$`,
  );
  const routeFiles = files.filter(({ file }) => byPath.test(file)).map(({ file }) => ({ file, line: 1 }));
  return ifFew([...matchesOf(declared, files), ...routeFiles]);
}
