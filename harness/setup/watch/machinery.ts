/** The machinery behind one click, as lines for the terminal. */

import type { HistoryEvent } from "../../model/events.ts";
import type { RowChange, TableChange } from "../../model/tables.ts";
import { foldEvents } from "../../record/attribution/fold.ts";
import { eventLineOf } from "../../report/html/event-lines.ts";
import { clip, count } from "../../support/text/words.ts";

const MAX_EVENT_LINES = 25;
const MAX_VALUE_LENGTH = 28;
const MAX_TEXT_LENGTH = 100;
export const SHOWN_ROWS_PER_TABLE = 3;

export function eventLines(events: HistoryEvent[]): string[] {
  const lines = foldEvents(events.toSorted((left, right) => left.at - right.at))
    .events.map((event) => eventLineOf(event, 0))
    .filter(({ kind, isNoise, error }) => error || !(isNoise || kind === "log" || kind === "span"));
  const shown = lines.filter(({ error }, index) => index < MAX_EVENT_LINES || error);
  const leftOut = lines.length - shown.length;
  return [
    ...shown.map(({ kind, text, outcome, error }) =>
      [`│ ${kind}: ${clip(text, MAX_TEXT_LENGTH)}`, outcome && `(${outcome})`, error && `✗ ${error}`]
        .filter(Boolean)
        .join(" "),
    ),
    ...(leftOut > 0 ? [`│ and ${count(leftOut, "more event")}, which the report holds`] : []),
  ];
}

export function rowLines(changes: TableChange[], label = "row"): string[] {
  return changes.flatMap(({ table, inserted, updated, deleted, rows }) => {
    const shown = rows.slice(0, SHOWN_ROWS_PER_TABLE);
    const leftOut = inserted + updated + deleted - shown.length;
    return [
      ...shown.map((row) => `│ ${label}: ${clip(describeRow(table, row), MAX_TEXT_LENGTH)}`),
      ...(leftOut > 0 ? [`│ and ${count(leftOut, "more row")} of ${table}`] : []),
    ];
  });
}

function describeRow(table: string, { before, after }: RowChange): string {
  const shown = (value: string | null | undefined): string => clip(value ?? "NULL", MAX_VALUE_LENGTH);
  const cells = Object.entries(after ?? before ?? {});
  if (!before || !after)
    return `${after ? "+" : "-"} ${table} ${cells.map(([name, value]) => `${name}=${shown(value)}`).join(", ")}`;
  const moved = cells.filter(([name, value]) => before[name] !== value);
  return `~ ${table} ${moved.map(([name, value]) => `${name}=${shown(before[name])} → ${shown(value)}`).join(", ")}`;
}
