/**
 * Slices are built side by side, and reach the branch one at a time. Final verification is a single lane,
 * so the commit that is verified is the very commit that the branch will point at.
 */

import pLimit from "p-limit";
import type { Host } from "../hosts/hosts.ts";
import type { SliceState } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { readySlices, takeStep } from "./steps.ts";

const IN_LANE: readonly SliceState[] = ["passed", "verifying", "verified"];
const AT_REST: readonly SliceState[] = ["integrated", "blocked"];

export async function driveSlices(run: Run, host: Host): Promise<void> {
  const lane = pLimit(1);
  const inFlight = new Map<string, Promise<void>>();
  // After a fault of the runtime itself no new step starts, but those under way are left to finish.
  const faults: unknown[] = [];
  const isIn = (states: readonly SliceState[], id: string): boolean => states.includes(run.slice(id).state);

  const stepWhile = async (id: string, goesOn: () => boolean): Promise<void> => {
    while (faults.length === 0 && goesOn()) await takeStep(run, id, () => host);
  };
  const drive = async (id: string): Promise<void> => {
    while (faults.length === 0 && !isIn(AT_REST, id)) {
      await stepWhile(id, () => !isIn([...IN_LANE, ...AT_REST], id));
      if (isIn(IN_LANE, id)) await lane(() => stepWhile(id, () => isIn(IN_LANE, id)));
    }
  };

  while (faults.length === 0) {
    const waiting = readySlices(run).filter(({ id }) => !inFlight.has(id));
    for (const { id } of waiting.slice(0, run.bounds.maximum_parallel_builders - inFlight.size)) {
      const flight = drive(id).catch((error) => void faults.push(error));
      inFlight.set(
        id,
        flight.finally(() => inFlight.delete(id)),
      );
    }
    if (inFlight.size === 0) return;
    await Promise.race(inFlight.values());
  }
  await Promise.all(inFlight.values());
  throw faults[0];
}
