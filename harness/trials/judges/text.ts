/**
 * Text may be stored in any form, as long as it comes back. Text that comes back changed is sent in again, as a save of
 * the untouched form would send it. Cleaning gives the same result the second time, and mangling does not.
 */
import type { Exchange } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, placeOf, wasWritten } from "../../record/requests/cells.ts";
import { type Shown, shownBy } from "../../record/requests/shown.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import type { Effect } from "../effects/effect.ts";
import type { Evidence, Judgement, TrialCase } from "../trial.ts";
import { judgeRefusal } from "./edited.ts";

export const ODD_CHARACTERS = `& < ' " é 😀`;

/** Odd text for one field. */
export interface Probe {
  fieldId: string;
  /** A word in it that nothing else holds, by which it is found again. */
  mark: string;
  text: string;
  /** `table.column` for each column that took the journey's text. */
  homes: string[];
  /** The request changes a row that was there, so the text will be loaded into its form again. */
  isEdit: boolean;
  /** Where the journey's own text was shown. */
  view?: Pick<Shown, "where" | "name"> & { read: Exchange };
}

/** What became of a probe. */
export interface Fate {
  probe: Probe;
  cell: Cell;
  stored: string;
  shown?: Shown;
}

export interface TextCase extends TrialCase {
  probes: Probe[];
  /** The pages and the data that were read after the latest attempt. */
  views(): Exchange[];
  /** What a browser showed after it, where an API gave some text back changed. */
  drawn?(): Shown[];
  /** Set when this case sends what came back from those. */
  first?: Fate[];
}

const ESCAPED = /&(amp|lt|quot|apos|eacute|#x?[\da-f]+);|\\['"]|''/i;
const MISREAD = /Ã©|ðŸ|ð\u009f|\uFFFD/;
const LOST = /(é|")\s\?+\s|["\s]\?\s\?|(é|" )\s?$/;
const MAX_QUOTED_CHARS = 80;

export function judgeText(evidence: Evidence, played: TextCase): Judgement {
  const refusal = judgeRefusal(evidence);
  if (refusal) return refusal;
  const fates = fatesOf(played.probes, evidence.attempt.effect, played.views(), played.drawn?.());
  if (fates.length === 0) return { verdict: "held", reason: "value-refused" };
  if (played.first) return judgeSecondSave(played.first, fates, evidence);

  const garbled = fates.find(isGarbled);
  if (!garbled) return { verdict: "held", reason: fates.some(textToResend) ? "text-changed" : "text-kept" };
  const isSeen = MISREAD.test(garbled.shown?.value ?? "");
  const reality = `${placeOf(garbled.cell)} holds ${quoted(garbled.stored, garbled)} where the user typed ${quoted(garbled.probe.text, garbled)}.`;
  const question = isSeen ? undefined : `Is ${placeOf(garbled.cell)} meant to lose accents or emoji?`;
  return broken("text-garbled", garbled, reality, evidence, question);
}

function judgeSecondSave(first: Fate[], second: Fate[], evidence: Evidence): Judgement {
  const changed = first.flatMap((fate) => {
    const again = second.find(({ probe }) => probe === fate.probe);
    return again && plain(again.stored) !== plain(fate.stored) ? [{ fate, again }] : [];
  });
  const { fate, again } = changed.find((one) => isCertain(one.fate)) ?? changed[0] ?? {};
  if (!fate || !again) return { verdict: "held", reason: "text-stable" };
  const reality =
    `${placeOf(fate.cell)} is mangled: ${quoted(fate.probe.text, fate)} comes back as ${quoted(textToResend(fate) ?? "", fate)}, ` +
    `and saving that untouched stores ${quoted(again.stored, fate)}.`;
  const question = `Is ${placeOf(fate.cell)} always decoded before a user sees it or edits it?`;
  return broken("text-unstable", again, reality, evidence, isCertain(fate) ? undefined : question);
}

/** A script may decode what an API gives it, or put it into the page as markup. A form and a page's text are what the user sees. */
function isCertain({ shown }: Fate): boolean {
  return shown !== undefined && shown.where !== "json";
}

export function fatesOf(probes: Probe[], effect: Effect, views: Exchange[], drawn: Shown[] = []): Fate[] {
  const written = cellsOf(effect).filter(wasWritten);
  return probes.flatMap((probe): Fate[] => {
    const isMarked = (text: string | null): boolean => hasMark(text ?? "", probe);
    const cells = written.filter((cell) => probe.homes.includes(placeOf(cell)) && isMarked(cell.after));
    // The source may stand beside a rendering of it.
    const cell = cells.find(({ after }) => plain(after ?? "") === plain(probe.text)) ?? cells[0];
    const all = views
      .flatMap(shownBy)
      .filter(({ where, name, value }) => where === probe.view?.where && name === probe.view.name && isMarked(value));
    const seen = drawn.filter(({ value }) => isMarked(value));
    // A page may decode the text that it shows, and not that in its edit form.
    const inBrowser =
      seen.find(({ where }) => where === "control") ?? seen.find(({ value }) => !probe.isEdit || ESCAPED.test(value));
    const shown = inBrowser ?? all.find(({ value }) => plain(value).includes(ODD_CHARACTERS)) ?? all[0];
    return cell ? [{ probe, cell, stored: cell.after ?? "", shown }] : [];
  });
}

/** What a save of the untouched form would send, unless that is what was sent the first time. */
export function textToResend({ probe, stored, shown }: Fate): string | undefined {
  if (shown && shown.where !== "text") return plain(shown.value) === plain(probe.text) ? undefined : shown.value;
  return ESCAPED.test(stored) && ESCAPED.test(shown?.value ?? stored) && !ESCAPED.test(probe.text) ? stored : undefined;
}

function isGarbled({ probe, stored, shown }: Fate): boolean {
  const odd = stored.slice(markAt(stored, probe));
  return (MISREAD.test(odd) || LOST.test(odd)) && !shown?.value.includes("é 😀");
}

export function hasMark(text: string, probe: Probe): boolean {
  return markAt(text, probe) >= 0;
}

function markAt(text: string, { mark }: Probe): number {
  return text.toLowerCase().indexOf(` ${mark}`);
}

function plain(text: string): string {
  return text.replaceAll("\r\n", "\n").trim();
}

/** The part after the mark, which is where the odd characters are. */
function quoted(text: string, { probe }: Fate): string {
  const odd = text.slice(Math.max(0, markAt(text, probe) + probe.mark.length + 1));
  return `«${clip(oneLine(odd).trim(), MAX_QUOTED_CHARS)}»`;
}

function broken(
  reason: Judgement["reason"],
  { cell: { table, column, row }, probe, stored }: Fate,
  reality: string,
  { comparer }: Evidence,
  question?: string,
): Judgement {
  const key = comparer.keyOf(table, row.after ?? {});
  const sample = {
    problem: "differs",
    table,
    key,
    expected: { [column]: probe.text },
    actual: { [column]: stored },
  } as const;
  return {
    verdict: "broken",
    reason,
    symptom: { reality, samples: [sample], tables: [table], question, leadsWithHarm: true },
  };
}
