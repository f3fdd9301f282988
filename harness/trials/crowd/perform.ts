/** Runs a crowd's moves from the state that the rig is in, and reconciles as it goes. */
import type { CheckOutcome } from "../../checks/outcome.ts";
import { brokenCheckFinding, type StationCheck } from "../../checks/stations/station-check.ts";
import type { Move } from "../../findings/repro/recipe.ts";
import type { Outcomes } from "../../journey/inspector.ts";
import type { JourneyRun } from "../../journey/journey-run.ts";
import type { Finding } from "../../model/result.ts";
import type { TableChange } from "../../model/tables.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import { CheckSchedule } from "./check-schedule.ts";
import { CrowdRun, type DeepStation } from "./crowd-run.ts";

const ROWS_TO_SEE_ACTORS = 1_000;

export interface Staging {
  journeyRun: JourneyRun;
  station: DeepStation;
  moves: Move[];
  /** The places of the actors that join. */
  places: number[];
  checks: StationCheck[];
  /** The journey's requests. A crowd sets off the same jobs, and waits for them as long as the journey had to. */
  requests: WriteRequest[];
  /** Also runs the station's checks along the way, and waits for late writes before it calls one broken. */
  isPatient: boolean;
  hasTime?(): boolean;
}

export interface Trouble {
  finding: Finding;
  afterMoves: number;
  broken?: { check: StationCheck; outcome: CheckOutcome };
}

export interface Performed {
  crowdRun: CrowdRun;
  /** By fingerprint. */
  troubles: Map<string, Trouble>;
  /** What the checks said at the end. */
  outcomes: Outcomes;
  changes: TableChange[];
}

export async function perform(staging: Staging): Promise<Performed> {
  const { journeyRun, station, moves, checks } = staging;
  const { rig, inspector } = journeyRun;
  const members = await rig.clients.openMembers();
  const crowdRun = new CrowdRun(journeyRun, station, members, staging.requests);
  const breaks = new Map<StationCheck, Trouble>();
  const reconcile = async (some: StationCheck[]): Promise<Outcomes> => {
    const outcomes = await inspector.runSettled(some, (check) => !staging.isPatient || breaks.has(check));
    for (const [check, outcome] of outcomes) {
      if (outcome.verdict !== "broken") continue;
      const afterMoves = breaks.get(check)?.afterMoves ?? crowdRun.movesMade;
      breaks.set(check, { finding: brokenCheckFinding(check, outcome), afterMoves, broken: { check, outcome } });
    }
    return outcomes;
  };

  try {
    const from = await rig.sandbox.journal.position();
    await crowdRun.join(staging.places);
    const own = checks.filter((check) => check.station.name === station.name);
    const schedule = new CheckSchedule(staging.isPatient ? own : []);
    for (const [index, move] of moves.entries()) {
      if (!rig.sandbox.appIsRunning() || staging.hasTime?.() === false) break;
      const due = schedule.dueAfter(index);
      if (due.length > 0) {
        rig.progress.say(`Crowd at ${station.name}: ${index} of ${moves.length} actions`);
        await crowdRun.settle();
        const glance = await inspector.run(due);
        schedule.note(glance, index, crowdRun.setsOffJobs);
        await reconcile(due.filter((check) => glance.get(check)?.verdict === "broken"));
      }
      await crowdRun.move(move);
    }
    await crowdRun.settle();
    if (station.deep.finish) await reconcile(own);
    await crowdRun.finish();

    const changes = await rig.state.changes({ from, rowLimit: ROWS_TO_SEE_ACTORS });
    const touched = new Set(changes.flatMap(({ table }) => rig.registry.ownersOf(table)));
    const outcomes = await reconcile(checks.filter((check) => own.includes(check) || touched.has(check.station)));
    const troubles: Trouble[] = [...crowdRun.seen.values(), ...breaks.values()];
    return {
      crowdRun,
      outcomes,
      changes,
      troubles: new Map(troubles.map((trouble) => [trouble.finding.fingerprint, trouble])),
    };
  } finally {
    await rig.clients.close(members);
  }
}

export function placesIn(moves: Move[]): number[] {
  return [...new Set([1, ...moves.map(({ actor }) => actor)])].sort((left, right) => left - right);
}
