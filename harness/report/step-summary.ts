/** The Markdown that GitHub shows on a workflow run's page. GitHub drops a summary over 1 MiB, so all of it is bounded. */

import { byUrgency, consequenceOf, headlineOf } from "../findings/harm.ts";
import { reproCommandOf } from "../findings/repro/command.ts";
import {
  sayCheck,
  sayClass,
  sayExit,
  sayHeadline,
  sayPlanted,
  sayQuestion,
  sayRun,
  sayWhere,
} from "../findings/wording.ts";
import type { Result } from "../model/result.ts";
import { markdownText } from "../support/text/escape.ts";
import { clip, count } from "../support/text/words.ts";
import { checkRowsOf, factsOf } from "./digest.ts";

const MAX_ROWS = 50;
const MAX_HEADLINE_LENGTH = 400;
const MAX_CELL_LENGTH = 800;

export function stepSummaryOf(result: Result): string {
  const findings = byUrgency(result).map((finding) => [
    `${finding.id} [${sayClass(finding)}] [${consequenceOf(finding)}]`,
    finding.status,
    sayWhere(finding),
    `${clip(headlineOf(finding), MAX_HEADLINE_LENGTH)} ${sayQuestion(finding)}`,
    reproCommandOf(finding, result),
  ]);
  const checks = checkRowsOf(result).map(({ station, check }) => [
    station.name,
    station.risk.toFixed(2),
    check.name,
    sayCheck(check),
    sayPlanted(check),
  ]);
  const paragraphs = [
    `## Gauntlet: ${cell(sayRun(result))}`,
    `**${sayHeadline(result)}.** Exit ${result.exitCode}: ${sayExit(result)}.`,
    table(["Finding", "Status", "Where", "Harm", "Reproduce"], findings),
    table(["Station", "Risk", "Check", "Verdict", "Can it fail?"], checks),
    factsOf(result)
      .map(({ label, text }) => `- **${label}:** ${cell(text)}`)
      .join("\n"),
  ];
  return `\n${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function cell(text: string): string {
  return markdownText(clip(text, MAX_CELL_LENGTH));
}

function table(columns: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const shown = rows.slice(0, MAX_ROWS).map((row) => row.map(cell));
  const lines = [columns, columns.map(() => "---"), ...shown].map((cells) => `| ${cells.join(" | ")} |`);
  if (rows.length > MAX_ROWS) lines.push("", `And ${count(rows.length - MAX_ROWS, "more row")} in report.html.`);
  return lines.join("\n");
}
