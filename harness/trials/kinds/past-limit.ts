/**
 * An app refuses a refund above the payment, and forgets what it has refunded already. So the most that a request may
 * ask for is found among the amounts in the rows, and then it asks for that, and for more.
 */
import { placeOf } from "../../record/requests/cells.ts";
import { whyUneditable } from "../../record/requests/fields.ts";
import { uniqueBy } from "../../support/group.ts";
import { rounded } from "../effects/amounts.ts";
import { symptomOf } from "../effects/changes.ts";
import { insertsTo } from "../effects/effect.ts";
import { ownRowsAt } from "../offers/own-rows.ts";
import { type Resent, sendAfresh } from "../requests/afresh.ts";
import { formOf, homesOf, isAbout, type NumberField, numbersIn } from "../requests/form.ts";
import { type ParentRow, parentRowsOf, withNumbers } from "../requests/parent-rows.ts";
import type { Subject, Trial, TrialCase } from "../trial.ts";

/** A typed number that goes into a new row, as so many of the column's units for each of its own. */
interface Asked {
  field: NumberField;
  table: string;
  column: string;
  scale: number;
}

/** An amount in the rows, in the field's units. */
interface Limit {
  place: string;
  amount: number;
}

export interface PastLimitCase extends TrialCase {
  asked: Asked;
  limit: Limit;
}

export const pastLimit: Trial<PastLimitCase> = {
  kind: "past-limit",
  name: "limit in two parts",
  round: "pairs",
  trigger: "person",
  defect: {
    kind: "invariant",
    claim: "An amount that is refused at once is refused in two parts too.",
    control: "The app took the limit itself, and refused one unit more.",
  },

  applies: (subject) => askedIn(subject) !== undefined,

  async play(subject, run) {
    const { request, replayer: usual } = subject;
    const asked = askedIn(subject) as Asked;
    const { field, scale } = asked;
    const replayer = usual.variant({});
    replayer.checks = [];
    const asking = (amount: number): Resent => [request, { [field.id]: rounded(amount) }];
    const takes = async (amount: number): Promise<boolean> => {
      const { effect } = await replayer.attempt(sendAfresh(asking(amount)));
      return insertsTo(asked.table, effect).some((row) => isAbout(Number(row[asked.column]), amount * scale));
    };

    const limits = await limitsFor(subject, asked);
    // The app takes those up to `low`, and refuses those from `high`.
    let [low, high] = [-1, limits.length];
    while (high - low > 1) {
      const middle = Math.ceil((low + high) / 2);
      if (await takes((limits[middle] as Limit).amount)) low = middle;
      else high = middle;
    }
    const limit = limits[low];
    if (!limit || limit.amount === field.max || (await takes(limit.amount + 1))) return;
    const what = `Sent ${request.route} with ${field.name} = ${limit.amount}, and again from a fresh form with ${field.number}`;
    if (usual.rig.hints.suggests("eachTime", limit.place)) return run.untried(what, "limit-each-time");
    await run({
      what,
      replayer,
      orders: [],
      play: sendAfresh(asking(limit.amount), [request]),
      asked,
      limit,
    });
  },

  judge({ attempt, comparer, request }, { asked: { field, table, column, scale }, limit }) {
    const sum = insertsTo(table, attempt.effect).reduce((all, row) => all + Number(row[column]), 0);
    if (!isAbout(sum, (limit.amount + field.number) * scale)) return { verdict: "held", reason: "not-overdrawn" };
    const { title } = request.step;
    return {
      verdict: "broken",
      reason: "overdrawn",
      symptom: {
        ...symptomOf([], attempt.effect, comparer),
        tables: [table],
        reality: `"${title}" takes ${rounded(sum)} in two parts, although it refuses more than ${rounded(limit.amount * scale)} at once, which is ${limit.place}.`,
        question: `May the amounts of "${title}" add up to more than ${limit.place}?`,
      },
    };
  },
};

function askedIn(subject: Subject): Asked | undefined {
  const { step, exchange } = subject.request;
  if (step.options.by === "world" || whyUneditable(exchange.request)) return undefined;
  for (const field of numbersIn(formOf(subject).fields, exchange.controls)) {
    const isTyped = field.kind === "input" && !field.control?.options && field.number > 0;
    const home = isTyped ? homesOf(subject, field).find(({ row }) => !row.before) : undefined;
    if (home)
      return { field, table: home.table, column: home.column, scale: Math.round(Number(home.after) / field.number) };
  }
  return undefined;
}

/**
 * The smallest first. Those of other people's rows count only for money: a product's stock rightly limits each of two
 * orders, until one of them is paid.
 */
async function limitsFor({ request, replayer }: Subject, { field, column, scale }: Asked): Promise<Limit[]> {
  const { rig, options } = replayer;
  const shapes = rig.state.shapes();
  const earlier = {
    ...request,
    step: options.journeyRun.steps[options.journeyRun.steps.indexOf(request.step) - 1] ?? request.step,
  };
  const own = [...ownRowsAt(options.journeyRun, earlier).values()].flatMap(({ table, image }): ParentRow[] => {
    const shape = shapes.get(table);
    return shape ? [withNumbers(shape, image, shapes)] : [];
  });
  await replayer.rewind();
  const parents = rig.hints.suggests("price", column) ? await parentRowsOf(replayer, request.prompt) : [];
  const limits = [...parents, ...own.toReversed()].flatMap(({ table, numbers }) =>
    [...numbers].map(([name, amount]) => ({
      place: placeOf({ table: table.name, column: name }),
      amount: amount / scale,
    })),
  );
  return uniqueBy(limits, ({ amount }) => amount)
    .filter(({ amount }) => amount >= field.number && amount > 1)
    .sort((left, right) => left.amount - right.amount);
}
