/**
 * Where in the project's source a finding lies. The app's own word is best: a sqlcommenter comment on a statement, a
 * span's code attributes, or a stack trace. Failing those, the source is searched for the statements and the routes.
 * A search can be wrong, so each place says how it was found.
 */
import type { HistoryEvent, SpanEvent, SqlEvent } from "../model/events.ts";
import type { Finding, Result, SourcePlace } from "../model/result.ts";
import { isWriteRequest } from "../model/route.ts";
import { uniqueBy } from "../support/group.ts";
import { type Place, readSourceFiles, type SourceFile, searchRoute, searchStatement } from "./source-search.ts";

/** What a finding and its step give away. */
export interface Clues {
  /** The statements to blame. */
  statements: string[];
  routes: string[];
  spans: SpanEvent[];
  /** Text that may hold a stack trace. */
  logs: string[];
}

const MAX_STATEMENTS = 6;
const MAX_PLACES = 6;
const MAX_TRACE_CHARS = 20_000;
const WRITES = ["INSERT", "UPDATE", "DELETE", "MERGE"];
/** `a.js:12`, `a.py", line 12`, `a.php(12)`, `a.php on line 12`, `a.cs:line 12`, and sqlcommenter's `a.py',line='12`. */
const FRAME = /(?<![^\s"'(=:,])([^\s"'(=:,]+\.[a-z]{1,6})(?::|", line |\(| on line |:line |',line=')(\d+)/g;
const DEPENDENCY = /(^|\/)(node_modules|vendor|site-packages|gems)\//;

/** The race's window, or else the statements that failed, or else the step's writes to the tables in question, in their order. */
function blamedStatements(finding: Finding, sql: SqlEvent[], tables: string[]): string[] {
  if (finding.window) {
    const { read, write, remedy } = finding.window;
    // A job that comes too early is enqueued beside the request's write.
    return remedy === "enqueue-after-commit" ? [write, read] : [read, write];
  }
  const failed = sql.filter(({ error }) => error);
  const writes = sql.filter(({ command }) => WRITES.includes(command ?? ""));
  const related = tables.flatMap((table) => writes.filter(({ text }) => text.includes(table.replace(/^.*\./, ""))));
  const isError = finding.kind === "crash" || finding.kind === "hidden-error";
  const blamed = isError ? failed : related.length > 0 ? related : writes;
  return [...new Set(blamed.map(({ text }) => text))].slice(0, MAX_STATEMENTS);
}

export function cluesOf(finding: Finding, { steps, stations }: Pick<Result, "steps" | "stations">): Clues {
  const eventsOf = (step?: string | null): HistoryEvent[] => steps.find(({ title }) => title === step)?.events ?? [];
  const inStep = [...eventsOf(finding.step), ...(finding.window ? eventsOf(finding.trial?.with) : [])];
  const raced = finding.interleaving?.map(({ event }) => event) ?? [];
  const events: HistoryEvent[] = [...raced, ...inStep].filter(({ background }) => !background);
  const tables = [
    ...finding.samples.flatMap(({ table }) => table ?? []),
    ...(stations.find(({ name }) => name === finding.station)?.tables ?? []),
  ];
  const sql = events.filter((event) => event.kind === "sql");
  const requests = events.filter((event) => event.kind === "request").filter(({ asset }) => !asset);
  const writing = requests.filter(isWriteRequest);
  const logs = events.flatMap((event) =>
    event.kind === "log" ? event.text : event.kind === "exit" ? event.logTail : [],
  );
  return {
    statements: blamedStatements(finding, sql, tables),
    routes: [...new Set((writing.length > 0 ? writing : requests).map(({ route }) => route))],
    spans: events.filter((event) => event.kind === "span"),
    logs: finding.kind === "crash" || finding.kind === "hidden-error" ? [finding.reality, ...logs] : [],
  };
}

/** The app may run in a container or from another checkout, so a path is known by its longest ending. */
function fileNamed(path: string, files: SourceFile[]): string | undefined {
  const named = `/${path.replaceAll("\\", "/")}`;
  if (DEPENDENCY.test(named)) return undefined;
  const paths = files.map(({ file }) => file);
  const [longest] = paths.filter((file) => named.endsWith(`/${file}`)).sort((a, b) => b.length - a.length);
  // The JVM gives a file's name alone.
  const [only, rival] = paths.filter((file) => file.endsWith(named));
  return longest ?? (rival ? undefined : only);
}

function framesIn(text: string, files: SourceFile[]): Place[] {
  return [...text.slice(0, MAX_TRACE_CHARS).matchAll(FRAME)].flatMap(([, path = "", line]) => {
    const file = fileNamed(path, files);
    return file ? { file, line: Number(line) } : [];
  });
}

function commentsOf(statement: string): string {
  const comments = statement.match(/\/\*.*?\*\//gs)?.join(" ") ?? "";
  return comments.replace(/%([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function spanText({ attributes }: SpanEvent): string {
  const file = attributes["code.file.path"] ?? attributes["code.filepath"];
  const line = attributes["code.line.number"] ?? attributes["code.lineno"];
  return `${file}:${line} ${attributes["code.stacktrace"] ?? attributes["exception.stacktrace"] ?? ""}`;
}

/** The likeliest first, with paths relative to `root`. Empty when nothing points anywhere. */
export function findSourcePlaces(root: string, clues: Clues): SourcePlace[] {
  return placesIn(readSourceFiles(root), clues);
}

/** Gives each of the app's findings its places. The source is read once, and not at all for a clean run. */
export function withSourcePlaces(root: string, result: Result): Result {
  let files: SourceFile[] | undefined;
  const findings = result.findings.map((finding) => {
    if (finding.class === "rig") return finding;
    files ??= readSourceFiles(root);
    const source = placesIn(files, cluesOf(finding, result));
    return source.length > 0 ? { ...finding, source } : finding;
  });
  return { ...result, findings };
}

function placesIn(files: SourceFile[], { statements, routes, spans, logs }: Clues): SourcePlace[] {
  const by = (foundBy: SourcePlace["foundBy"], places: Place[]): SourcePlace[] =>
    places.map((place) => ({ ...place, foundBy }));
  const frames = (texts: string[]): Place[] => texts.flatMap((text) => framesIn(text, files));
  const told = [
    ...by("sql-comment", frames(statements.map(commentsOf))),
    ...by("stack-trace", frames(logs)),
    ...by("span", frames(spans.map(spanText))),
  ];
  const searched = (): SourcePlace[] => {
    const ofStatements = statements.map((statement) => searchStatement(statement, files));
    const ofRoutes = routes.map((route) => searchRoute(route, files));
    return [
      ...ofStatements.flatMap((places) => by("statement-search", beside(ofRoutes.flat(), places))),
      ...ofRoutes.flatMap((places) => by("route-search", beside(ofStatements.flat(), places))),
    ];
  };
  return uniqueBy(told.length > 0 ? told : searched(), ({ file, line }) => `${file}:${line}`).slice(0, MAX_PLACES);
}

/** Of several matches, those that share a file with another clue. */
function beside(clues: Place[], matches: Place[]): Place[] {
  const near = matches.filter(({ file }) => clues.some((clue) => clue.file === file));
  return near.length > 0 ? near : matches;
}
