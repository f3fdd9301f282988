/** Risk is what rests on a station plus what smells off there. It decides only where the depth goes. */

import type { Smell, Stakes } from "../../model/result.ts";
import type { TableChange } from "../../model/tables.ts";
import { count } from "../../support/text/words.ts";

export interface RiskInputs {
  stakes: Stakes;
  /** The stations that it hands off to. */
  dependents: string[];
  /** The journey's writes to its tables. */
  changes: TableChange[];
  smells: Smell[];
  /** A step that touches it is marked `once`. */
  hasOnceStep: boolean;
  hasFinding: boolean;
}

const STAKES: Record<Stakes, number> = { low: 0.05, medium: 0.25, high: 0.45 };

export function riskOf(inputs: RiskInputs): { risk: number; reasons: string[] } {
  const { stakes, dependents, changes, smells } = inputs;
  const rows = changes.reduce((sum, { inserted, updated, deleted }) => sum + inserted + updated + deleted, 0);
  const smellKinds = [...new Set(smells.map(({ kind }) => kind.replaceAll("-", " ")))];
  const counter = counterIn(changes);
  const parts: [weight: number, reason: string][] = [
    [STAKES[stakes], `${stakes} stakes`],
    [Math.min(0.12, 0.04 * dependents.length), `leads to writes at ${dependents.join(", ")}`],
    [Math.min(0.12, 0.04 * Math.log10(rows + 1)), `${count(rows, "row")} written`],
    [counter ? 0.1 : 0, `keeps a running number (${counter})`],
    [inputs.hasOnceStep ? 0.1 : 0, "a step that must happen only once"],
    [Math.min(0.15, 0.05 * smellKinds.length), `smells: ${smellKinds.join(", ")}`],
    [inputs.hasFinding ? 0.2 : 0, "something is already wrong here"],
  ];
  const present = parts.filter(([weight]) => weight > 0);
  const total = present.reduce((sum, [weight]) => sum + weight, 0);
  return { risk: Math.min(1, Math.round(total * 100) / 100), reasons: present.map(([, reason]) => reason) };
}

/** A small number that was changed in place is where updates get lost. */
function counterIn(changes: TableChange[]): string | undefined {
  const isAmount = (value: string | null | undefined): boolean => /^-?\d{1,9}(\.\d+)?$/.test(value ?? "");
  for (const { table, rows } of changes) {
    for (const { before, after } of rows) {
      const moved = Object.keys(before ?? {}).find(
        (name) => before?.[name] !== after?.[name] && isAmount(before?.[name]) && isAmount(after?.[name]),
      );
      if (moved) return `${table}.${moved}`;
    }
  }
  return undefined;
}
