/** The benchmark's tables, as Markdown. Every figure counts runs that were made. */
import type { FindingClass } from "../../harness/model/result.ts";
import { groupBy } from "../../harness/support/group.ts";
import type { Case, Mode, Verdict } from "./cases.ts";

export type Outcome = Case & Verdict;

interface Column {
  title: string;
  mode: Mode;
  /** What the column counts, when that is not whether the run was right. */
  counts?: (outcome: Outcome) => boolean;
}

const has = (wanted: FindingClass) => (outcome: Outcome) => outcome.classes?.includes(wanted) ?? false;

const TABLES: Record<string, Column[]> = {
  "Planted bug": [
    { title: "With stations", mode: "stations" },
    { title: "Without stations", mode: "bare" },
    { title: "Plain Playwright", mode: "plain" },
  ],
  "Reported bug": [
    { title: "Found", mode: "reported" },
    { title: "Confirmed", mode: "reported", counts: has("confirmed") },
  ],
  Race: [{ title: "Found", mode: "races" }],
  "Rig fault": [{ title: "Noticed, app not blamed", mode: "rig" }],
  "Sound app": [{ title: "No finding, exit 0", mode: "sound" }],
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

function scoreOf(outcomes: Outcome[], { mode, counts = ({ isRight }) => isRight }: Column): string {
  const runs = outcomes.filter((outcome) => outcome.mode === mode);
  const counted = runs.filter(counts).length;
  if (runs.length === 0) return "not run";
  if (runs.length === 1) return counted ? "yes" : "no";
  return `${counted} of ${runs.length}`;
}

function aligned(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
