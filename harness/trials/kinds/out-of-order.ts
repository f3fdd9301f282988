/** A webhook overtakes the one before it about the same thing, or that one is delivered again behind it. */
import type { RecordedStep } from "../../journey/journey-run.ts";
import { isWriteRequest } from "../../model/route.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { type Change, changesIn } from "../effects/changes.ts";
import { type DisorderCase, isStage, judgeDisorder, LATE_DELIVERY } from "../judges/disorder.ts";
import { webhookOf } from "../offers/webhooks.ts";
import type { Replayer } from "../replayer.ts";
import { sendUnwelcome } from "../requests/send-unwelcome.ts";
import { isOnce } from "../requests/write-request.ts";
import type { Subject, Trial } from "../trial.ts";

type Delivery = RecordedStep["sends"][number] & { step: RecordedStep };

export const outOfOrder: Trial<DisorderCase> = {
  kind: "out-of-order",
  name: "out of order",
  round: "repeats",
  defect: LATE_DELIVERY,
  trigger: "replay",

  applies(subject) {
    const { request, replayer } = subject;
    if (webhookOf(replayer.options.journeyRun, request)) return olderDelivery(subject) !== undefined;
    if (request.step.options.by !== "world" || isOnce(request)) return false;
    return {
      what: `Repeats of "${request.step.title}"`,
      why: "It names no thing of the journey's, so it is taken for a clock or a cron trigger. Mark it `once` if it may come twice.",
    };
  },

  async play(subject, run) {
    const { request, replayer } = subject;
    const older = olderDelivery(subject) as Delivery;
    const [late, newer] = [older.exchange.request, request.exchange.request];
    const advances = advancesOf(subject);
    if (advances.length === 0) return;
    const isCertain = webhookOf(replayer.options.journeyRun, request)?.isCertain ?? false;
    const title = older.step === request.step ? "the one before it" : `"${older.step.title}"`;

    const playFrom = (what: string, from: Replayer, order: (typeof late)[]): ReturnType<typeof run> => {
      let wasApplied = false;
      return run({
        what,
        replayer: from,
        orders: [order],
        advances,
        stages: stagesAmong(advances, subject),
        isCertain,
        wasApplied: () => wasApplied,
        async play(player) {
          const answers = await sendUnwelcome(newer)(player);
          wasApplied = changesIn((await player.look()).effect, player.comparer).some(({ place, to }) =>
            advances.some((one) => one.place === place && one.to === to),
          );
          answers.push(...(await sendUnwelcome(late)(player)));
          // A sender tries again what was refused.
          if (answers[0] && wasRefused(answers[0])) answers.push(...(await sendUnwelcome(newer)(player)));
          return answers;
        },
      });
    };
    const { verdict } = await playFrom(`Delivered ${title} again after "${request.step.title}"`, replayer, [newer]);
    // An app that knows a delivery by its id passes that, and may still take a first one late.
    if (verdict !== "broken" && older.before)
      await playFrom(`Delivered "${request.step.title}" ahead of ${title}`, replayer.variant({ from: older.before }), [
        late,
        newer,
      ]);
  },

  judge: judgeDisorder,
};

/** The nearest earlier request from the world that names the same thing, and says something else. */
function olderDelivery({ request, replayer }: Subject): Delivery | undefined {
  const { journeyRun } = replayer.options;
  const { exchange } = request;
  const about = webhookOf(journeyRun, request)?.about ?? [];
  return journeyRun.steps
    .flatMap((step) => step.sends.map((send) => ({ ...send, step })))
    .findLast(({ step, exchange: other }) => {
      if (other.event.at >= exchange.event.at || !isWriteRequest(other.event) || wasRefused(other)) return false;
      if (other.request.url === exchange.request.url && other.request.body.equals(exchange.request.body)) return false;
      const namesIt = fieldsOf(other.request).some(({ value }) => about.includes(value));
      return namesIt && webhookOf(journeyRun, { step, exchange: other, prompt: step.changes }) !== undefined;
    });
}

/** A value that the journey itself later sets back may go either way. */
function advancesOf({ request, replayer: { comparer, options }, once }: Subject): Change[] {
  const { steps } = options.journeyRun;
  const others = steps.filter((step) => step !== request.step).flatMap(({ changes }) => changesIn(changes, comparer));
  return changesIn(once.effect, comparer).filter(
    ({ place, from, to }) => !others.some((other) => other.place === place && other.from === to && other.to === from),
  );
}

function stagesAmong(advances: Change[], { request, replayer: { comparer, options } }: Subject): string[] {
  const all = options.journeyRun.steps.flatMap(({ changes }) => changesIn(changes, comparer));
  const firstValueAt = ({ place, from }: Change): string | null =>
    (all.find((change) => change.place === place) ?? { from }).from;
  const delivered = fieldsOf(request.exchange.request).map(({ value }) => value);
  return advances.filter((advance) => isStage(advance, firstValueAt(advance), delivered)).map(({ place }) => place);
}
