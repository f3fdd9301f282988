import { rigFinding } from "../findings/finding.ts";
import type { Finding } from "../model/result.ts";
import { failedExample } from "./examples.ts";
import type { Registered } from "./stations/registry.ts";
import { Scoreboard } from "./stations/scoreboard.ts";
import { checksOf } from "./stations/station-check.ts";

/** A scoreboard for these stations' checks. A shadow that fails its own examples is struck off it, as a rig fault. */
export function openScoreboard(stations: Registered[]): { board: Scoreboard; faults: Finding[] } {
  const checks = checksOf(stations);
  const board = new Scoreboard(checks);
  const faults = checks.flatMap((entry) => {
    const { check, station } = entry;
    const failure = "derive" in check ? failedExample(check) : null;
    if (failure === null) return [];
    board.disqualify(entry, "It fails one of its own examples.");
    const control = "A shadow that misreads the spec cannot judge the app. Correct `derive`, or the example.";
    return [
      rigFinding({
        station: station.name,
        check: check.name,
        claim: `"${check.name}" passes its own examples.`,
        reality: failure,
        control,
      }),
    ];
  });
  return { board, faults };
}
