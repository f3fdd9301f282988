/** The table of checks on the terminal. */
import { figure, sayCheck } from "../../findings/wording.ts";
import type { CheckResult } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import { type CheckRow, isWeak } from "../digest.ts";
import { fit, type Screen, wrap, wrapWithin } from "./screen.ts";

const MIN_WIDTH_FOR_CROWD = 100;
const MIN_NAME_WIDTH = 14;
const MAX_LINES_PER_CELL = 3;
const MARGIN = "✓ 0.00 ".length;

/** Broken checks come first. Of those that held, the strongest and largest say the most. */
function mostTelling(rows: readonly CheckRow[], amount: number): Set<CheckRow> {
  const verdictRank = { broken: 0, unverified: 1, held: 2 };
  const rank = ({ check }: CheckRow): number => verdictRank[check.verdict] * 2 + (check.strength === "shadow" ? 0 : 1);
  return new Set(rows.toSorted((a, b) => rank(a) - rank(b) || b.check.rows - a.check.rows).slice(0, amount));
}

/** Shows `amount` of the checks, and counts the rest. */
export function checkLines(rows: readonly CheckRow[], amount: number, screen: Screen): string[] {
  const { paint, width } = screen;
  if (rows.length === 0) return [paint.yellow("No station has a check.")];
  const chosen = mostTelling(rows, amount);
  const shown = rows.filter((row) => chosen.has(row));
  const hidden = rows.filter((row) => !chosen.has(row));
  const lines = shown.length > 0 ? checkTable(shown, screen) : [];
  if (hidden.length === 0) return lines;
  const tally = ["broken", "unverified", "held"].flatMap((verdict) => {
    const having = hidden.filter(({ check }) => check.verdict === verdict).length;
    return having > 0 ? [`${figure(having)} ${verdict}`] : [];
  });
  const counted = shown.length > 0 ? `and ${count(hidden.length, "more check")}` : count(hidden.length, "check");
  return [...lines, ...wrap(`${counted}: ${tally.join(", ")}`, width - 2).map((line) => paint.dim(`  ${line}`))];
}

/** Tolerances have a line of their own. On a narrow screen, the count after the crowd gives way to the names. */
function sayBriefly(check: CheckResult, width: number): string {
  const dropsCrowd = check.verdict === "held" && width < MIN_WIDTH_FOR_CROWD;
  const rows = dropsCrowd ? { rows: check.journeyRows || check.rows, journeyRows: undefined } : {};
  return sayCheck({ ...check, ...rows, tolerance: undefined });
}

function checkTable(rows: readonly CheckRow[], { paint, width }: Screen): string[] {
  const marks = { held: paint.green("✓"), broken: paint.red("✗"), unverified: paint.yellow("?") };
  const header = {
    mark: " ",
    risk: "Risk",
    name: "Station: check",
    verdict: "Verdict",
    caught: "Caught",
    isWeak: false,
  };
  const body = rows.map(({ station, check }) => ({
    mark: marks[check.verdict],
    risk: station.risk.toFixed(2),
    name: check.name.startsWith(`${station.name}.`) ? check.name : `${station.name}: ${check.name}`,
    verdict: sayBriefly(check, width),
    caught: check.planted > 0 ? `${check.caught}/${check.planted}` : "-",
    isWeak: isWeak(check),
  }));
  const widest = (column: "name" | "verdict" | "caught"): number =>
    Math.max(...[header, ...body].map((row) => row[column].length));
  const room = width - MARGIN - widest("caught") - 4;
  const nameWidth = Math.min(widest("name"), Math.max(MIN_NAME_WIDTH, room - Math.min(widest("verdict"), room >> 1)));
  const verdictWidth = Math.max(1, Math.min(widest("verdict"), room - nameWidth));

  const linesOf = (row: typeof header): string[] => {
    const names = wrapWithin(row.name, nameWidth, MAX_LINES_PER_CELL);
    const verdicts = wrapWithin(row.verdict, verdictWidth, MAX_LINES_PER_CELL);
    return Array.from({ length: Math.max(names.length, verdicts.length) }, (_, index) => {
      const name = fit(names[index] ?? "", nameWidth).padEnd(nameWidth);
      const cells = `${name}  ${(verdicts[index] ?? "").padEnd(verdictWidth)}`;
      if (index > 0) return `${" ".repeat(MARGIN)}${cells}`.trimEnd();
      return `${row.mark} ${row.risk} ${cells}  ${row.isWeak ? paint.yellow(row.caught) : row.caught}`;
    });
  };
  return [...linesOf(header).map(paint.dim), ...body.flatMap(linesOf)];
}
