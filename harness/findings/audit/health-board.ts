/** The Health board: one row for each journey, target and station, as its latest run left it. */
import type { Result } from "../../model/result.ts";
import { markdownText } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import { sayStation, sayTime } from "../wording.ts";
import type { Draft } from "./draft.ts";
import type { Span } from "./outline.ts";

const COLUMNS = ["Journey", "Target", "Station", "Verdict", "Depth", "Risk", "Last run"];
const RUN_TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d UTC$/;
const MAX_VERDICT_LENGTH = 200;

export function updateHealthBoard(draft: Draft, result: Result): void {
  const fresh = new Map(rowsOf(result).map((cells) => [cells[2], cells]));
  const table = findTable(draft);
  if (!table) {
    const rows = [COLUMNS, COLUMNS.map(() => "---"), ...fresh.values()];
    draft.insertParagraph(draft.section("Health board").end, draft.text(rows.map(rowText)));
    return;
  }
  const [ownJourney, ownTarget] = placeOf(result);
  for (let line = table.start; line < table.end; line++) {
    const cells = cellsOf(draft.line(line));
    const [journey, target, station] = cells;
    const isOwn = journey === ownJourney && target === ownTarget && RUN_TIME.test(cells[COLUMNS.length - 1] ?? "");
    if (!isOwn) continue;
    const addedByPeople = cells.slice(COLUMNS.length);
    const row = fresh.get(station);
    fresh.delete(station);
    if (row) draft.replace(line, [rowText([...row, ...addedByPeople])]);
    // The station is gone, and its old verdict would read as a current one. A shard sees only some stations.
    else if (!result.shard && !addedByPeople.some(Boolean)) draft.replace(line, []);
  }
  if (fresh.size > 0) draft.insert(table.end, draft.text([...fresh.values()].map(rowText)));
}

function placeOf(result: Result): string[] {
  return [result.journey ?? "(check)", result.target].map(markdownText);
}

function rowsOf(result: Result): string[][] {
  const rows = result.stations.map((station) => {
    const verdict = clip(sayStation(station, result.findings, result.dismissed), MAX_VERDICT_LENGTH);
    return [station.name, verdict, station.depth, station.risk.toFixed(2)];
  });
  if (rows.length === 0) rows.push(["(none)", "nothing was verified", "", ""]);
  return rows.map((cells) => [...placeOf(result), ...cells.map(markdownText), sayTime(result.startedAt)]);
}

/** The rows of Gauntlet's own table. Other tools may keep tables in the same section. */
function findTable(draft: Draft): Span | undefined {
  const section = draft.section("Health board");
  for (let line = section.start; line < section.end; line++) {
    const cells = draft.outline.code.has(line) ? [] : cellsOf(draft.line(line));
    if (!COLUMNS.every((column, index) => cells[index] === column)) continue;
    let end = line + 1;
    while (end < section.end && draft.line(end).trimStart().startsWith("|")) end++;
    return { start: line + 1, end };
  }
  return undefined;
}

function cellsOf(line: string): string[] {
  const cells = line.split(/(?<!\\)\|/).map((cell) => cell.trim());
  return cells.slice(1, cells.at(-1) === "" ? -1 : undefined);
}

function rowText(cells: readonly string[]): string {
  return `| ${cells.join(" | ")} |`;
}
