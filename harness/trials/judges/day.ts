/**
 * The user picks a day, and it must be that day wherever they are. An instant may rightly differ from zone to zone, so
 * only two things count: a column that holds a bare day, and the day that the page shows afterwards.
 */
import { type Cell, cellsOf, placeOf, wasWritten } from "../../record/requests/cells.ts";
import type { Effect } from "../effects/effect.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";

export const DAY = /^\d{4}-\d\d-\d\d$/;
const DAY_MS = 86_400_000;
const LOCALES = ["en-US", "en-GB", "de-DE", "fr-FR", "es-ES", "nl-NL", "ja-JP"];
const FORMATS: Intl.DateTimeFormatOptions[] = [
  {},
  { dateStyle: "short" },
  { day: "2-digit", month: "2-digit", year: "numeric" },
  { day: "numeric", month: "short" },
  { day: "2-digit", month: "short" },
  { day: "numeric", month: "long" },
];

export interface DayCase extends TrialCase {
  zone: string;
  /** As it was typed: `2030-05-06`. */
  day: string;
  /** The page's text after the step in the journey itself. */
  usualText: string;
  /** What the step wrote and showed in the latest attempt, if it was reached. */
  seen(): { changes: Effect; text: string } | undefined;
}

export function judgeDay({ comparer, request }: Evidence, { zone, day, usualText, seen }: DayCase): Judgement {
  const there = seen();
  if (!there)
    return { verdict: "unverified", reason: "not-set-up", detail: "The journey did not reach the step there." };
  const neighbours = [shifted(day, -1), shifted(day, 1)];
  const daysIn = (changes: Effect): Cell[] =>
    cellsOf(comparer.inView(changes)).filter((cell) => wasWritten(cell) && DAY.test(cell.after ?? ""));
  const [here, away] = [daysIn(request.step.changes), daysIn(there.changes)];
  const holds = (cells: Cell[], place: string, value: string): boolean =>
    cells.some((cell) => placeOf(cell) === place && cell.after === value);
  // Near today, a day may well be the day of the request, which does differ by zone.
  const isNearToday = Math.abs(Date.parse(day) - Date.now()) < 2 * DAY_MS;
  const question = isNearToday
    ? "Is that the day on which the request was made, and not the one that was typed?"
    : undefined;

  // The journey itself may have run in the zone where it goes wrong.
  const sides = [
    { where: `in ${zone}`, right: here, wrong: away, rightText: usualText, wrongText: there.text },
    { where: `here, and not in ${zone}`, right: away, wrong: here, rightText: there.text, wrongText: usualText },
  ];
  for (const { where, right, wrong } of sides) {
    const cell = wrong.find(
      (one) =>
        neighbours.includes(one.after ?? "") && holds(right, placeOf(one), day) && !holds(wrong, placeOf(one), day),
    );
    if (!cell) continue;
    const { table, column, row, after } = cell;
    const key = comparer.keyOf(table, row.after ?? {});
    const sample = {
      problem: "differs",
      table,
      key,
      expected: { [column]: day },
      actual: { [column]: after },
    } as const;
    const reality = `${placeOf(cell)} holds ${after} when a user types ${day} ${where}.`;
    return {
      verdict: "broken",
      reason: "day-stored-shifted",
      symptom: { reality, samples: [sample], tables: [table], question, leadsWithHarm: true },
    };
  }
  for (const { where, rightText, wrongText } of sides) {
    const other = neighbours.find((one) => isShownInstead(day, one, rightText, wrongText));
    if (!other) continue;
    const reality = `The page shows ${other} when a user types ${day} ${where}.`;
    return {
      verdict: "broken",
      reason: "day-shown-shifted",
      symptom: { reality, samples: [], tables: [], question, leadsWithHarm: true },
    };
  }
  return { verdict: "held", reason: "same-day" };
}

/** With a time beside it, it is an instant, and that is shown in the reader's zone on purpose. */
function isShownInstead(day: string, other: string, rightText: string, wrongText: string): boolean {
  const [right, wrong] = [rightText, wrongText].map((text) => text.replace(/^.*\d:\d\d.*$/gm, "")) as [string, string];
  return timesShown(day, wrong) < timesShown(day, right) && timesShown(other, wrong) > timesShown(other, right);
}

export function timesShown(day: string, text: string): number {
  const written = LOCALES.flatMap((locale) =>
    FORMATS.map((format) => new Date(day).toLocaleDateString(locale, { ...format, timeZone: "UTC" })),
  );
  const patterns = [...new Set([day, ...written])].map((form) => form.replace(/[.]/g, "\\.").replace(/\s/g, "\\s"));
  return text.match(new RegExp(`(?<!\\d)(${patterns.join("|")})(?!\\d)`, "gi"))?.length ?? 0;
}

function shifted(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}
