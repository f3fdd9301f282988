/**
 * Finds the requests that are `once` without a mark: a webhook, one with an idempotency key, and one whose control leaves
 * the page when it is sent. The last takes an experiment, which is made only where a repeat does harm or a provider is called.
 */
import type { JourneyRun } from "../../journey/journey-run.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { isOpaque, namesIdempotencyKey } from "../../record/requests/hints.ts";
import { factsOf } from "../../record/sql/statement-facts.ts";
import { isAccepted } from "../effects/effect.ts";
import { harmOfRepeat } from "../judges/late.ts";
import { type Attempt, inTurn, Replayer } from "../replayer.ts";
import { isOnce, type Unmarked, type WriteRequest } from "../requests/write-request.ts";
import { fieldsIn, ownRowsAt, pointersIn } from "./own-rows.ts";
import { pressesBefore } from "./pages.ts";
import { isInHtml, stillOffered } from "./still-offered.ts";
import { webhookOf } from "./webhooks.ts";

const MIN_TYPED_CHARS = 3;

/** The same replayer, or one whose request says why it is `once`. */
export async function withOnceFound(replayer: Replayer, once: Attempt): Promise<Replayer> {
  const { journeyRun, request } = replayer.options;
  if (isOnce(request)) return replayer;
  const unmarked =
    asWebhook(journeyRun, request) ?? byItsKey(journeyRun, request) ?? (await ifControlLeaves(replayer, once));
  return unmarked ? new Replayer({ ...replayer.options, request: { ...request, unmarked } }, replayer) : replayer;
}

function asWebhook(journeyRun: JourneyRun, request: WriteRequest): Unmarked | undefined {
  const webhook = webhookOf(journeyRun, request);
  if (!webhook) return undefined;
  const typed = typedIn(journeyRun, request).filter((value) => !webhook.about.includes(value) && !isOpaque(value));
  return { because: "webhook", isCertain: webhook.isCertain, typed, summed: summedIn(journeyRun) };
}

/** The sender has said that the same request, if it comes again, is no second one. */
function byItsKey(journeyRun: JourneyRun, request: WriteRequest): Unmarked | undefined {
  const { headers } = request.exchange.request;
  const names = [...Object.keys(headers), ...fieldsOf(request.exchange.request).map(({ name }) => name)];
  if (!names.some(namesIdempotencyKey) || signsIn(journeyRun, request)) return undefined;
  return { ...controlLeft(journeyRun, request), because: "idempotency-key" };
}

async function ifControlLeaves(replayer: Replayer, once: Attempt): Promise<Unmarked | undefined> {
  const { journeyRun, request } = replayer.options;
  const raw = request.exchange.request;
  if (request.step.options.by === "world" || signsIn(journeyRun, request)) return undefined;
  if (!isInHtml(replayer) && isPlainlyThere(replayer, once)) return undefined;

  const unmarked = controlLeft(journeyRun, request);
  const callsProvider = once.events.some((event) => event.kind === "outbound" && isAccepted(event));
  const { comparer } = replayer;
  const repeat = { attempt: await replayer.serial([raw, raw]), usual: once.effect, base: once.effect };
  if (!callsProvider && !harmOfRepeat({ ...repeat, comparer }, unmarked)) return undefined;
  const offer = await stillOffered(replayer, async () => void (await replayer.attempt(inTurn(raw))));
  return offer === "gone" ? unmarked : undefined;
}

/** What the judges need to know of a request whose control has left the page. */
export function controlLeft(journeyRun: JourneyRun, request: WriteRequest): Unmarked {
  const namesRow = pointersIn(journeyRun, request, ownRowsAt(journeyRun, request)).length > 0;
  const typed = typedIn(journeyRun, request);
  return { because: "control-left", isCertain: true, namesRow, typed, summed: summedIn(journeyRun) };
}

function summedIn({ steps }: JourneyRun): string[] {
  const statements = steps.flatMap(({ events }) => events.flatMap((event) => (event.kind === "sql" ? event.text : [])));
  return [...new Set(statements)].filter((text) => /\bsum\s*\(/i.test(text)).flatMap((text) => factsOf(text).reads);
}

/** A sign-in may always be made again, whatever the page shows to somebody who is signed in. */
export function signsIn(journeyRun: JourneyRun, request: WriteRequest): boolean {
  return fieldsIn(journeyRun, request).some(
    ({ control, kind, name }) => control?.type === "password" || (kind === "credential" && /password/i.test(name)),
  );
}

function typedIn(journeyRun: JourneyRun, request: WriteRequest): string[] {
  const typed = fieldsIn(journeyRun, request).filter(
    ({ kind, value }) => kind === "input" && value.length >= MIN_TYPED_CHARS,
  );
  return typed.map(({ value }) => value);
}

/** The page still shows the label after the step, and no row has changed its state. That saves opening a browser. */
function isPlainlyThere({ request: { step, exchange }, comparer }: Replayer, { effect }: Attempt): boolean {
  const [first] = pressesBefore(step, exchange);
  const changesState = comparer
    .inView(effect)
    .some(({ table, rows }) => rows.some((row) => !row.after || comparer.statesChangedIn(table, row).length > 0));
  return (
    !changesState &&
    first?.url === step.seen.url &&
    step.seen.text.split("\n").some((line) => line.includes(first.label))
  );
}
