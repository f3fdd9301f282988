/**
 * A person clicks again while the spinner turns. The journey is played up to the step in the real browser, with the
 * answer held back, to learn what a second click sends: nothing, the same request, or one with a new key. Those bytes
 * are then judged like any other repeat.
 */

import type { JourneyRun } from "../../journey/journey-run.ts";
import { beginAgain, revisit } from "../../journey/play-run.ts";
import { isOnRoute } from "../../model/route.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import type { ProxyHooks } from "../../record/http/http-proxy.ts";
import { poll } from "../../support/process/poll.ts";
import { runControl } from "../control.ts";
import { DUPLICATE } from "../defects.ts";
import { ADDS_NOTHING, judgeRepeat, type RepeatCase, recordedAmountIn } from "../judges/repeat.ts";
import { hasOneTimeKey } from "../requests/afresh.ts";
import { isOnce } from "../requests/write-request.ts";
import type { Subject, Trial } from "../trial.ts";

/** How long the page gets to send a second request. */
const SECOND_REQUEST_MS = 500;
const WHAT = "Clicked twice while the answer was held back";

export const doubleSubmit: Trial<RepeatCase> = {
  kind: "double-tap",
  name: "double submit",
  round: "browser",
  defect: DUPLICATE,
  trigger: "person",
  property: ADDS_NOTHING,

  applies(subject) {
    const { request, isThorough, reports } = subject;
    const { step } = request;
    const isSuspect = reports.some(({ candidate }) => candidate?.finding.trigger === "replay") || lacksKey(subject);
    return step.gestured && step.options.by !== "world" && (isThorough || step.options.once === true || isSuspect);
  },

  async play(subject, run) {
    const { request, replayer } = subject;
    const { rig, options } = replayer;
    const journeyRun = await beginAgain(rig, options.journeyRun.runOptions, { restart: options.restarts ?? false });
    const clicks = new SecondClick(journeyRun, request.route);
    const hooksFor = (title: string): ProxyHooks | undefined => (title === request.step.title ? clicks : undefined);
    const wasReached = await revisit(journeyRun, { until: request.step.title, hooksFor }, async () => {
      const [first, second] = clicks.sent;
      const step = journeyRun.steps.at(-1);
      const before = step?.sends.find(({ exchange }) => exchange === first)?.before;
      if (!first || !step || !before || !clicks.wasMade) {
        run.untried(WHAT, "not-set-up", "No click or Enter sent the request.");
      } else if (!second) {
        run.held(WHAT, "no-second-request");
      } else {
        if (replayer.hasJobs) await rig.quiet.drain();
        const again = { ...request, step, exchange: first, before };
        const control = await runControl(
          {
            journeyRun,
            request: again,
            restarts: options.restarts,
            renewal: options.renewal?.of === "session" ? options.renewal : undefined,
          },
          replayer.checks,
        );
        if (control.status === "failed") run.untried(WHAT, "not-set-up", control.why);
        else
          await run({
            what: WHAT,
            replayer: control.replayer,
            orders: [[first.request]],
            play: async (player) => [
              await player.sendAndWait(await player.ready(first.request)),
              await player.sendAndWait(await player.ready(second.request)),
            ],
            provesTrigger: true,
            lacksKey: lacksKey(subject),
          });
      }
      return true;
    });
    if (!wasReached) run.untried(WHAT, "not-set-up", "The journey did not reach the step a second time.");
  },

  judge: judgeRepeat,
};

/** It records an amount, and has none of the one-time keys with which the app guards its other forms against a repeat. */
function lacksKey({ request, replayer, journey, once }: Subject): boolean {
  if (isOnce(request) || !recordedAmountIn(once.effect, replayer.comparer, replayer.rig.hints)) return false;
  return !hasOneTimeKey(replayer, request) && journey.some((other) => hasOneTimeKey(replayer, other));
}

class SecondClick implements ProxyHooks {
  readonly sent: Exchange[] = [];
  wasMade = false;
  readonly #journeyRun: JourneyRun;
  readonly #route: string;

  constructor(journeyRun: JourneyRun, route: string) {
    this.#journeyRun = journeyRun;
    this.#route = route;
  }

  beforeRequest(exchange: Exchange): void {
    if (isOnRoute(this.#route, exchange.event.route)) this.sent.push(exchange);
  }

  async beforeAnswer(exchange: Exchange): Promise<void> {
    if (exchange !== this.sent[0]) return;
    const { browserSession, rig } = this.#journeyRun;
    // A page that is navigating may not acknowledge the click until its answer has come, so that is not waited for.
    this.wasMade = browserSession.gestures.last !== undefined;
    browserSession.repeatGesture().catch(() => {});
    await poll(() => this.sent.length > 1, { timeoutMs: SECOND_REQUEST_MS, everyMs: 5, signal: rig.signal });
    // What the step expects after one click may never come after two.
    browserSession.screen.setTimeout(SECOND_REQUEST_MS);
  }
}
