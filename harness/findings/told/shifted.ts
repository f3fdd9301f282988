/**
 * A save that moves a time which its form showed and the user did not touch, as when it is shown in one zone and read in
 * another. Only a move by a zone's offset counts, and only when the user changed nothing but text: a new length, day or
 * zone may well move a time.
 */
import { type Cell, isSameName, wasWritten } from "../../record/requests/cells.ts";
import { type Save, shownUnder } from "./saves.ts";

export interface Shifted {
  cell: Cell;
  label: string;
  isCertain: boolean;
}

const QUARTER_HOUR_MS = 15 * 60_000;
const MAX_OFFSET_MS = 24 * 60 * 60_000;

export function shiftedIn({ exchange, entries, cells, reads }: Save): Shifted[] {
  if (entries.length === 0 || entries.some(({ isText }) => !isText)) return [];
  const untouched = (exchange.controls ?? []).filter(({ near, hidden, touched }) => near && !hidden && !touched);
  return cells.filter(wasWritten).flatMap((cell): Shifted[] => {
    const was = instantOf(cell.before);
    const by = Math.abs(instantOf(cell.after) - was);
    if (!(by > 0 && by <= MAX_OFFSET_MS && by % QUARTER_HOUR_MS === 0)) return [];
    const near = untouched.filter(({ loaded }) => Math.abs(instantOf(loaded) - was) <= MAX_OFFSET_MS);
    const control = near.find(({ name }) => isSameName(name, cell.column)) ?? near[0];
    if (!control) return [];
    const timesShown = (some: Save["reads"]["after"]): number[] =>
      some
        .map((read) => shownUnder(control.name, read))
        .flatMap((all) => (all.length > 0 ? all.filter((value) => value === control.loaded).length : []));
    const [before, after] = [timesShown(reads.before).at(-1), timesShown(reads.after)[0]];
    const wasReopened = Boolean(before) && after !== undefined;
    // A new place may bring a new zone, in which the clock shows what it did.
    if (wasReopened && after === before) return [];
    return [{ cell, label: control.label || control.name, isCertain: wasReopened }];
  });
}

/** Not a number for anything but a day or a time. One with no zone is read as UTC. */
function instantOf(text: string | null): number {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+)(Z|[+-]\d\d(?::\d\d)?)?)?$/.exec(text ?? "") ?? [];
  return day ? Date.parse(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`) : Number.NaN;
}
