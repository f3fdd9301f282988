/** The troubles that all the crowds met. Each is followed once, and those with one cause come to one finding. */

import type { Scoreboard } from "../../checks/stations/scoreboard.ts";
import { type Candidate, classed } from "../../findings/candidate.ts";
import { brokeWithIt } from "../../findings/one-cause.ts";
import type { Gap } from "../../model/result.ts";
import type { Crowd, Lead } from "./crowd.ts";
import type { Performed, Trouble } from "./perform.ts";

interface Cause {
  crowd: Crowd;
  lead: Lead;
  /** The checks that break with it. */
  effects: Trouble[];
}

export class Leads {
  readonly #causes: Cause[] = [];
  readonly #proved: Candidate[] = [];
  readonly #followed = new Set<string>();

  /** The app's errors and repeats come before the broken checks, so a cause is met before its effects. */
  async follow(crowd: Crowd, performed: Performed): Promise<void> {
    for (const [fingerprint, trouble] of performed.troubles) {
      if (this.#followed.has(fingerprint)) continue;
      this.#followed.add(fingerprint);
      const earlier = this.#causes.filter((cause) => cause.crowd === crowd && cause.lead.returnsAfterRewind);
      const shortcuts = earlier.map(({ lead }) => lead.moves);
      const lead = await crowd.investigate(trouble, performed, shortcuts);
      const cause = earlier.find((candidate) => explains(candidate.lead, lead));
      if (cause) cause.effects.push(trouble);
      else this.#causes.push({ crowd, lead, effects: [] });
    }
  }

  /** What a crowd met stays unconfirmed until it has been proved. */
  get candidates(): Candidate[] {
    const unproved = this.#causes.map(({ crowd, lead }) =>
      classed(crowd.candidateOf(lead.trouble.finding, lead.control, lead.moves)),
    );
    return [...this.#proved, ...unproved];
  }

  /** What a trial has confirmed needs no second proof. Gives the leads that came to nothing. */
  async confirm(board: Scoreboard, ofTrials: Candidate[]): Promise<Gap[]> {
    const gaps: Gap[] = [];
    for (const { crowd, lead, effects } of [...this.#causes]) {
      const isSame = ({ finding }: Candidate): boolean =>
        [finding.fingerprint, ...(finding.formerFingerprints ?? [])].includes(lead.trouble.finding.fingerprint) &&
        finding.class === "confirmed";
      const candidate = ofTrials.find(isSame) ?? (await crowd.confirm(lead));
      this.#causes.shift();
      if (!candidate) {
        const why =
          "What it met after a rewind does not happen from a fresh start, so the app keeps state that a rewind does not reach.";
        gaps.push({ what: `The crowd at ${crowd.station.name}, as a proof`, why });
        continue;
      }
      const blast = `${candidate.finding.blast} ${brokeWithIt(effects.map(({ finding }) => finding))}`.trim();
      this.#proved.push({ ...candidate, finding: { ...candidate.finding, blast } });
      for (const { broken } of [lead.trouble, ...effects])
        if (broken) board.noteBreak(broken.check, broken.outcome, crowd.step.title);
    }
    return gaps;
  }
}

/** The same few actions are needed for both. Checks of two stations may still have a bug each, so they stay apart. */
function explains(cause: Lead, effect: Lead): boolean {
  const actionsOf = ({ moves }: Lead): string => moves.map(({ actor, action }) => `${actor} ${action}`).join();
  const [causeAt, effectAt] = [cause, effect].map(({ trouble }) => trouble.broken?.check.station);
  const isRelated = effectAt !== undefined && (causeAt === undefined || causeAt === effectAt);
  const needsTheSame = cause.moves.length > 0 && actionsOf(cause) === actionsOf(effect);
  return isRelated && needsTheSame && cause.control.verdict === "cleared" && effect.control.verdict !== "rig";
}
