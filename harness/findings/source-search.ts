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
/** What a framework writes in place of an id: `:id`, `{id}`, `<int:id>`, `[id]`. A dollar and a brace fill in a link. */
const PARAMETER = "(?!\\$\\{)[:{<[$(][^/\\s\"'`]*";
const GAP = "[^a-z_]{1,80}";
/** The source's string closes, with nothing but values since the statement's last word. */
const STRING_END = "[^a-z_]{0,80}?[\"`;]|[^a-z_']{0,80}'\\s*[,);]";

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

/** One pattern for each word, with what comes before it. A quoted value may be in the source too, or be a placeholder there. */
function piecesOf(statement: string): string[] {
  const tokens = statement.match(/\/\*.*?\*\/|--.*?$|'[^']*'|\b[a-z_]\w*/gims) ?? [];
  const pieces: string[] = [];
  for (const token of tokens) {
    if (/^\w/.test(token)) pieces.push(`${pieces.length > 0 ? GAP : ""}\\b${token}\\b`);
    else if (/^'.{1,40}'$/.test(token) && pieces.length > 0)
      pieces[pieces.length - 1] += `(?:[^a-z_']{0,20}${literal(token)})?`;
  }
  return pieces.slice(0, MAX_WORDS);
}

function literal(text: string): string {
  return text.replace(/\W/g, "\\$&");
}

/** The source spells values and placeholders its own way, so the match is the longest run of the statement's first words. */
export function searchStatement(statement: string, files: SourceFile[]): Place[] {
  const words = piecesOf(statement);
  const pieces = words.length < MIN_WORDS ? [] : [...words, `(?:${STRING_END})`];
  let candidates = files;
  let best: Place[] = [];
  for (let length = MIN_WORDS; length <= pieces.length; length++) {
    const places = matchesOf(new RegExp(pieces.slice(0, length).join(""), "gi"), candidates);
    if (places.length === 0) break;
    const matching = new Set(places.map(({ file }) => file));
    candidates = candidates.filter(({ file }) => matching.has(file));
    // Where no code has the whole statement, a seed that has must not take the place of the code.
    if (length < pieces.length || places.some(({ file }) => !file.endsWith(".sql"))) best = places;
  }
  // Seeds and migrations hold statements like the app's, so SQL files count only when no code matches as well.
  const inCode = best.filter(({ file }) => !file.endsWith(".sql"));
  return ifFew(inCode.length > 0 ? inCode : best);
}

/** A route is declared with its method and path on one line, or by a file's own path. */
export function searchRoute(route: string, files: SourceFile[]): Place[] {
  const [method = "", path = ""] = route.split(" ");
  const segments = path.split("/").filter(Boolean);
  const pattern = segments.map((segment) => (segment.startsWith(":") ? PARAMETER : literal(segment))).join("/");
  const quoted = `["'\`](?:${literal(method)} )?/${pattern ? `?${pattern}/?` : ""}["'\`]`;
  // As a call, a string or symbol of its own, or a line's first word. In a sentence, "post" is no method.
  const verb = literal(method);
  const asMethod = `(?:\\b|Map|Http)${verb}(?:Mapping)?\\s*[(<]|["'\`:]${verb}(?:["'\`]| /|\\b(?! ))|Method\\.?${verb}\\b|^\\s*${verb}\\s`;
  const declared = new RegExp(`^(?=.{0,200}(?:${asMethod}))(?!.*[<]form).{0,200}${quoted}`, "gim");
  const byPath = new RegExp(
    `(^|/)(app|pages|routes|server)/${pattern}(/(route|index|\\+server|\\+page\\.server))?\\.\\w+$`,
  );
  const routeFiles = files.filter(({ file }) => byPath.test(file)).map(({ file }) => ({ file, line: 1 }));
  return ifFew([...matchesOf(declared, files), ...routeFiles]);
}
