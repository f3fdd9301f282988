/**
 * The form that makes a row often has a rule which the form that edits it lacks: no two bookings overlap, no name is
 * taken twice, no quantity is negative. So the edit is given values that the app has just refused for a new row.
 */
import { namedRowsIn } from "../../record/attribution/row-links.ts";
import { placeOf } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { type Edits, whyUneditable } from "../../record/requests/fields.ts";
import { insertsTo } from "../effects/effect.ts";
import { type ByEditCase, judgeByEdit } from "../judges/by-edit.ts";
import { fieldsIn } from "../offers/own-rows.ts";
import type { Replayer } from "../replayer.ts";
import { type Resent, sendAfresh } from "../requests/afresh.ts";
import { anotherLike } from "../requests/another-like.ts";
import type { WriteRequest } from "../requests/write-request.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const WRONG_NUMBERS = [-1, 1_000_000];

/** The request that made the row which the subject edits, and the fields that both store in one column of it. */
interface Maker {
  request: WriteRequest;
  table: string;
  row: string;
  shared: { column: string; made: ClassifiedField; edited: ClassifiedField }[];
}

export const byEdit: Trial<ByEditCase> = {
  kind: "by-edit",
  name: "refused value",
  round: "pairs",
  trigger: "person",
  defect: {
    kind: "bad-value",
    claim: "An edit refuses what the app refuses for a new row.",
    control: "The app made a row from other values, and made none from these.",
  },

  applies: (subject) => makerOf(subject) !== undefined,

  async play(subject, run) {
    const maker = makerOf(subject) as Maker;
    const replayer = subject.replayer.variant({ beside: maker.request });
    replayer.checks = [];
    await tryClash(subject, run, maker, replayer);
    await tryNumbers(subject, run, maker, replayer);
  },

  judge: judgeByEdit,
};

/** A second row takes the values that the edit is about to set, and a third is refused them. */
async function tryClash(
  subject: Subject,
  run: CaseRunner<ByEditCase>,
  maker: Maker,
  replayer: Replayer,
): Promise<void> {
  const shared = maker.shared.filter(({ made, edited }) => !isNumber(edited) && made.value !== edited.value);
  if (shared.length === 0) return;
  const making = (vary: (value: string) => string): Resent => [
    maker.request,
    Object.fromEntries(shared.map(({ made, edited }) => [made.id, vary(edited.value)])),
  ];
  const alike = making((value) => value);
  if ((await rowsMade(replayer, maker, alike, alike)) !== 1) return;
  if ((await rowsMade(replayer, maker, alike, making(anotherLike))) !== 2) return;
  await run({
    ...about(maker, replayer),
    what: `Made a second row with the values of "${subject.request.step.title}", and then sent ${subject.request.route}`,
    play: sendAfresh(alike, [subject.request]),
    values: shared.map(({ column, edited }) => ({ column, value: edited.value })),
    isClash: true,
  });
}

async function tryNumbers(
  subject: Subject,
  run: CaseRunner<ByEditCase>,
  maker: Maker,
  replayer: Replayer,
): Promise<void> {
  const number = maker.shared.find(({ edited }) => isNumber(edited));
  if (!number) return;
  const { column, made, edited } = number;
  const atMaking = replayer.variant({ from: maker.request.before });
  if ((await rowsMade(atMaking, maker, [maker.request])) === 0) return;
  for (const value of WRONG_NUMBERS) {
    const edits = (field: ClassifiedField): Edits => ({ [field.id]: value });
    if ((await rowsMade(atMaking, maker, [maker.request, edits(made)])) > 0) continue;
    const { verdict } = await run({
      ...about(maker, replayer),
      what: `Sent ${subject.request.route} with ${edited.name} = ${value}, which "${maker.request.step.title}" refuses`,
      play: sendAfresh([subject.request, edits(edited)]),
      values: [{ column, value: String(value) }],
    });
    if (verdict === "broken") return;
  }
}

function about({ request, table, row }: Maker, replayer: Replayer): Omit<ByEditCase, "what" | "play" | "values"> {
  return { replayer, orders: [], withStep: request.step.title, table, row, shapes: replayer.rig.state.shapes() };
}

async function rowsMade(replayer: Replayer, { table }: Maker, ...sent: Resent[]): Promise<number> {
  return insertsTo(table, (await replayer.attempt(sendAfresh(...sent))).effect).length;
}

function isNumber({ value }: ClassifiedField): boolean {
  return /^-?\d+(\.\d+)?$/.test(value);
}

function makerOf({ request, journey, replayer }: Subject): Maker | undefined {
  const { journeyRun } = replayer.options;
  const shapes = journeyRun.rig.state.shapes();
  const isUsable = ({ step, exchange }: WriteRequest): boolean =>
    step.options.by !== "world" && !whyUneditable(exchange.request);
  const typedIn = (one: WriteRequest): ClassifiedField[] =>
    fieldsIn(journeyRun, one).filter(({ kind }) => kind === "input");
  if (!isUsable(request)) return undefined;

  for (const { table, name, before, after } of namedRowsIn(replayer.comparer.inView(request.prompt), shapes)) {
    const makes = ({ prompt }: WriteRequest): boolean =>
      namedRowsIn(prompt, shapes).some((row) => row.name === name && !row.before);
    const maker = before && after ? journey.find(makes) : undefined;
    if (!maker || maker.route === request.route || !isUsable(maker)) continue;
    const fieldFor = (one: WriteRequest, column: string): ClassifiedField | undefined =>
      typedIn(one).find(({ storedIn }) => storedIn.some((home) => placeOf(home) === placeOf({ table, column })));
    const changed = Object.keys(after ?? {}).filter((column) => before?.[column] !== after?.[column]);
    const shared = changed.flatMap((column) => {
      const [made, edited] = [fieldFor(maker, column), fieldFor(request, column)];
      return made && edited ? { column, made, edited } : [];
    });
    if (shared.length > 0) return { request: maker, table, row: name, shared };
  }
  return undefined;
}
