/**
 * A person taps again while the spinner turns. The journey is played up to the step in the real browser, with the
 * answer held back, to learn what a second tap sends: nothing, the same request, or one with a new key. Those bytes
 * then go on the bench like any other repeat.
 */

import type { StationCheck } from "../checks/stations/station-check.ts";
import { beginAgain, revisit } from "../journey/take-walk.ts";
import type { Walk } from "../journey/walk.ts";
import { isOnRoute } from "../model/route.ts";
import type { Exchange } from "../record/http/exchange.ts";
import type { ProxyHooks } from "../record/http/http-proxy.ts";
import { poll } from "../support/process/poll.ts";
import { type Controlled, runControl } from "./control.ts";
import { tryRepeat } from "./repeat.ts";
import type { Report } from "./report.ts";

/** How long the page gets to send a second request. */
const SECOND_REQUEST_MS = 500;

export interface DoubleTap {
  report: Report;
  /** The page let a second request out. */
  sendsTwice: boolean;
}

export async function doubleTap({ bench }: Controlled, checks: StationCheck[]): Promise<DoubleTap> {
  const { rig, tap } = bench;
  const trial = { kind: "double-tap", what: "Tapped twice while the answer was held back" } as const;
  const unverified = (outcome: string): DoubleTap => ({
    report: { ...trial, verdict: "unverified", outcome },
    sendsTwice: false,
  });

  const walk = await beginAgain(rig, bench.walk.casting, { restart: bench.restarts });
  const tapping = new Tapping(walk, tap.route);
  const hooksFor = (title: string): ProxyHooks | undefined => (title === tap.step.title ? tapping : undefined);
  const result = await revisit(walk, { until: tap.step.title, hooksFor }, async (): Promise<DoubleTap> => {
    const [first, second] = tapping.sent;
    const step = walk.steps.at(-1);
    const before = step?.sends.find(({ exchange }) => exchange === first)?.before;
    if (!first || !step || !before || !tapping.tappedAgain) return unverified("No click or Enter sent the request.");
    if (!second)
      return { report: { ...trial, verdict: "held", outcome: "The page sent no second request." }, sendsTwice: false };

    if (tap.tailMs > 0) await rig.drain();
    const control = await runControl(
      { walk, tap: { ...tap, step, exchange: first, before }, restarts: bench.restarts },
      checks,
    );
    if (control.status === "failed") return { ...unverified(control.why), sendsTwice: true };
    return { report: await tryRepeat(control, [second.request], trial), sendsTwice: true };
  });
  return result ?? unverified("The journey did not reach the step a second time.");
}

class Tapping implements ProxyHooks {
  readonly sent: Exchange[] = [];
  tappedAgain = false;
  readonly #walk: Walk;
  readonly #route: string;

  constructor(walk: Walk, route: string) {
    this.#walk = walk;
    this.#route = route;
  }

  beforeRequest(exchange: Exchange): void {
    if (isOnRoute(this.#route, exchange.event.route)) this.sent.push(exchange);
  }

  async beforeAnswer(exchange: Exchange): Promise<void> {
    if (exchange !== this.sent[0]) return;
    const { stage, rig } = this.#walk;
    // A page that is navigating may not acknowledge the tap until its answer has come, so that is not waited for.
    this.tappedAgain = stage.gestures.last !== undefined;
    stage.repeatGesture().catch(() => {});
    await poll(() => this.sent.length > 1, { timeoutMs: SECOND_REQUEST_MS, everyMs: 5, signal: rig.signal });
    // What the step expects after one tap may never come after two.
    stage.context.setDefaultTimeout(SECOND_REQUEST_MS);
  }
}
