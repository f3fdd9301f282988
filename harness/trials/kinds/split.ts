/**
 * A test pays, books or takes once, and then undoes it. Code that undoes only one of several rows passes that test. So the
 * earlier request is sent twice, with its amount in two parts, and the totals have to hold after the later one.
 */
import { namedRowsIn } from "../../record/attribution/row-links.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { whyUneditable } from "../../record/requests/fields.ts";
import { judgeByTotals, totalsOf } from "../judges/totals.ts";
import { fieldsIn } from "../offers/own-rows.ts";
import { type Resent, sendAfresh } from "../requests/afresh.ts";
import { numbersIn } from "../requests/form.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_EARLIER = { usual: 1, thorough: 4 };

interface Parts {
  earlier: WriteRequest;
  parts: Resent[];
}

export const split: Trial = {
  kind: "split",
  name: "split",
  round: "pairs",
  trigger: "person",
  defect: {
    kind: "mismatch",
    claim: "Counts and totals hold when an amount was entered in several parts.",
    control: "The same check held when the amount was entered whole, and the form allows these values.",
  },

  applies: (subject) => totalsOf(subject.replayer).length > 0 && partsBefore(subject).length > 0,

  async play(subject, run) {
    const { request, replayer: usual, isThorough } = subject;
    const raw = request.exchange.request;
    for (const { earlier, parts } of partsBefore(subject).slice(-MAX_EARLIER[isThorough ? "thorough" : "usual"])) {
      const replayer = usual.variant({ from: earlier.before, beside: earlier });
      replayer.checks = totalsOf(usual);
      const whole = [earlier.exchange.request, raw];
      // The later request may need the steps between the two, or an id that the earlier one drew.
      if ((await replayer.serial(whole)).answers.some(wasRefused)) continue;
      await run({
        what: `Sent "${earlier.step.title}" in two parts, and then "${request.step.title}"`,
        replayer,
        orders: [whole],
        play: sendAfresh(...parts, [request]),
        withStep: earlier.step.title,
        recipe: { with: earlier.route },
      });
    }
  },

  judge: judgeByTotals,
};

/** The earlier requests that made a row for a typed amount, where this one changes or deletes that row. */
function partsBefore({ request, journey, replayer }: Subject): Parts[] {
  const { journeyRun } = replayer.options;
  const shapes = journeyRun.rig.state.shapes();
  const changed = namedRowsIn(request.prompt, shapes).flatMap(({ name, before }) => (before ? name : []));
  return journey.flatMap((earlier): Parts[] => {
    const { request: raw, event, controls } = earlier.exchange;
    if (event.at >= request.exchange.event.at || earlier.step.options.once || whyUneditable(raw)) return [];
    const made = namedRowsIn(earlier.prompt, shapes).filter(({ name, before }) => !before && changed.includes(name));
    const amount = numbersIn(fieldsIn(journeyRun, earlier), controls).find(
      ({ kind, number, min = 1, storedIn }) =>
        kind === "input" &&
        Math.floor(number / 3) >= Math.max(min, 1) &&
        storedIn.some(({ table }) => made.some((row) => row.table === table)),
    );
    if (!amount) return [];
    const first = Math.floor(amount.number / 3);
    const decimals = amount.value.split(".")[1]?.length ?? 0;
    const parts = [first, amount.number - first].map(
      (part): Resent => [earlier, { [amount.id]: part.toFixed(decimals) }],
    );
    return [{ earlier, parts }];
  });
}
