/**
 * What became of a value that its form allows. Only an app that wrote the value's row has taken the form, so a refusal
 * that answers like a success is never blamed. One field may decide what happens to another, so only a value that was
 * changed alone can be a finding.
 */
import type { Sample } from "../../model/result.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, placeOf, wasWritten } from "../../record/requests/cells.ts";
import { rounded } from "../effects/amounts.ts";
import { quoted } from "../effects/changes.ts";
import type { EffectComparer } from "../effects/comparer.ts";
import type { Effect } from "../effects/effect.ts";
import { isAbout, SCALES } from "../requests/form.ts";
import { type Home, holds, isEmpty } from "../requests/homes.ts";
import type { Defect, Evidence, Judgement, TrialCase } from "../trial.ts";
import { judgeRefusal } from "./edited.ts";

export interface Entered extends Home {
  value: string;
  /** It is empty or zero, and rows of its table have had that. */
  isUsual?: boolean;
}

export interface EnteredCase extends TrialCase {
  entered: Entered[];
}

type Fate = { type: "stored" | "not-taken" | "unclear" } | { type: "ignored" | "replaced" | "cut"; cell: Cell };

const CONTROL = "The form allows this value, and the app wrote its row.";

export const UNSAVED: Defect = {
  kind: "unsaved",
  claim: "Every value that a form allows is stored, or refused.",
  control: CONTROL,
};

const ALTERED: Defect = { kind: "mangled", claim: "A value is stored as it was typed.", control: CONTROL };

export function judgeEntered(evidence: Evidence, { entered }: Pick<EnteredCase, "entered">): Judgement {
  const { attempt, comparer } = evidence;
  const [answer] = attempt.answers;
  if (!answer) return { verdict: "held", reason: "value-refused" };
  const refusal = judgeRefusal(evidence);
  if (refusal && refusal.reason !== "nothing-left") return refusal;
  const fates = entered.map((one) => fateOf(one, attempt.effect, comparer));
  if (wasRefused(answer)) return { verdict: "held", reason: "value-refused" };
  if (fates.every(({ type }) => type === "stored")) return { verdict: "held", reason: "values-stored" };

  const [one, more] = entered;
  const [fate] = fates;
  if (!one || more || !fate || !("cell" in fate)) return { verdict: "unverified", reason: "values-unclear" };
  const key = comparer.keyOf(fate.cell.table, fate.cell.row.after ?? {});
  return fate.type === "cut" ? judgeCut(one, fate.cell, key) : judgeIgnored(one, fate.cell, key);
}

export function fateOf(entered: Entered, effect: Effect, comparer: EffectComparer): Fate {
  const { cell: usual, value, sort } = entered;
  const keyOf = ({ table, row }: Cell): string => JSON.stringify(row.before && comparer.keyOf(table, row.before));
  const cells = cellsOf(effect).filter(({ row }) => row.after);
  const inColumn = cells.filter((one) => placeOf(one) === placeOf(usual));
  const cell = inColumn.find((one) => keyOf(one) === keyOf(usual));
  // A new address may wait in another column until it is confirmed.
  const isDistinctive = value !== "" && value !== "0" && sort !== "tick";
  const mayHoldIt = isDistinctive ? [...inColumn, ...cells.filter(wasWritten)] : usual.row.before ? [] : inColumn;
  if ([...mayHoldIt, ...(cell ? [cell] : [])].some(({ after }) => holds(after, value, sort))) return { type: "stored" };
  if (!cell) return { type: "not-taken" };

  if (cell.after === usual.after && (usual.row.before || value !== "0")) return { type: "ignored", cell };
  if (value === "0" && !isEmpty(cell.after) && !usual.row.before) return { type: "replaced", cell };
  return isCut(entered, cell.after) ? { type: "cut", cell } : { type: "unclear" };
}

function isCut({ sort, value, cell }: Entered, stored: string | null): boolean {
  if (stored === null || stored === "") return false;
  if (sort === "text") return value.startsWith(stored) && stored.length >= (cell.after ?? "").length;
  // Where a comma is the decimal mark, "1,234" is a little more than one.
  if (sort === "number" && value.includes(","))
    return SCALES.some((scale) => Number(stored) === Number.parseInt(value, 10) * scale);
  const near = (scale: number): boolean => Math.abs(Number(stored) / scale - Number(value)) < 1;
  return sort === "number" && !Number.isInteger(Number(value)) && SCALES.some(near);
}

function judgeIgnored({ control, sort, value, isUsual }: Entered, cell: Cell, key: Sample["key"]): Judgement {
  const label = control.label || control.name;
  const isEdit = cell.row.before !== null;
  // A zero in a new row may be raised to the least that makes sense.
  if (value === "0" && !isEdit && !isUsual && control.min === undefined)
    return { verdict: "held", reason: "value-harmless" };
  const done = sort === "tick" ? (value ? "ticked" : "unticked") : value === "" ? "emptied" : `set to ${quoted(value)}`;
  const reality = `${label} was ${done} and saved, and ${placeOf(cell)} ${isEdit ? "is still" : "is"} ${quoted(cell.after)}.`;
  // A tick or a choice may be one that the row's state does not allow, and an empty field may be meant for other rows.
  const setsItsColumn = isEdit && control.value !== "" && sort !== "tick" && sort !== "choice";
  const isSure = setsItsColumn && (isUsual || (value !== "" && value !== "0"));
  const question = isSure ? undefined : `Is ${label} meant to be ignored when it is ${done} here?`;
  return broken("value-ignored", UNSAVED, { reality, question, samples: [sampleOf(cell, key, value)] });
}

function judgeCut({ control, sort, value }: Entered, cell: Cell, key: Sample["key"]): Judgement {
  const stored = cell.after ?? "";
  const label = control.label || control.name;
  if (sort === "text") {
    const reality = `${placeOf(cell)} kept only ${stored.length} of the ${value.length} characters that were typed into ${label}.`;
    const question = control.maxLength ? undefined : `Is ${label} meant to be cut short without a word?`;
    return broken("value-altered", ALTERED, { reality, question, samples: [], tables: [cell.table] });
  }
  if (value.includes(",")) {
    const reality = `${label} was typed as ${value}, and ${placeOf(cell)} is ${stored}. All after the comma was dropped.`;
    // With no decimal point beside it, the comma may have been read as one, and the number rounded.
    const question = value.includes(".")
      ? undefined
      : `Is ${value} meant to be read as ${Number.parseInt(value, 10)} in ${label}?`;
    return broken("value-altered", ALTERED, { reality, question, samples: [], tables: [cell.table] });
  }
  const scale = SCALES.find((one) => Math.abs(Number(stored) / one - Number(value)) < 1) ?? 1;
  const expected = rounded(Number(value) * scale);
  // Rounding to a coarser unit may be meant. A cent that is lost from a sum of whole cents is not.
  const lostCent =
    isAbout(Number(stored) / scale, Number(value) - 0.01) &&
    !/[05]$/.test(String(Math.round(expected * (100 / scale)) - 1));
  const reality = `${label} was set to ${value}, and ${placeOf(cell)} is ${stored}.`;
  const question = lostCent ? undefined : `Is ${label} meant to be rounded, although its form takes ${value}?`;
  return broken("value-altered", ALTERED, { reality, question, samples: [sampleOf(cell, key, String(expected))] });
}

function sampleOf({ table, column, after }: Cell, key: Sample["key"], expected: string): Sample {
  return { problem: "differs", table, key, expected: { [column]: expected }, actual: { [column]: after } };
}

function broken(
  reason: Judgement["reason"],
  defect: Defect,
  found: { reality: string; question?: string; samples: Sample[]; tables?: string[] },
): Judgement {
  const { tables = found.samples.flatMap(({ table }) => table ?? []) } = found;
  return { verdict: "broken", reason, symptom: { ...found, tables, defect, leadsWithHarm: true } };
}
