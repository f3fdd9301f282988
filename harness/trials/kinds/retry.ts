/** The answer is lost, and the request comes a second time. */
import { DUPLICATE } from "../defects.ts";
import { ADDS_NOTHING, judgeRepeat, type RepeatCase } from "../judges/repeat.ts";
import { inTurn } from "../replayer.ts";
import { mayBeRepeated } from "../requests/write-request.ts";
import type { Trial } from "../trial.ts";

export const retry: Trial<RepeatCase> = {
  kind: "retry",
  name: "retry",
  round: "repeats",
  defect: DUPLICATE,
  trigger: "replay",
  property: ADDS_NOTHING,

  applies: ({ request }) => mayBeRepeated(request),

  async play({ request, replayer }, run) {
    const raw = request.exchange.request;
    const orders = [[raw]];
    const { verdict } = await run({
      what: request.unmarked
        ? `Sent ${request.route} twice in a row`
        : `Sent ${request.route} again, as after a lost answer`,
      replayer,
      orders,
      async play(player) {
        const sameBytes = await player.ready(raw);
        return [await player.sendAndWait(sameBytes), await player.sendAndWait(sameBytes)];
      },
    });
    // A spent token turns the same bytes away, and says nothing of a form that was opened twice.
    if (verdict === "broken" || replayer.options.renewal?.of !== "form token" || !request.step.options.once) return;
    await run({
      what: `Sent ${request.route} again with a fresh form token, as from a second tab`,
      replayer,
      orders,
      play: inTurn(raw, raw),
      question: `May "${request.step.title}" be done a second time from a freshly loaded form?`,
    });
  },

  judge: judgeRepeat,
};
