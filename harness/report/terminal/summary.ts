/** The last screen of a run. It never outgrows the screen: what doesn't fit is counted, and the worst is shown first. */
import cliTruncate from "cli-truncate";
import picocolors from "picocolors";
import wrapAnsi from "wrap-ansi";
import { sayRemedy, sayStatement } from "../../findings/window-wording.ts";
import {
  byUrgency,
  dismissCommand,
  figure,
  questionOf,
  sayCheck,
  sayDuration,
  sayExit,
  sayHeadline,
  sayRun,
  sayWhere,
} from "../../findings/wording.ts";
import type { CheckResult, Finding, Result, Window } from "../../model/result.ts";
import { EXIT } from "../../support/errors.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip, count } from "../../support/text/words.ts";
import { type CheckRow, checkRowsOf, type Fact, factsOf, sumOf } from "../digest.ts";
import { PAGE_FILE, REPORTS_FOLDER } from "../run-folders.ts";

export interface SummaryOptions {
  color: boolean;
  columns: number;
}

interface Screen {
  paint: ReturnType<typeof picocolors.createColors>;
  width: number;
}

const MAX_LINES = 30;
const MAX_FINDING_LINES = 12;
const MAX_LINES_PER_TEXT = 3;
const LINES_PER_LONG_FACT = 6;
const MIN_CHECK_LINES = 4;
const MIN_WIDTH = 40;
const MIN_WIDTH_FOR_CROWD = 100;
const LABEL_WIDTH = 11;
const MIN_NAME_WIDTH = 14;
/** More than any screen shows of one line, so that a huge text is cut before it is measured. */
const MAX_TEXT_LENGTH = 1000;

export function summaryOf(result: Result, { color, columns }: SummaryOptions): string {
  const screen = { paint: picocolors.createColors(color), width: Math.max(MIN_WIDTH, columns || 80) };
  const footWith = (linesPerFact: number, linesPerLongFact: number): string[] => [
    "",
    ...factsOf(result).flatMap((fact) => factLines(fact, fact.isLong ? linesPerLongFact : linesPerFact, screen)),
    ...closingLines(result, screen),
  ];
  const title = headLines(result, screen);
  const shortest = footWith(1, 1);
  const roomForFindings = MAX_LINES - title.length - 1 - MIN_CHECK_LINES - shortest.length;
  const head = [...title, ...findingLines(result.findings, Math.min(MAX_FINDING_LINES, roomForFindings), screen), ""];
  const rows = checkRowsOf(result);
  const roomFor = (foot: string[]): number => MAX_LINES - head.length - foot.length;
  const wanted = result.findings.length > 0 ? Math.min(rows.length + 1, 2 * MIN_CHECK_LINES) : rows.length + 1;
  const [roomy, tight] = [footWith(2, LINES_PER_LONG_FACT), footWith(1, LINES_PER_LONG_FACT)];
  const foot = roomFor(roomy) >= wanted ? roomy : roomFor(tight) >= 2 * MIN_CHECK_LINES ? tight : shortest;
  return [...head, ...checkLines(rows, Math.max(MIN_CHECK_LINES, roomFor(foot)), screen), ...foot].join("\n");
}

/** The user's text, safe to print and no wider than `width`. */
function fit(text: string, width: number): string {
  return cliTruncate(oneLine(clip(text, MAX_TEXT_LENGTH)), Math.max(1, width));
}

function wrap(text: string, width: number, maxLines: number): string[] {
  const wrapped = wrapAnsi(fit(text, width * (maxLines + 1)), width, { hard: true }).split("\n");
  return [...wrapped.slice(0, maxLines - 1), fit(wrapped.slice(maxLines - 1).join(" "), width)].filter(Boolean);
}

function toneOf({ exitCode }: Result, { paint }: Screen): (text: string) => string {
  if (exitCode === EXIT.clean) return paint.green;
  return exitCode === EXIT.inconclusive ? paint.yellow : paint.red;
}

function headLines(result: Result, screen: Screen): string[] {
  const { paint, width } = screen;
  const played = result.journey === null ? [] : [count(result.steps.length, "step"), `seed ${result.seed}`];
  const title = [`gauntlet ${sayRun(result)}`, ...played, sayDuration(result.durationMs)].join(" · ");
  return [paint.dim(fit(title, width)), paint.bold(toneOf(result, screen)(fit(sayHeadline(result), width)))];
}

/** A heading and a line of what was found. A suspected finding also has its question, and the command that answers it. */
function fewestLinesOf(finding: Finding): number {
  return finding.class === "suspected" ? 4 : 2;
}

function findingLines(findings: readonly Finding[], room: number, screen: Screen): string[] {
  const linesFor = (some: readonly Finding[]): number => sumOf(some.map(fewestLinesOf));
  const fitsWhole = linesFor(findings) <= room;
  const shown: Finding[] = [];
  for (const finding of byUrgency(findings)) {
    if (linesFor([...shown, finding]) > (fitsWhole ? room : room - 1)) break;
    shown.push(finding);
  }
  const spare = fitsWhole ? Math.floor((room - linesFor(shown)) / shown.length) : 0;
  const lines = shown.flatMap((finding) => linesOfFinding(finding, spare, screen));
  if (fitsWhole) return lines;
  return [...lines, screen.paint.dim(`  … and ${figure(findings.length - shown.length)} more in the report`)];
}

/** It may take `spare` lines more than its fewest. The question has the first call on them. */
function linesOfFinding(finding: Finding, spare: number, { paint, width }: Screen): string[] {
  const tone = finding.class === "confirmed" ? paint.red : paint.yellow;
  const severity = finding.class === "rig" ? "" : ` [${finding.severity}]`;
  const status = finding.status === "new" ? "" : ` (${finding.status})`;
  const tags = fit(`${finding.id} [${finding.class}]${severity}${status}`, width - 4);
  const where = fit(sayWhere(finding), width - tags.length - 3);
  const upTo = (text: string, more: number): string[] => wrap(text, width - 4, Math.min(MAX_LINES_PER_TEXT, 1 + more));
  const question = finding.class === "suspected" ? upTo(questionOf(finding), spare) : [];
  const reality = upTo(finding.reality, spare - Math.max(0, question.length - 1));
  const answer = question.length > 0 ? [fit(`If so: ${dismissCommand(finding)}`, width - 4)] : [];
  const unused = spare - Math.max(0, question.length - 1) - (reality.length - 1);
  const window = finding.window ? windowLines(finding.window, unused).map((line) => fit(line, width - 4)) : [];
  const body = [...reality, ...window, ...question.map(paint.bold), ...answer];
  return [`  ${tone(tags)} ${where}`, ...body.map((line) => `    ${line}`)];
}

/** The two statements go together, and the remedy comes with them if there is room. */
function windowLines(window: Window, room: number): string[] {
  const fix = `Fix: ${sayRemedy(window)}`;
  const lines = [`Read: ${sayStatement(window.read)}`, `Write: ${sayStatement(window.write)}`, fix];
  return room === 1 ? [fix] : lines.slice(0, Math.max(0, room));
}

/** Of checks that held, the strongest and largest say the most. */
function mostTelling(rows: readonly CheckRow[], amount: number): Set<CheckRow> {
  const verdictRank = { broken: 0, unverified: 1, held: 2 };
  const rank = ({ check }: CheckRow): number => verdictRank[check.verdict] * 2 + (check.strength === "shadow" ? 0 : 1);
  return new Set(rows.toSorted((a, b) => rank(a) - rank(b) || b.check.rows - a.check.rows).slice(0, amount));
}

function checkLines(rows: readonly CheckRow[], room: number, screen: Screen): string[] {
  const { paint, width } = screen;
  if (rows.length === 0) return [paint.yellow("No station has a check.")];
  const chosen = mostTelling(rows, rows.length < room ? rows.length : room - 2);
  const hidden = rows.filter((row) => !chosen.has(row));
  const lines = checkTable(
    rows.filter((row) => chosen.has(row)),
    screen,
  );
  if (hidden.length === 0) return lines;
  const tally = ["broken", "unverified", "held"].flatMap((verdict) => {
    const amount = hidden.filter(({ check }) => check.verdict === verdict).length;
    return amount > 0 ? [`${figure(amount)} ${verdict}`] : [];
  });
  return [
    ...lines,
    paint.dim(`  ${fit(`… and ${count(hidden.length, "more check")}: ${tally.join(", ")}`, width - 2)}`),
  ];
}

/** Tolerances have a line of their own. On a narrow screen, the count after the crowd gives way to the names. */
function sayBriefly(check: CheckResult, width: number): string {
  const dropsCrowd = check.verdict === "held" && width < MIN_WIDTH_FOR_CROWD;
  const rows = dropsCrowd ? { rows: check.journeyRows || check.rows, journeyRows: undefined } : {};
  return sayCheck({ ...check, ...rows, tolerance: undefined });
}

function checkTable(rows: readonly CheckRow[], { paint, width }: Screen): string[] {
  const marks = { held: paint.green("✓"), broken: paint.red("✗"), unverified: paint.yellow("?") };
  const header = { mark: " ", risk: "Risk", name: "Station: check", verdict: "Verdict", caught: "Caught" };
  const body = rows.map(({ station, check }) => ({
    mark: marks[check.verdict],
    risk: station.risk.toFixed(2),
    name: fit(check.name.startsWith(`${station.name}.`) ? check.name : `${station.name}: ${check.name}`, width),
    verdict: fit(sayBriefly(check, width), width),
    caught: check.planted > 0 ? `${check.caught}/${check.planted}` : "-",
  }));
  const widest = (column: keyof typeof header, cells = [header, ...body]): number =>
    Math.max(...cells.map((row) => row[column].length));
  const room = width - "✓ 0.00 ".length - widest("caught") - 4;
  // Names give way to the verdicts that held, whose last words say how strong they are.
  const heldWidth = widest("verdict", [header, ...body.filter((row) => row.mark === marks.held)]);
  const nameWidth = Math.min(widest("name"), Math.max(MIN_NAME_WIDTH, room - Math.max(heldWidth, room / 2)) | 0);
  const verdictWidth = Math.min(widest("verdict"), room - nameWidth);
  const pad = (text: string, cellWidth: number): string => fit(text, cellWidth).padEnd(cellWidth);
  const line = ({ mark, risk, name, verdict, caught }: typeof header): string =>
    cliTruncate(`${mark} ${risk} ${pad(name, nameWidth)}  ${pad(verdict, verdictWidth)}  ${caught}`, width);
  return [paint.dim(line(header)), ...body.map(line)];
}

function factLines({ label, text, isWarning }: Fact, maxLines: number, { paint, width }: Screen): string[] {
  const lines = wrap(text, width - LABEL_WIDTH, maxLines);
  const tone = isWarning ? paint.yellow : paint.dim;
  return lines.map((line, index) => tone(fit(index === 0 ? label : "", LABEL_WIDTH - 1).padEnd(LABEL_WIDTH)) + line);
}

function closingLines(result: Result, screen: Screen): string[] {
  const { paint, width } = screen;
  // The path is never cut, so that it can be clicked or copied.
  const path = `${REPORTS_FOLDER}/${oneLine(result.run)}/${PAGE_FILE}`;
  const exit = `Exit ${result.exitCode}`.padEnd(LABEL_WIDTH) + fit(sayExit(result), width - LABEL_WIDTH);
  const report = result.run ? [paint.dim("Report".padEnd(LABEL_WIDTH)) + path] : [];
  return [...report, paint.bold(toneOf(result, screen)(exit))];
}
