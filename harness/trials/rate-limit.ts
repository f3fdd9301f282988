/**
 * Trials send far more requests than a user would, and so run into the app's rate limit. Most apps count in memory,
 * which no rewind reaches, so the app is restarted and the attempt is made again. That is given up for the rest of the
 * run if the count outlives a restart, or if the actor's session does not.
 */
import type { Rig } from "../journey/rig/rig.ts";
import type { Exchange } from "../record/http/exchange.ts";

const TOO_MANY_REQUESTS = 429;

/** How to see whether the app takes the plain request. */
export interface Probe {
  recorded: Exchange;
  /** Rewinds, and sends it once. Says whether it did its work. */
  send(options: { restart: boolean }): Promise<{ answer: Exchange; didItsPart: boolean }>;
}

export function isLimited({ event }: Exchange): boolean {
  return event.status === TOO_MANY_REQUESTS;
}

export class RateLimit {
  static readonly #ofRigs = new WeakMap<Rig, RateLimit>();
  /** The 429s so far. */
  hits = 0;
  /** Since a restart, the app turns away what it took before. So a refusal says nothing about a trial. */
  hasSpoiledTrials = false;
  #mayRestart: boolean;
  readonly #controlled: Probe[] = [];

  private constructor(mayRestart: boolean) {
    this.#mayRestart = mayRestart;
  }

  static of(rig: Rig): RateLimit {
    const limit = RateLimit.#ofRigs.get(rig) ?? new RateLimit(rig.sandbox.ownsApp);
    RateLimit.#ofRigs.set(rig, limit);
    return limit;
  }

  /**
   * Does `work`, and once more if it met the limit. A 429 may also be the app's answer to that very work, as to a
   * repeat, so the plain request has to meet one too. `sharesLimit` is false for work on routes with limits of their own.
   */
  async getPast<T>(work: () => Promise<T>, probe: Probe, { sharesLimit } = { sharesLimit: true }): Promise<T> {
    const before = this.hits;
    const first = await work();
    if (this.hits === before || !this.#mayRestart || isLimited(probe.recorded)) return first;
    if (!sharesLimit || isLimited((await probe.send({ restart: false })).answer)) await this.#restart(probe);
    return work();
  }

  /** The request has passed its control, and has to go on working after a restart. */
  watch(probe: Probe): void {
    this.#controlled.push(probe);
  }

  async #restart(probe: Probe): Promise<void> {
    const own = await probe.send({ restart: true });
    if (isLimited(own.answer)) this.#mayRestart = false;
    // What outlives one restart outlives the next.
    for (const other of this.#controlled.splice(0)) {
      const { answer, didItsPart } = other.recorded === probe.recorded ? own : await other.send({ restart: false });
      if (didItsPart || isLimited(answer)) continue;
      this.hasSpoiledTrials = true;
      this.#mayRestart = false;
    }
  }
}
