/**
 * "Never negative" holds on any journey that types only positive numbers. Where a typed number reaches the column, such
 * a check gets its tick only once a trial has sent that request a negative one.
 */

import { savesIn } from "../findings/told/saves.ts";
import type { CheckResult } from "../model/result.ts";
import { placeOf, wasWritten } from "../record/requests/cells.ts";
import type { Run } from "./phases.ts";

/** Gives a function that takes the tick from such a check of a station, and leaves any other as it is. */
export function withoutUntriedFloors({
  journeyRun,
  rig,
  deep,
  board,
}: Run): (station: string, result: CheckResult) => CheckResult {
  const hasFloors = board.checks.some((check) => board.plantingOf(check)?.floors?.length);
  const saves = hasFloors ? savesIn(journeyRun?.steps ?? [], [...rig.state.shapes().values()]) : [];
  const untried = saves.filter(
    ({ exchange, fields }) =>
      fields.some(
        ({ kind, value }) =>
          (kind === "input" || (kind === "hidden" && !exchange.controls)) && /^\d+(\.\d+)?$/.test(value),
      ) && !deep?.sentWrongValuesTo(exchange.event.route),
  );
  return (station, result) => {
    const check = board.checks.find((one) => one.station.name === station && one.check.name === result.name);
    const floors = (check && board.plantingOf(check)?.floors) ?? [];
    const save = untried.find(({ cells }) => cells.some((cell) => wasWritten(cell) && floors.includes(placeOf(cell))));
    if (result.verdict !== "held" || !save) return result;
    const reason = `It held, but no trial sent "${save.step.title}" a negative number, so nothing tried to break it.`;
    return { ...result, verdict: "unverified", reason, isUntried: true };
  };
}
