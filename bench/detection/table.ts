/** The benchmark's tables, as Markdown. Every figure counts runs that were made. */
import { groupBy } from "../../harness/support/group.ts";
import type { Case, Mode, Verdict } from "./cases.ts";

export type Outcome = Case & Verdict;

interface Column {
  title: string;
  mode: Mode;
  /** What the column says of its runs, when that is not how many were right. */
  score?: (runs: Outcome[]) => string;
}

const confirmedRuns = (runs: Outcome[]): string =>
  shareOf(runs, ({ classes }) => classes?.includes("confirmed") ?? false);
const questions = (runs: Outcome[]): string =>
  String(runs.flatMap(({ classes = [] }) => classes).filter((one) => one === "suspected").length);

const TABLES: Record<string, Column[]> = {
  "Planted bug": [
    { title: "With stations", mode: "stations" },
    { title: "Without stations", mode: "bare" },
    { title: "Plain Playwright", mode: "plain" },
  ],
  "Reported bug": [
    { title: "Found", mode: "reported" },
    { title: "Confirmed", mode: "reported", score: confirmedRuns },
  ],
  Race: [{ title: "Found", mode: "races" }],
  "Rig fault": [{ title: "Noticed, app not blamed", mode: "rig" }],
  "Sound app": [
    { title: "No false alarm", mode: "sound" },
    { title: "Suspected findings", mode: "sound", score: questions },
  ],
};

export function tablesOf(outcomes: Outcome[]): string {
  return Object.entries(TABLES)
    .flatMap(([title, columns]) => {
      const own = outcomes.filter(({ mode }) => columns.some((column) => column.mode === mode));
      if (own.length === 0) return [];
      const cells = (some: Outcome[]): string[] => columns.map((column) => scoreOf(some, column));
      const rows = [...groupBy(own, ({ name }) => name)].map(([name, some]) => [name, ...cells(some)]);
      return aligned([title, ...columns.map((column) => column.title)], [...rows, ["All", ...cells(own)]]);
    })
    .join("\n\n");
}

function scoreOf(outcomes: Outcome[], { mode, score }: Column): string {
  const runs = outcomes.filter((outcome) => outcome.mode === mode);
  if (runs.length === 0) return "not run";
  return score ? score(runs) : shareOf(runs, ({ isRight }) => isRight);
}

function shareOf(runs: Outcome[], counts: (run: Outcome) => boolean): string {
  const counted = runs.filter(counts).length;
  if (runs.length === 1) return counted ? "yes" : "no";
  return `${counted} of ${runs.length}`;
}

function aligned(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
