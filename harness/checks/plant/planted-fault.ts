/** A trial is one planted fault and what the check made of it. The trials of one check add up to its `Planting`. */

import type { Invariant, Shadow } from "../../project/check.ts";
import { judgeInvariant } from "../invariant.ts";
import type { CheckOutcome, Planting } from "../outcome.ts";
import type { OpenSource } from "../read/source.ts";
import { reconcile } from "../shadow/reconcile.ts";
import type { ValueFault } from "./faults.ts";

export interface PlantedFault {
  /** `table.column`, where the fault was in a stored column. */
  column?: string | undefined;
  /** Not set for a missing or a doubled row. */
  fault?: ValueFault | undefined;
  caught: boolean;
  /** A shadow worked out another value than the app's. Losing or gaining rows is not that. */
  sawWrongValue: boolean;
}

/** The verdict alone: nobody needs the inputs behind a planted fault. */
export async function judge(check: Shadow | Invariant, open: OpenSource, signal: AbortSignal): Promise<CheckOutcome> {
  if (check.kind === "invariant") return judgeInvariant(check, open("over", check.over));
  const sides = { actual: open("actual", check.actual), from: open("from", check.from) };
  return (await reconcile(check, sides, signal)).outcome;
}

/** A check that throws has not caught the fault: with real data, it would be unverified. */
export async function observe(
  baseline: CheckOutcome,
  run: () => Promise<CheckOutcome>,
): Promise<Pick<PlantedFault, "caught" | "sawWrongValue">> {
  const outcome = await run().catch(() => undefined);
  const caught = outcome !== undefined && outcome.wrong > baseline.wrong;
  return { caught, sawWrongValue: caught && Boolean(outcome.columns?.differing.length) };
}

/**
 * A shadow that copies its answer from the column that it checks still notices a row that is gone from one side.
 * That says nothing of its values, so a shadow that compares values gets credit only once it has seen a wrong one.
 */
export function sumUp(trials: PlantedFault[], baseline: CheckOutcome, reads: string[]): Planting {
  const comparesValues = Boolean(baseline.columns?.compared.length);
  const telling = trials.filter(({ caught, fault }) => caught && !(comparesValues && (!fault || fault.isNull)));
  const isEcho = comparesValues && !telling.some((trial) => trial.sawWrongValue);
  if (isEcho) return { planted: trials.length, caught: 0, reads, defends: [] };

  const defends = [...new Set(telling.flatMap((trial) => trial.column ?? []))].sort();
  const catches = (sort: ValueFault["sort"], column: string): boolean =>
    telling.some((trial) => trial.column === column && trial.fault?.sort === sort);
  const isOnlyAFloor =
    defends.length > 0 && defends.every((column) => catches("negative", column) && !catches("off-by-one", column));
  const caught = trials.filter((trial) => trial.caught).length;
  return { planted: trials.length, caught, reads, defends, floors: isOnlyAFloor ? defends : undefined };
}
