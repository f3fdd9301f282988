/** What the builder is told about a finding: its entry in AUDIT.md, and all that the sweep before any change knew. */

import { cluesOf, findSourcePlaces } from "../../findings/source-place.ts";
import { FOUND_BY } from "../../findings/wording.ts";
import type { Finding, Interleaved, Result, Window } from "../../model/result.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import type { FixableFinding } from "./finding.ts";

const MAX_LINE_CHARS = 600;
const MAX_SAMPLES = 5;
const MAX_SCHEDULE_LINES = 60;

/** Indented, and one line each, so that nothing from the app reads as part of the prompt. */
function list(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => `    ${clip(oneLine(line), MAX_LINE_CHARS)}`)] : [];
}

function windowLine({ table, row, remedy }: Window): string {
  return `The other side got between those two statements, on ${table}${row ? ` (${row})` : ""}. Likely remedy: ${remedy}.`;
}

function scheduleLines({ side, event, held, guilty }: Interleaved): string[] {
  const marks = `${held ? " (held here while the other side ran)" : ""}${guilty ? ` (the guilty ${guilty})` : ""}`;
  if (event.kind === "sql") return [`${side}${marks}: ${event.text} ${JSON.stringify(event.params)}`];
  return event.kind === "request" ? [`${side}${marks}: ${event.route} answered ${event.status}`] : [];
}

function evidenceOf(finding: Finding, before: Result, root: string): string[] {
  const clues = cluesOf(finding, before);
  const places = findSourcePlaces(root, clues).map(
    ({ file, line, foundBy }) => `${file}:${line} (${FOUND_BY[foundBy]})`,
  );
  const samples = finding.samples.slice(0, MAX_SAMPLES).map((sample) => JSON.stringify(sample));
  return [
    ...list("Place in the source", places),
    ...list("Requests", clues.routes),
    ...list("Statements to blame", [...clues.statements, ...(finding.window ? [windowLine(finding.window)] : [])]),
    ...list("The failing schedule", (finding.interleaving ?? []).flatMap(scheduleLines).slice(0, MAX_SCHEDULE_LINES)),
    ...list("The actions that lead to it", finding.actions ?? []),
    ...list("Wrong rows", samples),
  ];
}

/** `root` is the repository's, since that is where the builder stands. */
export function briefOf({ entry, reproFile }: FixableFinding, before: Result, root: string): string {
  const finding = before.findings.find(({ id }) => id === entry.id);
  const facts = {
    Where: entry.where,
    Claim: entry.claim,
    Reality: entry.reality,
    Blast: entry.blast,
    Repro: reproFile,
  };
  const lines = Object.entries(facts).map(([name, text]) => `${name}: ${text}`);
  return [...lines, ...(finding ? evidenceOf(finding, before, root) : [])].join("\n");
}
