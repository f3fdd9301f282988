/** Every text field gets characters that need escaping somewhere. The text is then read back where the journey saw its own. */
import { type Exchange, type RawRequest, wasRefused } from "../../record/http/exchange.ts";
import { type Cell, cellsOf, essenceOf, isSameName, isWords, placeOf } from "../../record/requests/cells.ts";
import type { ClassifiedField } from "../../record/requests/classify.ts";
import { mapFields } from "../../record/requests/fields.ts";
import { unconditional, withHeaders } from "../../record/requests/headers.ts";
import { Session } from "../../record/requests/session.ts";
import { type Shown, shownBy } from "../../record/requests/shown.ts";
import type { Effect } from "../effects/effect.ts";
import {
  fatesOf,
  hasMark,
  judgeText,
  ODD_CHARACTERS,
  type Probe,
  type TextCase,
  textToResend,
} from "../judges/text.ts";
import { drawnAt } from "../offers/drawn.ts";
import { pressesBefore } from "../offers/pages.ts";
import type { Replayer } from "../replayer.ts";
import { canEdit, formOf, withValues } from "../requests/form.ts";
import type { CaseRunner, Subject, Trial } from "../trial.ts";

const MAX_FIELDS = 9;
const MAX_TRIED_ALONE = 3;
const MAX_READS = 2;
/** A view of the text is looked for in this many of the journey's later reads. */
const READS_SEARCHED = 12;
const FREE_TEXT = ["text", "textarea", "editable"];
const HAS_A_FORMAT = /^\S+@\S+$|^\w+:\/\/|^\/\S*$/;

export const oddText: Trial<TextCase> = {
  kind: "odd-text",
  name: "odd text",
  round: "values",
  trigger: "person",
  defect: {
    kind: "mangled",
    claim: "Text comes back as it was typed, and saving it again changes nothing.",
    control: "The rewound request did what it did in the journey, and only its text was changed.",
  },

  applies: (subject) =>
    subject.request.step.options.by !== "world" && canEdit(subject, probesOf(subject).length > 0, "Odd text"),

  async play(subject, run) {
    const probes = probesOf(subject);
    if (probes.length === 0) return run.held(`Looked for text in ${subject.request.route}`, "field-gone");
    // One field that allows only plain letters must not hide the others.
    if ((await tryProbes(subject, run, probes)) || probes.length === 1) return;
    const longestFirst = probes.toSorted((left, right) => right.text.length - left.text.length);
    for (const probe of longestFirst.slice(0, subject.isThorough ? MAX_FIELDS : MAX_TRIED_ALONE))
      await tryProbes(subject, run, [probe]);
  },

  judge: judgeText,
};

/** False when the app stored none of them. */
async function tryProbes(subject: Subject, run: CaseRunner<TextCase>, probes: Probe[]): Promise<boolean> {
  const { route } = subject.request;
  const namesOf = (some: Probe[]): string =>
    some.map(({ fieldId }) => formOf(subject).fields.find(({ id }) => id === fieldId)?.name).join(", ");
  const typed = caseOf(
    subject,
    probes,
    probes.map(({ text }) => text),
  );
  const { attempt, verdict, reason } = await run({
    ...typed,
    what: `Sent ${route} with ${ODD_CHARACTERS} in ${namesOf(probes)}`,
  });
  if (reason !== "text-changed") return verdict === "broken" || reason === "text-kept";

  const first = fatesOf(probes, attempt?.effect ?? [], typed.views(), typed.drawn?.()).filter(textToResend);
  const changed = first.map(({ probe }) => probe);
  const again = caseOf(
    subject,
    changed,
    first.map((fate) => textToResend(fate) ?? ""),
  );
  await run({ ...again, first, what: `Sent ${route} with ${namesOf(changed)} as the app gave it back` });
  return true;
}

function caseOf(subject: Subject, probes: Probe[], texts: string[]): Omit<TextCase, "what"> {
  const send = withValues(Object.fromEntries(probes.map(({ fieldId }, index) => [fieldId, texts[index] ?? ""])));
  const reads = [...new Set(probes.flatMap(({ view }) => view?.read ?? []))].slice(0, MAX_READS);
  let views: Exchange[] = [];
  let drawn: Shown[] = [];
  return {
    replayer: subject.replayer,
    orders: [[subject.request.exchange.request]],
    probes,
    views: () => views,
    drawn: () => drawn,
    async play(player) {
      const answers = await send(player);
      views = [];
      for (const answer of answers.filter((one) => !wasRefused(one))) {
        for (const read of reads)
          views.push(
            read === subject.request.exchange ? answer : await player.send(await readAfter(answer, read, player)),
          );
      }
      drawn = views.length > 0 ? await lookInBrowser(player, probes, views) : [];
      return answers;
    },
  };
}

/** An edit is looked for in its own form, and anything else on the page where the journey's step with that read ended. */
async function lookInBrowser(player: Replayer, probes: Probe[], views: Exchange[]): Promise<Shown[]> {
  const { step, exchange } = player.request;
  if (!probes.some(({ view }) => view?.where === "json") || !exchange.controls) return [];
  const { effect } = await player.look();
  const changed = fatesOf(probes, effect, views).filter((fate) => fate.shown?.where === "json" && textToResend(fate));
  const probe = changed[0]?.probe;
  if (!probe) return [];
  const presses = probe.isEdit ? pressesBefore(step, exchange) : [];
  const reader = player.options.journeyRun.steps.find(({ sends }) =>
    sends.some((send) => send.exchange === probe.view?.read),
  );
  const renamed = renamerFor(player, effect);
  const url = (presses[0]?.url ?? (reader ?? step).seen.url).replace(/(?<=[^/][/=])[\w-]+/g, (id) => renamed(id) ?? id);
  const labels = presses.slice(0, -1).map(({ label }) => label);
  return drawnAt(player, { url, labels }, (text) => changed.some((fate) => hasMark(text, fate.probe)));
}

/** Gives what this attempt has in place of a value that the journey's request wrote, such as an id or a slug. */
function renamerFor({ request }: Replayer, effect: Effect): (value: string) => string | undefined {
  const [usual, fresh] = [cellsOf(request.prompt), cellsOf(effect)];
  return (value) => {
    const old = usual.filter(({ before, after }) => after === value && before !== value);
    const now = fresh.filter((cell) => old.some((one) => placeOf(one) === placeOf(cell)));
    return now.some(({ after }) => after === value) ? undefined : (now[0]?.after ?? undefined);
  };
}

/** The journey's read, aimed at this attempt's row: its id or its slug may differ, and so may the session. */
async function readAfter(answer: Exchange, read: Exchange, player: Replayer): Promise<RawRequest> {
  const renamed = renamerFor(player, (await player.look()).effect);
  const request = mapFields(unconditional(read.request), ({ value }) => renamed(value));
  const cookie = Session.of([answer]).cookiesFor(request.url);
  return cookie ? withHeaders(request, { cookie }) : request;
}

function probesOf(subject: Subject): Probe[] {
  const { request, replayer } = subject;
  const cells = cellsOf(replayer.comparer.inView(request.prompt));
  const isFreeText = ({ kind, place, type, value, control }: ClassifiedField): boolean =>
    (kind === "input" || (kind === "hidden" && !request.exchange.controls)) &&
    place !== "path" &&
    type === "string" &&
    FREE_TEXT.includes(control?.type ?? "text") &&
    isWords(value) &&
    !HAS_A_FORMAT.test(value);
  const fields = formOf(subject).fields.filter(isFreeText).slice(0, MAX_FIELDS);
  return fields.flatMap((field, index): Probe[] => {
    const holding = cells.filter(({ after }) => essenceOf(after ?? "").includes(essenceOf(field.value)));
    const exact = holding.filter(({ after }) => essenceOf(after ?? "") === essenceOf(field.value));
    const named = holding.filter(({ column }) => isSameName(column, field.name));
    const homes = [named, exact, holding].find((some) => some.length > 0) ?? [];
    const mark = `q${index + 1}`;
    const ending = ` ${mark} ${ODD_CHARACTERS}${field.control?.type === "textarea" ? "\r\n" : " "}end`;
    const room = (field.control?.maxLength ?? Number.POSITIVE_INFINITY) - ending.length;
    if (homes.length === 0 || room < 1) return [];
    const text = field.value.trim().slice(0, room).trim() + ending;
    const isEdit = homes.some(({ row }) => row.before !== null);
    return [{ fieldId: field.id, mark, text, homes: homes.map(placeOf), isEdit, view: viewOf(subject, field, homes) }];
  });
}

/** A form is best, since it is what would be saved again. Then data under the field's name, and then a page's text. */
function viewOf(subject: Subject, field: ClassifiedField, homes: Cell[]): Probe["view"] {
  const { before, after } = formOf(subject).reads;
  const stored = [field.value, ...homes.map((cell) => cell.after)];
  const loaded = homes.filter(({ row }) => row.before).map((cell) => cell.before ?? "");
  const isNamed = ({ name }: Shown): boolean =>
    [field.name, ...homes.map(({ column }) => column)].some((one) => isSameName(name, one));
  const find = (reads: Exchange[], matches: (shown: Shown) => boolean): Probe["view"] => {
    const read = reads.find((one) => shownBy(one).some(matches));
    const shown = read && shownBy(read).find(matches);
    return shown && { read, where: shown.where, name: shown.name };
  };
  const [earlier, later] = [before.slice(-READS_SEARCHED).reverse(), after.slice(0, READS_SEARCHED)];
  const inFieldsOf = (where: Shown["where"]): Probe["view"] =>
    find(later, (shown) => shown.where === where && isNamed(shown) && stored.includes(shown.value)) ??
    find(earlier, (shown) => shown.where === where && isNamed(shown) && loaded.includes(shown.value));
  return (
    inFieldsOf("control") ??
    inFieldsOf("json") ??
    find(later, ({ where, value }) => where === "text" && value.includes(field.value.trim())) ??
    find([subject.request.exchange], (shown) => isNamed(shown) && stored.includes(shown.value))
  );
}
