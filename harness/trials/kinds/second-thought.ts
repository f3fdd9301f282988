/**
 * A journey adds and raises, and people also lower, remove and choose again. So a request that sets a value is followed
 * by itself with another value that its form allows, and the counts and totals have to follow.
 */
import { wasRefused } from "../../record/http/exchange.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { whyUneditable } from "../../record/requests/fields.ts";
import { rounded } from "../effects/amounts.ts";
import { judgeByTotals, totalsOf } from "../judges/totals.ts";
import { formOf, numbersIn, withValues } from "../requests/form.ts";
import { isOnce } from "../requests/write-request.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_CHANGES = { usual: 4, thorough: 12 };
const MAX_OPTIONS = 2;

interface Rethink {
  field: ClassifiedField;
  value: string | number;
}

export const secondThought: Trial = {
  kind: "second-thought",
  name: "second thought",
  round: "pairs",
  trigger: "person",
  defect: {
    kind: "mismatch",
    claim: "Counts and totals follow when the user changes a value again.",
    control: "The same check held after the journey's own request, and the form allows this value.",
  },

  applies(subject) {
    const { request, recipe } = subject;
    if (request.step.options.by === "world" || isOnce(request) || whyUneditable(request.exchange.request)) return false;
    return recipe !== undefined || (totalsOf(subject.replayer).length > 0 && rethinksOf(subject).length > 0);
  },

  async play(subject, run) {
    const { request, replayer: usual, once, isThorough } = subject;
    const raw = request.exchange.request;
    // A request that adds something each time, or is taken only once, changes no earlier value.
    const twice = await usual.serial([raw, raw]);
    if (!usual.comparer.areAlike(once.effect, twice.effect) || twice.answers.some(wasRefused)) return;
    const replayer = usual.variant({ from: request.step.after });
    replayer.checks = totalsOf(subject.replayer);
    for (const { field, value } of rethinksOf(subject).slice(0, MAX_CHANGES[isThorough ? "thorough" : "usual"])) {
      const what = `Sent ${request.route} again, with ${field.name} = ${value}`;
      const { verdict } = await run({ what, replayer, orders: [[]], play: withValues({ [field.id]: value }) });
      if (verdict === "broken") return;
    }
  },

  judge: judgeByTotals,
};

/** The lowest number that a control allows, which often removes the row, one less, and the other options of a list. */
function rethinksOf(subject: Subject): Rethink[] {
  const { fields } = formOf(subject);
  const lowered = numbersIn(fields, subject.request.exchange.controls)
    .filter(({ kind, control }) => kind === "input" && control?.touched && !control.options)
    .flatMap((field) => {
      const { number, min = 0, step = 1 } = field;
      const values = [Math.max(min, 0), rounded(number - step)].filter((value) => value >= min && value < number);
      return [...new Set(values)].map((value) => ({ field, value }));
    });
  const chosen = fields
    .filter(({ control, storedIn }) => control?.options && !control.locked && storedIn.length > 0)
    .flatMap((field) => {
      const others = field.control?.options?.filter((option) => option !== field.value) ?? [];
      return others.slice(-MAX_OPTIONS).map((value) => ({ field, value }));
    });
  return [...lowered, ...chosen];
}
