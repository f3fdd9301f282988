/** Before the app is blamed for what the journey met, it has to come back, and a control has to clear the rig. */
import { controlOf } from "../checks/control.ts";
import { openScoreboard } from "../checks/open-scoreboard.ts";
import { failedWrites } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import { brokenCheckFinding } from "../checks/stations/station-check.ts";
import { OWN_CONTROL } from "../findings/app-errors.ts";
import { type Control, triage } from "../findings/finding.ts";
import { journeyErrors, journeyStop } from "../findings/journey-errors.ts";
import { loggedErrors } from "../findings/logged-errors.ts";
import { foldIntoCauses } from "../findings/one-cause.ts";
import { actorCollision, replayedRound } from "../findings/rig-faults.ts";
import { beginAgain } from "../journey/take-walk.ts";
import type { Walk } from "../journey/walk.ts";
import type { Finding } from "../model/result.ts";
import { surfacePass } from "./surface.ts";

const MAY_BE_ANOTHERS: Control = {
  verdict: "unsettled",
  explanation:
    "The log also shows it while the actor is idle, so it may be somebody else's. A sweep of a throwaway target would settle it.",
};

/** Something that a walk met, with what its control says. */
export interface Met {
  finding: Finding;
  control: Control;
  /** A check broke. Otherwise the app gave an error, or a step failed. */
  isCheck: boolean;
}

export async function whatWasMet({ rig, steps }: Walk, board: Scoreboard): Promise<Met[]> {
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
  const logged = rig.canRewind ? undefined : loggedErrors(steps);
  const met = journeyErrors(steps).flatMap((error): Met[] => {
    const comesAlone = logged?.alone.has(error.fingerprint);
    if (comesAlone && !logged?.withRequests.has(error.fingerprint)) return [];
    const control = comesAlone ? MAY_BE_ANOTHERS : OWN_CONTROL;
    return [{ finding: { ...error, station: stationAt(error.step) }, control, isCheck: false }];
  });

  const changes = steps.flatMap((step) => step.changes);
  for (const [check, { step, outcome, heldBefore }] of board.breaks) {
    const rigFault =
      actorCollision(changes, outcome.samples, (text) => rig.actors.isIdentity(text)) ?? replayedRound(steps, step);
    const control: Control = rigFault
      ? { verdict: "rig", explanation: rigFault }
      : await controlOf(check.check, outcome, heldBefore);
    met.push({ finding: { ...brokenCheckFinding(check, outcome), step }, control, isCheck: true });
  }

  const stop = journeyStop(steps);
  const verdict = stop?.class === "rig" ? "rig" : "unsettled";
  if (stop)
    met.push({
      finding: { ...stop, station: stationAt(stop.step) },
      control: { verdict, explanation: stop.control },
      isCheck: false,
    });
  return met;
}

/** What the journey met, and how often each came back. */
export class Clearing {
  readonly #walk: Walk;
  readonly #recurrences: Map<Met, Finding["recurrence"]>;

  constructor(walk: Walk, met: Met[]) {
    this.#walk = walk;
    // A shared database cannot be rewound. There, a check is broken only if a second snapshot has shown it too.
    const timesSeen = (one: Met): number => (!walk.rig.canRewind && one.isCheck ? 1 : 0);
    this.#recurrences = new Map(met.map((one) => [one, { tries: timesSeen(one), seen: timesSeen(one) }]));
  }

  /** They are unconfirmed until they have come back. */
  get findings(): Finding[] {
    return foldIntoCauses(
      [...this.#recurrences].map(([{ finding, control }, recurrence]) => triage(finding, control, recurrence)),
    );
  }

  /** Plays the journey again for whatever has not come back yet: up to the last step in question, or with a restart, whole. */
  async tryAgain(options: { restart: boolean }): Promise<void> {
    const { rig, steps, casting } = this.#walk;
    const open = [...this.#recurrences].filter(([{ control }, { seen }]) => control.verdict !== "rig" && seen === 0);
    const wouldMoveOthers = !rig.canRewind && steps.some((step) => step.options.global);
    if (open.length === 0 || wouldMoveOthers) return;

    rig.progress.say("Playing the journey again, to see whether it comes back");
    const titles = new Set(open.map(([{ finding }]) => finding.step));
    const until = options.restart ? undefined : (steps.findLast(({ title }) => titles.has(title)) ?? steps[0])?.title;
    const names = new Set(open.filter(([{ isCheck }]) => isCheck).map(([{ finding }]) => finding.station));
    const { board } = openScoreboard(rig.registry.stations.filter(({ name }) => names.has(name)));
    const again = await beginAgain(rig, casting, options);
    await surfacePass(again, board, { until, plants: false });
    // Among other people, an error that comes at another step each time is not the actor's.
    const keyOf = ({ fingerprint, step }: Finding): string => (rig.canRewind ? fingerprint : `${fingerprint} ${step}`);
    const metAgain = (await whatWasMet(again, board)).filter(({ control }) => control !== MAY_BE_ANOTHERS);
    const cameBack = new Set(metAgain.map(({ finding }) => keyOf(finding)));
    await again.close();
    for (const [{ finding }, recurrence] of open) {
      recurrence.tries++;
      if (cameBack.has(keyOf(finding))) recurrence.seen++;
    }
  }
}
