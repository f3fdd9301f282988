/** The benchmark's tables, as Markdown. Every figure counts runs that were made. */
import { groupBy } from "../../harness/support/group.ts";
import type { Case, Mode, Verdict } from "./cases.ts";

export type Outcome = Case & Verdict;

const TABLES: { title: string; columns: Partial<Record<Mode, string>> }[] = [
  { title: "Planted bug", columns: { stations: "With stations", bare: "Without stations", plain: "Plain Playwright" } },
  { title: "Race", columns: { races: "Found" } },
  { title: "Rig fault", columns: { rig: "Noticed, app not blamed" } },
  { title: "Sound app", columns: { sound: "No finding, exit 0" } },
];

export function tablesOf(outcomes: Outcome[]): string {
  return TABLES.flatMap(({ title, columns }) => {
    const own = outcomes.filter(({ mode }) => mode in columns);
    if (own.length === 0) return [];
    const cells = (some: Outcome[]): string[] =>
      Object.keys(columns).map((column) => scoreOf(some.filter(({ mode }) => mode === column)));
    const rows = [...groupBy(own, ({ name }) => name)].map(([name, some]) => [name, ...cells(some)]);
    return aligned([title, ...Object.values(columns)], [...rows, ["All", ...cells(own)]]);
  }).join("\n\n");
}

function scoreOf(outcomes: Outcome[]): string {
  const right = outcomes.filter(({ isRight }) => isRight).length;
  if (outcomes.length === 0) return "not run";
  if (outcomes.length === 1) return right ? "yes" : "no";
  return `${right} of ${outcomes.length}`;
}

function aligned(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
