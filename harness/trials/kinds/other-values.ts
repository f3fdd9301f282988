/**
 * A test fills in a few fields with round values. People also fill in the rest, type cents and paragraphs, and empty a
 * field again. All of a form's fields are tried at once, and only one that then looks wrong is tried alone and judged.
 */
import pg from "pg";
import { cellsOf, placeOf } from "../../record/requests/cells.ts";
import { whyUneditable } from "../../record/requests/fields.ts";
import { shownBy } from "../../record/requests/shown.ts";
import { type Entered, type EnteredCase, fateOf, judgeEntered, UNSAVED } from "../judges/entered.ts";
import { totalsOf } from "../judges/totals.ts";
import { signsIn } from "../offers/once.ts";
import type { Replayer } from "../replayer.ts";
import { anotherValue, emptyValue, fraction, longText, withThousands } from "../requests/allowed-values.ts";
import { formOf } from "../requests/form.ts";
import { type Home, homesIn, isEmpty } from "../requests/homes.ts";
import { type Entry, refill } from "../requests/refill.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const MAX_TRIED_ALONE = { usual: 4, thorough: 24 };
const ROWS_SAMPLED = 10_000;

/** Values to send together, from one state. */
interface Batch {
  replayer: Replayer;
  entered: Entered[];
  /** Where the rest is saved already, a change that makes the app write the row if it takes the form. */
  witness?: Entry;
}

export const otherValues: Trial<EnteredCase> = {
  kind: "other-values",
  name: "other values",
  round: "values",
  trigger: "person",
  defect: UNSAVED,

  applies(subject) {
    const { request, replayer, recipe } = subject;
    if (request.step.options.by === "world" || whyUneditable(request.exchange.request)) return false;
    return recipe !== undefined || (!signsIn(replayer.options.journeyRun, request) && homesIn(subject).length > 0);
  },

  async play(subject, run) {
    const homes = homesIn(subject);
    if (homes.length === 0) return run.held(`Looked for fields in ${subject.request.route}`, "field-gone");
    const replayer = withTotals(subject.replayer.variant({}));
    await tryBatch(subject, run, { replayer, entered: homes.flatMap(filledIn) });
    await tryBatch(subject, run, { replayer, entered: homes.flatMap(separated) });
    await tryBatch(subject, run, await emptied(subject, homes, replayer));
  },

  judge: judgeEntered,
};

function withTotals(replayer: Replayer): Replayer {
  replayer.checks = totalsOf(replayer);
  return replayer;
}

/** The journey has shown that what it typed is stored, so those fields get only a fraction or a long text. */
function filledIn(home: Home): Entered[] {
  const { control, sort } = home;
  const harder = sort === "number" ? fraction(control) : sort === "text" ? longText(control) : undefined;
  const value = harder ?? (control.touched ? undefined : anotherValue(control, sort));
  return value === undefined ? [] : [{ ...home, value }];
}

function separated(home: Home): Entered[] {
  const value = home.sort === "number" ? withThousands(home.control) : undefined;
  return value === undefined ? [] : [{ ...home, value }];
}

/** An edit is opened again and emptied. In a form that adds something, only a zero can go wrong. */
async function emptied(subject: Subject, homes: Home[], replayer: Replayer): Promise<Batch> {
  const edited = await editedAmong(subject, homes);
  const candidates =
    edited.length > 0 ? edited : homes.filter(({ sort, cell }) => sort === "number" && !cell.row.before);
  const witness = edited
    .filter(({ sort, control }) => sort === "text" && control.value !== "")
    .toSorted((left, right) => Number(right.control.required ?? false) - Number(left.control.required ?? false))
    .flatMap(({ control, sort }) => {
      const value = anotherValue(control, sort);
      return value === undefined ? [] : { control, value };
    })[0];
  const entered: Entered[] = [];
  for (const home of candidates) {
    const value = emptyValue(home.control, home.sort);
    if (value === undefined) continue;
    const isUsual = await isKnownValue(subject, home, value);
    if (isUsual || home.sort === "number" || home.sort === "tick") entered.push({ ...home, value, isUsual });
  }
  const from = edited.length > 0 ? withTotals(replayer.variant({ from: subject.request.step.after })) : replayer;
  return { replayer: from, entered, witness };
}

/** The fields that set their column, unlike an amount to add, and that show it, unlike a key for which blank means "keep". */
async function editedAmong(subject: Subject, homes: Home[]): Promise<Home[]> {
  const { request, replayer } = subject;
  const updated = homes.filter(({ cell }) => cell.row.before);
  if (updated.length === 0) return [];
  const twice = cellsOf((await replayer.serial([request.exchange.request, request.exchange.request])).effect);
  const shown = [request.exchange, ...formOf(subject).reads.after].flatMap(shownBy);
  return updated.filter(({ cell, control, sort }) => {
    const setsIt = twice.some((one) => placeOf(one) === placeOf(cell) && one.after === cell.after);
    return (
      setsIt && (sort !== "text" || control.loaded !== "" || shown.some(({ value }) => value.includes(control.value)))
    );
  });
}

/** Whether this row, or another of its table, has had such a value. */
async function isKnownValue({ replayer: { rig } }: Subject, { cell, sort }: Home, value: string): Promise<boolean> {
  const isZero = sort === "number" && value === "0";
  if (cell.row.before && (isZero ? cell.before !== null && Number(cell.before) === 0 : isEmpty(cell.before)))
    return true;
  const shape = rig.state.shapes().get(cell.table);
  if (!shape?.columns.some(({ name }) => name === cell.column)) return false;
  const sample = `select ${pg.escapeIdentifier(cell.column)}::text as value from ${shape.sqlName} limit ${ROWS_SAMPLED}`;
  const test = isZero ? "value ~ '^0(\\.0+)?$'" : "coalesce(value, '') in ('', 'false')";
  return (await rig.sandbox.pool.query(`select from (${sample}) sample where ${test} limit 1`)).rows.length > 0;
}

async function tryBatch(subject: Subject, run: CaseRunner<EnteredCase>, batch: Batch): Promise<void> {
  const { entered } = batch;
  if (entered.length === 0) return;
  const together = await caseOf(subject, batch, entered);
  let doubtful = entered;
  if (together && entered.length > 1) {
    const { attempt, verdict } = await run(together);
    if (verdict === "broken" || !attempt) return;
    doubtful = entered.filter((one) => fateOf(one, attempt.effect, batch.replayer.comparer).type !== "stored");
  }
  const room = subject.isThorough ? MAX_TRIED_ALONE.thorough : MAX_TRIED_ALONE.usual;
  const left = doubtful.slice(room);
  for (const one of doubtful.slice(0, room)) {
    const alone = await caseOf(subject, batch, [one]);
    if (alone) await run(alone);
    else left.push(one);
  }
  if (left.length === 0) return;
  run.gap({
    what: `Other values for ${namesOf(left)} in "${subject.request.step.title}"`,
    why: `The form could not be reached from a fresh load of its page, or ${room} fields had been tried alone.`,
  });
}

async function caseOf(subject: Subject, batch: Batch, entered: Entered[]): Promise<EnteredCase | undefined> {
  const { replayer, witness } = batch;
  const isFree = witness && !entered.some(({ control }) => control === witness.control);
  const play = await refill(subject, replayer, isFree ? [...entered, witness] : entered);
  return (
    play && {
      what: `Saved ${subject.request.route} with other values for ${namesOf(entered)}`,
      replayer,
      orders: [[]],
      play,
      entered,
    }
  );
}

function namesOf(entered: Entered[]): string {
  return entered.map(({ control }) => control.label || control.name).join(", ");
}
