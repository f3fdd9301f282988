/**
 * The last screen of a run. It starts from the least that can be said, with everything counted, and spends the lines
 * that are left on what matters most: findings, warnings, checks, and then detail.
 */
import picocolors from "picocolors";
import { byUrgency } from "../../findings/harm.ts";
import { sayDuration, sayExit, sayHeadline, sayRun, toneOf } from "../../findings/wording.ts";
import type { Result } from "../../model/result.ts";
import { oneLine } from "../../support/text/escape.ts";
import { count } from "../../support/text/words.ts";
import { checkRowsOf, type Fact, factsOf } from "../digest.ts";
import { PAGE_FILE, REPORTS_FOLDER } from "../run-folders.ts";
import { checkLines } from "./check-lines.ts";
import { findingLines } from "./finding-lines.ts";
import { fit, type Screen, wrap, wrapWithin } from "./screen.ts";

export interface SummaryOptions {
  color: boolean;
  columns: number;
}

/** A part of the screen, which says more at each higher level. */
interface Part {
  level: number;
  lines: string[];
  linesAt(level: number): string[];
}

const MAX_LINES = 30;
const MIN_WIDTH = 40;
const LABEL_WIDTH = 11;
const LINES_PER_WARNING = 3;
const MAX_LINES_PER_FACT = 6;
const CHECKS_BEFORE_DETAIL = 6;

function partOf(linesAt: Part["linesAt"], level = 0): Part {
  return { level, lines: linesAt(level), linesAt };
}

export function summaryOf(result: Result, { color, columns }: SummaryOptions): string {
  const screen = { paint: picocolors.createColors(color), width: Math.max(MIN_WIDTH, columns || 80) };
  const [head, closing] = [headLines(result, screen), closingLines(result, screen)];
  const findings = byUrgency(result)
    .slice(0, MAX_LINES)
    .map((finding) => partOf((level) => (level === 0 ? [] : findingLines(finding, level, result, screen))));
  const rows = checkRowsOf(result);
  const checks = partOf((amount) => checkLines(rows, amount, screen));
  const facts = factsOf(result).map((fact) => ({ ...partOf((lines) => factLines(fact, lines, screen), 1), fact }));

  const draw = (): string[] => {
    const unshown = result.findings.length - findings.filter(({ level }) => level > 0).length;
    return [
      ...head,
      ...findings.flatMap(({ lines }) => lines),
      ...(unshown > 0 ? [screen.paint.dim(`  and ${count(unshown, "more finding")} in the report`)] : []),
      "",
      ...checks.lines,
      "",
      ...facts.flatMap(({ lines }) => lines),
      ...closing,
    ];
  };
  /** Raises a part to the highest level that still fits, up to `limit`. Says whether it got there. */
  const grow = (part: Part, limit: number): boolean => {
    const was = { ...part };
    for (let level = limit; level > was.level; level--) {
      Object.assign(part, { level, lines: part.linesAt(level) });
      if (draw().length <= MAX_LINES) return level === limit;
    }
    Object.assign(part, was);
    return was.level >= limit;
  };

  findings.every((part) => grow(part, 1));
  for (const part of facts) if (part.fact.isWarning) grow(part, LINES_PER_WARNING);
  grow(checks, Math.min(rows.length, CHECKS_BEFORE_DETAIL));
  for (const part of facts) grow(part, MAX_LINES_PER_FACT);
  for (const level of [2, 3]) for (const part of findings) if (part.level === level - 1) grow(part, level);
  grow(checks, Math.min(rows.length, checks.level + MAX_LINES - draw().length + 1));
  return draw().join("\n");
}

function painterOf(result: Result, { paint }: Screen): (text: string) => string {
  const colour = { good: paint.green, warn: paint.yellow, bad: paint.red }[toneOf(result)];
  return (text) => paint.bold(colour(text));
}

function headLines(result: Result, screen: Screen): string[] {
  const { paint, width } = screen;
  const played = result.journey === null ? [] : [count(result.steps.length, "step"), `seed ${result.seed}`];
  const details = ["", ...played, sayDuration(result.durationMs)].join(" · ");
  // A spec's title can fill the line, and the seed is needed to repeat the run.
  const title = fit(`gauntlet ${sayRun(result)}`, width - details.length) + details;
  return [paint.dim(fit(title, width)), ...wrap(sayHeadline(result), width).map(painterOf(result, screen))];
}

function labelled(label: string, lines: string[], tone = (text: string): string => text): string[] {
  return lines.map((line, index) => tone(fit(index === 0 ? label : "", LABEL_WIDTH - 1).padEnd(LABEL_WIDTH)) + line);
}

function factLines({ label, text, brief, isWarning }: Fact, maxLines: number, { paint, width }: Screen): string[] {
  const room = width - LABEL_WIDTH;
  const said = brief && wrap(text, room).length > maxLines ? brief : text;
  return labelled(label, wrapWithin(said, room, maxLines), isWarning ? paint.yellow : paint.dim);
}

function closingLines(result: Result, screen: Screen): string[] {
  const { paint, width } = screen;
  // The path is never cut, so that it can be clicked or copied.
  const path = `${REPORTS_FOLDER}/${oneLine(result.run)}/${PAGE_FILE}`;
  const exit = labelled(`Exit ${result.exitCode}`, wrap(sayExit(result), width - LABEL_WIDTH));
  return [...labelled("Report", result.run ? [path] : [], paint.dim), ...exit.map(painterOf(result, screen))];
}
