/**
 * A person clicks again while the spinner turns. The journey is played up to the step in the real browser, with the
 * answer held back, to learn what a second click sends: nothing, the same request, or one with a new key. Those bytes
 * are then judged like any other repeat.
 */
import { beginAgain, revisit } from "../../journey/take-walk.ts";
import type { Walk } from "../../journey/walk.ts";
import { isOnRoute } from "../../model/route.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import type { ProxyHooks } from "../../record/http/http-proxy.ts";
import { poll } from "../../support/process/poll.ts";
import { runControl } from "../control.ts";
import { DUPLICATE } from "../defects.ts";
import { ADDS_NOTHING, judgeRepeat, type RepeatCase } from "../judges/repeat.ts";
import type { Trial } from "../trial.ts";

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

  applies({ request: { step }, isThorough, reports }) {
    const isSuspect = reports.some(({ candidate }) => candidate?.finding.trigger === "replay");
    return step.gestured && step.options.by !== "world" && (isThorough || step.options.once === true || isSuspect);
  },

  async play({ request, replayer }, run) {
    const { rig, options } = replayer;
    const walk = await beginAgain(rig, options.walk.casting, { restart: options.restarts ?? false });
    const clicks = new SecondClick(walk, request.route);
    const hooksFor = (title: string): ProxyHooks | undefined => (title === request.step.title ? clicks : undefined);
    const wasReached = await revisit(walk, { until: request.step.title, hooksFor }, async () => {
      const [first, second] = clicks.sent;
      const step = walk.steps.at(-1);
      const before = step?.sends.find(({ exchange }) => exchange === first)?.before;
      if (!first || !step || !before || !clicks.wasMade) {
        run.untried(WHAT, "not-set-up", "No click or Enter sent the request.");
      } else if (!second) {
        run.held(WHAT, "no-second-request");
      } else {
        if (replayer.hasJobs) await rig.drain();
        const again = { ...request, step, exchange: first, before };
        const control = await runControl(
          {
            walk,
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
          });
      }
      return true;
    });
    if (!wasReached) run.untried(WHAT, "not-set-up", "The journey did not reach the step a second time.");
  },

  judge: judgeRepeat,
};

class SecondClick implements ProxyHooks {
  readonly sent: Exchange[] = [];
  wasMade = false;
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
    // A page that is navigating may not acknowledge the click until its answer has come, so that is not waited for.
    this.wasMade = stage.gestures.last !== undefined;
    stage.repeatGesture().catch(() => {});
    await poll(() => this.sent.length > 1, { timeoutMs: SECOND_REQUEST_MS, everyMs: 5, signal: rig.signal });
    // What the step expects after one click may never come after two.
    stage.context.setDefaultTimeout(SECOND_REQUEST_MS);
  }
}
