/** Before the app is blamed for what the journey met, it has to come back, and a control has to clear the rig. */
import { controlOf } from "../checks/control.ts";
import { openScoreboard } from "../checks/open-scoreboard.ts";
import { failedWrites } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import { brokenCheckFinding } from "../checks/stations/station-check.ts";
import { OWN_CONTROL } from "../findings/app-errors.ts";
import { type Again, type Candidate, classed, confirm, SEEN_BEFORE } from "../findings/candidate.ts";
import type { Control } from "../findings/finding.ts";
import { journeyErrors, journeyStop } from "../findings/journey-errors.ts";
import { loggedErrors } from "../findings/logged-errors.ts";
import { actorCollision, replayedRound } from "../findings/rig-faults.ts";
import { amountsKept, brokenPromises, statesKept } from "../findings/told/broken-promises.ts";
import type { JourneyRun } from "../journey/journey-run.ts";
import { beginAgain } from "../journey/play-run.ts";
import type { Finding } from "../model/result.ts";
import { learningFor } from "./learn.ts";
import { surfacePass } from "./surface.ts";

const MAY_BE_ANOTHERS: Control = {
  verdict: "unsettled",
  explanation:
    "The log also shows it while the actor is idle, so it may be somebody else's. A sweep of a throwaway target would settle it.",
};

export async function whatWasMet({ rig, steps, runOptions }: JourneyRun, board: Scoreboard): Promise<Candidate[]> {
  const candidate = (finding: Finding, control: Control): Candidate =>
    classed({ finding, control, seed: runOptions.seed, recipe: { how: "journey" } });
  const stationAt = (title: string | null): string | null => {
    const step = steps.find((candidate) => candidate.title === title);
    const owners = step
      ? [
          ...failedWrites(step).flatMap((table) => rig.registry.ownersOf(table)),
          ...rig.registry.behindServerErrors(step.calls),
          ...rig.registry.touchedByStep(step),
        ]
      : [];
    return owners[0]?.name ?? null;
  };
  const logged = rig.state.canRewind ? undefined : loggedErrors(steps);
  const met = journeyErrors(steps).flatMap((error): Candidate[] => {
    const comesAlone = logged?.alone.has(error.fingerprint);
    if (comesAlone && !logged?.withRequests.has(error.fingerprint)) return [];
    const control = comesAlone ? MAY_BE_ANOTHERS : OWN_CONTROL;
    return [candidate({ ...error, station: stationAt(error.step) }, control)];
  });

  // What a step with an error did not save is that error's doing.
  const erred = new Set(met.map(({ finding }) => finding.step));
  const around = {
    steps,
    shapes: [...rig.state.shapes().values()],
    hints: rig.hints,
    isScratch: (table: string) => rig.scratch.has(table),
  };
  // A check that broke says more than a question can.
  const spokenFor = board.breaks.flatMap(([{ station }]) => station.tables);
  const journey = { ...around, shapes: rig.state.shapes() };
  const kept = [...amountsKept(journey), ...statesKept(journey)];
  const promises = [...brokenPromises(around), ...kept.filter(({ table = "" }) => !spokenFor.includes(table))];
  for (const { finding, control, table } of promises.filter(({ finding }) => !erred.has(finding.step))) {
    const station = rig.registry.ownersOf(table ?? "")[0]?.name ?? stationAt(finding.step);
    met.push(candidate({ ...finding, station }, control));
  }

  const changes = steps.flatMap((step) => step.changes);
  for (const [check, { step, outcome, heldBefore }] of board.breaks) {
    const rigFault =
      actorCollision(changes, outcome.samples, (text) => rig.actors.isIdentity(text), rig.hints) ??
      replayedRound(steps, step, rig.hints);
    const control: Control = rigFault
      ? { verdict: "rig", explanation: rigFault }
      : await controlOf(check.check, outcome, heldBefore);
    met.push(candidate({ ...brokenCheckFinding(check, outcome), step }, control));
  }

  const stop = journeyStop(steps);
  const verdict = stop?.class === "rig" ? "rig" : "unsettled";
  if (stop) met.push(candidate({ ...stop, station: stationAt(stop.step) }, { verdict, explanation: stop.control }));
  return met;
}

/** Plays the journey again for whatever has not come back yet: up to the last step in question, or with a restart, whole. */
export async function confirmInJourney(
  journeyRun: JourneyRun,
  met: Candidate[],
  options: { restart: boolean },
): Promise<Candidate[]> {
  const { rig, steps } = journeyRun;
  // A shared database cannot be rewound. There, a check is broken only if a second snapshot has shown it too.
  const wasSeenTwice = ({ finding }: Candidate): boolean => !rig.state.canRewind && finding.check !== null;
  const open = met.filter(
    (one) => !wasSeenTwice(one) && one.finding.class !== "rig" && one.finding.recurrence.seen === 0,
  );
  const wouldMoveOthers = !rig.state.canRewind && steps.some((step) => step.options.global);
  // Among other people, an error that comes at another step each time is not the actor's.
  const keyOf = ({ finding: { fingerprint, step } }: Candidate): string =>
    rig.state.canRewind ? fingerprint : `${fingerprint} ${step}`;
  const again =
    open.length > 0 && !wouldMoveOthers ? (await playAgain(journeyRun, open, options)).map(keyOf) : undefined;
  const triesOf = (one: Candidate): Again[] => {
    if (wasSeenTwice(one)) return [SEEN_BEFORE];
    return again ? [async () => again.includes(keyOf(one))] : [];
  };
  return Promise.all(met.map((one) => confirm(one, triesOf(one))));
}

async function playAgain(
  { rig, steps, runOptions }: JourneyRun,
  open: Candidate[],
  options: { restart: boolean },
): Promise<Candidate[]> {
  rig.progress.say("Playing the journey again, to see whether it comes back");
  const titles = new Set(open.map(({ finding }) => finding.step));
  // A rule is learned from the whole journey.
  const learns = learningFor(
    open.map(({ finding }) => finding),
    rig.registry,
    false,
  );
  const until =
    options.restart || learns ? undefined : (steps.findLast(({ title }) => titles.has(title)) ?? steps[0])?.title;
  const names = new Set(open.filter(({ finding }) => finding.check !== null).map(({ finding }) => finding.station));
  const { board } = openScoreboard(rig.registry.stations.filter(({ name }) => names.has(name)));
  const again = await beginAgain(rig, runOptions, options);
  await surfacePass(again, board, { until, plants: false, learns });
  const met = await whatWasMet(again, board);
  await again.close();
  return met.filter(({ control }) => control !== MAY_BE_ANOTHERS);
}
