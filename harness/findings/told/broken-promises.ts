/** Where the plain journey's rows contradict what the user was told: a value that was not saved, wiped, moved or copied. */
import type { Finding, Sample } from "../../model/result.ts";
import { namesIn, withoutOwnNames } from "../../model/route.ts";
import { type Cell, placeOf } from "../../record/requests/cells.ts";
import { uniqueBy } from "../../support/group.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import { type Control, draftFinding } from "../finding.ts";
import { copiedIn } from "./copied.ts";
import { type LostAlong, lostAlongIn } from "./lost-along.ts";
import { type Journey, notGivenBackIn } from "./not-given-back.ts";
import { type NotShown, notShownIn } from "./not-shown.ts";
import { type Save, savesIn, sayTold } from "./saves.ts";
import { type Shifted, shiftedIn } from "./shifted.ts";
import { statesKeptIn } from "./state-kept.ts";
import { type Surroundings, type Unsaved, unsavedIn } from "./unsaved.ts";
import { type Wiped, wipedIn } from "./wiped.ts";

const MAX_QUOTED_CHARS = 60;
const PLAIN_JOURNEY = "It happened on the plain journey, with nothing repeated, changed or made to fail.";

export interface BrokenPromise {
  finding: Finding;
  control: Control;
  /** Where the value belongs, if some row shows that. */
  table?: string;
}

export function brokenPromises(around: Surroundings): BrokenPromise[] {
  const saves = savesIn(around.steps, around.shapes).filter(({ step }) => !step.failure);
  const made = around.steps.flatMap(({ changes }) => changes.flatMap(({ rows }) => rows));
  const ownNames = new Set(made.flatMap(({ before, after }) => (after && !before ? namesIn(after) : [])));
  const lost = lostAlongIn(saves, around).filter(({ cell }) => !around.isScratch(cell.table));
  const found = saves.flatMap((save, index) => {
    const route = withoutOwnNames(save.exchange.event.route, ownNames);
    const [unsaved, wiped] = [unsavedIn(save, around), wipedIn(save, saves.slice(0, index))];
    return [
      ...ofUnsaved(save, route, surestFirst(unsaved), around),
      ...ofWiped(save, route, surestFirst(wiped), around),
      ...ofShifted(save, route, surestFirst(shiftedIn(save)), around),
      ...ofCopied(save, route, around),
      ...ofNotShown(save, route, notShownIn(save, saves.slice(0, index))),
      ...lost.filter((one) => one.save === save).map((one) => ofLostAlong(one, route, around)),
    ];
  });
  const ordered = found.toSorted(
    (a, b) => Number(b.control.verdict === "cleared") - Number(a.control.verdict === "cleared"),
  );
  const perStep = uniqueBy(ordered, ({ finding }) => `${finding.kind} ${finding.step}`);
  return uniqueBy(perStep, ({ finding }) => finding.fingerprint);
}

export function amountsKept(journey: Journey): BrokenPromise[] {
  const found = notGivenBackIn(journey).map(({ supply, column, by, takenIn, undoneIn, undoing }): BrokenPromise => {
    const { table, before, after } = supply;
    const cell = { table, column, row: supply, before: before?.[column] ?? null, after: after?.[column] ?? null };
    const finding = draftFinding(["not-given-back", placeOf(cell), undoing], {
      kind: "mismatch",
      step: undoneIn.title,
      claim: "What was taken for a row is given back when that row is deleted, cancelled or refunded.",
      reality: `${placeOf(cell)} was not put back. "${takenIn.title}" moved it by ${by}, and "${undoneIn.title}" ${undoing}.`,
      blast: `Anyone who does "${undoneIn.title}".`,
      samples: [sampleOf(cell, cell.before, { shapes: [...journey.shapes.values()] })],
    });
    const question = `Is "${undoneIn.title}" meant to leave ${placeOf(cell)} as it is?`;
    return { finding, control: controlOf(false, question), table };
  });
  return uniqueBy(found, ({ finding }) => finding.fingerprint);
}

export function statesKept(journey: Journey): BrokenPromise[] {
  return statesKeptIn(journey).map(({ parent, column, child, setIn, undoneIn }) => {
    const { table, before, image } = parent;
    const cell = { table, column, row: parent, before: before?.[column] ?? null, after: image[column] ?? null };
    const finding = draftFinding(["state-kept", placeOf(cell), child.table], {
      kind: "mismatch",
      step: undoneIn.title,
      claim: "What a payment has settled is open again when that payment is deleted.",
      reality: `${placeOf(cell)} stays ${quoted(cell.after ?? "")} after "${undoneIn.title}". That undid the row of ${child.table} with which "${setIn.title}" had set it.`,
      blast: `Anyone who does "${undoneIn.title}".`,
      samples: [sampleOf(cell, cell.before, { shapes: [...journey.shapes.values()] })],
    });
    const question = `Is "${undoneIn.title}" meant to leave ${placeOf(cell)} as it is?`;
    return { finding, control: controlOf(false, question), table };
  });
}

function ofUnsaved(save: Save, route: string, all: Unsaved[], around: Surroundings): BrokenPromise[] {
  const [first] = all;
  if (!first) return [];
  const { entry, wasReopened, isCertain, home } = first;
  const reopened = wasReopened ? ` Read again, it is still ${quoted(entry.old)}.` : "";
  const finding = draftFinding(["unsaved", route], {
    kind: "unsaved",
    step: save.step.title,
    claim: "What the user is told has been saved is stored.",
    reality: `${entry.label} was set to ${quoted(entry.typed)}, and that was stored nowhere. ${sayTold(save)}.${reopened}`,
    blast: `Anyone who saves through ${route}. Lost here: ${all.map((one) => one.entry.label).join(", ")}.`,
    told: save.message,
    samples: all.flatMap((one) => (one.home ? [sampleOf(one.home, one.entry.typed, around)] : [])),
  });
  const question = `Is ${entry.label} meant not to be stored by ${route}?`;
  return [{ finding, control: controlOf(isCertain, question), table: home?.table }];
}

function ofWiped(save: Save, route: string, all: Wiped[], around: Surroundings): BrokenPromise[] {
  const [first] = all;
  if (!first) return [];
  const { cell, earlier, isCertain } = first;
  const edited = save.entries.map(({ label }) => label).join(", ");
  const finding = draftFinding(["wiped", route, cell.table], {
    kind: "wiped",
    step: save.step.title,
    claim: "A save keeps what the user did not touch.",
    reality: `${placeOf(cell)} lost ${quoted(cell.before ?? "")}, which the user had entered in "${earlier.step.title}". They changed only ${edited}.`,
    blast: `Anyone who saves through ${route}. Wiped here: ${all.map((one) => placeOf(one.cell)).join(", ")}.`,
    told: save.message,
    samples: all.map((one) => sampleOf(one.cell, one.cell.before, around)),
  });
  const question = `Is a change of ${edited} meant to clear ${placeOf(cell)}?`;
  return [{ finding, control: controlOf(isCertain, question), table: cell.table }];
}

function ofLostAlong({ save, cell, how, with: other }: LostAlong, route: string, around: Surroundings): BrokenPromise {
  const [step, text] = [`"${save.step.title}"`, `${placeOf(cell)}, which held ${quoted(cell.before ?? "")}`];
  const { reality, question } = {
    moved: {
      reality: `${step} moves a row and loses its ${text}.`,
      question: `Is ${placeOf(cell)} meant to be cleared when its row moves?`,
    },
    copied: {
      reality: `${step} copies a row without its ${text}.`,
      question: `Is ${placeOf(cell)} meant to be left out of a copy?`,
    },
    deleted: {
      reality: `${step} also deletes a row with ${text}. That row began with no tie to ${other}.`,
      question: `Are rows of ${cell.table} meant to go with their row of ${other}?`,
    },
    emptied: {
      reality: `${step} removes a row of ${other}, and also deletes its parent, with ${text}.`,
      question: `Is a row of ${cell.table} meant to go when one of its ${other} is removed?`,
    },
    edited: {
      reality: `${step} changes a row of ${other}, and deletes the ${quoted(cell.before ?? "")} that the user had added to it in ${cell.table}.`,
      question: `Is ${step} meant to delete rows of ${cell.table}?`,
    },
    shared: {
      reality: `${step} also changes the row of ${other} that it was copied from. Both point at one ${text}.`,
      question: `Is a copy meant to share its row of ${cell.table} with the original?`,
    },
  }[how];
  const finding = draftFinding(["wiped", route, cell.table], {
    kind: "wiped",
    step: save.step.title,
    claim: "What the user entered survives a move, a copy, and a change to something else.",
    reality,
    blast: `Anyone who sends ${route}.`,
    told: save.message,
    samples: cell.row.after ? [sampleOf(cell, cell.before, around)] : [],
  });
  return { finding, control: controlOf(false, question), table: cell.table };
}

function ofNotShown(save: Save, route: string, notShown: NotShown | undefined): BrokenPromise[] {
  if (!notShown) return [];
  const { entry, cell } = notShown;
  const finding = draftFinding(["wiped", route, cell.table], {
    kind: "wiped",
    step: save.step.title,
    claim: "An edit form opens with what is stored.",
    reality: `${entry.label} opens ${entry.old ? `as ${quoted(entry.old)}` : "empty"} in "${save.step.title}", while ${placeOf(cell)} is ${quoted(cell.before ?? "")}. The form's other fields are filled in.`,
    blast: `Anyone who saves through ${route}.`,
  });
  const question = `Is ${entry.label} meant to be typed again at every edit?`;
  return [{ finding, control: controlOf(false, question), table: cell.table }];
}

function ofShifted(save: Save, route: string, all: Shifted[], around: Surroundings): BrokenPromise[] {
  const [first] = all;
  if (!first) return [];
  const { cell, label, isCertain } = first;
  const edited = save.entries.map((entry) => entry.label).join(", ");
  const finding = draftFinding(["shifted-day", route, cell.table], {
    kind: "shifted-day",
    step: save.step.title,
    claim: "A save keeps the times that the user did not touch.",
    reality: `${placeOf(cell)} moved from ${cell.before} to ${cell.after}. The user left ${label} alone, and changed only ${edited}.`,
    blast: `Anyone who saves through ${route}. Moved here: ${all.map((one) => placeOf(one.cell)).join(", ")}.`,
    told: save.message,
    samples: all.map((one) => sampleOf(one.cell, one.cell.before, around)),
  });
  const question = `Is a change of ${edited} meant to move ${placeOf(cell)}?`;
  return [{ finding, control: controlOf(isCertain, question), table: cell.table }];
}

function ofCopied(save: Save, route: string, around: Surroundings): BrokenPromise[] {
  const cell = copiedIn(save, around);
  if (!cell) return [];
  const finding = draftFinding(["duplicate", "edit", route, cell.table], {
    kind: "duplicate",
    step: save.step.title,
    claim: "An edit changes the row that its form was filled from.",
    reality: `${cell.table} got a second row with ${quoted(cell.after ?? "")}. The one that was edited is as it was, and both are shown.`,
    blast: `Anyone who saves through ${route}.`,
    told: save.message,
  });
  const question = `Is "${save.step.title}" meant to make a copy?`;
  return [{ finding, control: controlOf(false, question), table: cell.table }];
}

function surestFirst<T extends { isCertain: boolean }>(some: T[]): T[] {
  return some.toSorted((left, right) => Number(right.isCertain) - Number(left.isCertain));
}

function controlOf(isCertain: boolean, question: string): Control {
  return isCertain
    ? { verdict: "cleared", explanation: PLAIN_JOURNEY }
    : { verdict: "may-be-intended", explanation: PLAIN_JOURNEY, question };
}

function sampleOf(cell: Cell, expected: string | null, { shapes }: Pick<Surroundings, "shapes">): Sample {
  const { table, column, row, after } = cell;
  const key = shapes.find(({ name }) => name === table)?.key ?? [];
  return {
    problem: "differs",
    table,
    key: Object.fromEntries(key.map((name) => [name, row.after?.[name] ?? null])),
    expected: { [column]: expected },
    actual: { [column]: after },
  };
}

function quoted(text: string): string {
  return text === "" ? "empty" : `"${clip(oneLine(text), MAX_QUOTED_CHARS)}"`;
}
