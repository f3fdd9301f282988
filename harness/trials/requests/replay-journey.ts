/** The second actor goes through the journey with no browser: the actor's requests, with ids and tokens of their own. */

import { randomInt, randomUUID } from "node:crypto";
import type { JourneyRun, RecordedStep } from "../../journey/journey-run.ts";
import { exchangesOf } from "../../journey/journey-run.ts";
import { takeTurns } from "../../journey/spec/senders.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { TableChange, TableShape } from "../../model/tables.ts";
import { commitsTo } from "../../record/attribution/jobs.ts";
import type { Exchange, RawRequest } from "../../record/http/exchange.ts";
import { cellsOf, isWords, wasWritten } from "../../record/requests/cells.ts";
import { type Field, fieldsOf } from "../../record/requests/fields.ts";
import { isOpaque, namesId, UUID } from "../../record/requests/hints.ts";
import { type Replay, replayAs } from "../../record/requests/replay-as.ts";
import type { Substitutions } from "../../record/requests/translator.ts";
import { poll } from "../../support/process/poll.ts";
import type { Replayer } from "../replayer.ts";
import { anotherLike, isDay } from "./another-like.ts";
import { ROWS_PER_TRIAL } from "./write-request.ts";

const JOB_POLL_MS = 10;
const MIN_RANDOM_ID_CHARS = 16;

interface Replayed {
  /** Their version of the request. */
  request: RawRequest;
  replay: Replay;
  written: TableChange[];
}

/** Leaves the rig where they are about to send the request. Gives the reason instead when they could not get there. */
export async function replayUpTo(replayer: Replayer, varied: Substitutions = new Map()): Promise<Replayed | string> {
  const { rig, request } = replayer;
  const { journeyRun } = replayer.options;
  const steps = journeyRun.steps
    .slice(0, journeyRun.steps.indexOf(request.step) + 1)
    .filter(({ options }) => !options.global);
  const journey = exchangesOf({ steps });
  const earlier = journey.slice(0, journey.indexOf(request.exchange));
  const hindrance = whyNotReplayable(journeyRun, steps, [...earlier, request.exchange]);
  if (hindrance) return `Their requests could not be replayed: ${hindrance}.`;

  await replayer.rewind();
  const from = await rig.sandbox.journal.position();
  await journeyRun.adopt([rig.actors.get(journeyRun.runOptions.seed, secondGroupOf(journeyRun), 0)]);
  const stepOf = (exchange: Exchange): RecordedStep =>
    steps.find(({ sends }) => sends.some((send) => send.exchange === exchange)) as RecordedStep;
  let current: { step: RecordedStep; jobsDone(): Promise<unknown> } | undefined;
  const enter = async (step: RecordedStep): Promise<void> => {
    if (step === current?.step) return;
    await current?.jobsDone();
    current = { step, jobsDone: await watchJobs(replayer, step) };
  };
  const substitutions = new Map([...substitutionsFor(journeyRun), ...varied]);
  const replay = await replayAs(earlier, substitutions, async (sent, recorded) => {
    await enter(stepOf(recorded));
    return replayer.send(sent);
  });
  await enter(request.step);
  await rig.quiet.settle(0);
  const refused = replay.failure?.at;
  const taken = refused ? takenIn(refused, stepOf(refused), journey).filter((value) => !substitutions.has(value)) : [];
  if (taken.length > 0)
    return replayUpTo(replayer, new Map([...varied, ...taken.map((value) => [value, anotherLike(value)] as const)]));
  const own = replay.translate(request.exchange);
  const failure = replay.failure ?? (own.obstacle && { at: request.exchange, ...own.obstacle });
  if (failure || !own.request)
    return `A replay stopped at "${stepOf(failure?.at ?? request.exchange).title}": ${failure?.detail}`;

  return { request: own.request, replay, written: await rig.state.changes({ from, rowLimit: ROWS_PER_TRIAL }) };
}

/** The days and names that a request gave its rows. The first actor has them now, so the app may refuse them to another. */
function takenIn(exchange: Exchange, { changes }: RecordedStep, journey: Exchange[]): string[] {
  const stored = cellsOf(changes).flatMap((cell) => (wasWritten(cell) ? cell.after : []));
  const wasShown = (value: string): boolean =>
    journey.slice(0, journey.indexOf(exchange)).some(({ answer }) => answer.includes(value));
  const isName = (value: string): boolean => isWords(value) && stored.includes(value) && !wasShown(value);
  const valuesIn = ({ request }: Exchange): string[] =>
    fieldsOf(request).flatMap(({ place, value }) => (place === "body" ? value : []));
  // All days move together, so that a stay which is extended later still ends after it begins.
  const days = valuesIn(exchange).some(isDay) ? journey.flatMap(valuesIn).filter(isDay) : [];
  return [...days, ...valuesIn(exchange).filter(isName)];
}

function whyNotReplayable({ rig }: JourneyRun, steps: RecordedStep[], exchanges: Exchange[]): string | undefined {
  if (rig.clients.hasSavedLogin || rig.target.secondUser?.storageState) return "the journey begins with a saved login";
  if (takeTurns(exchanges)) return "several people take turns";
  const isOthers = (step: RecordedStep): boolean =>
    step.calls.some(
      ({ event }) =>
        isWriteRequest(event) && !event.background && !step.sends.some(({ exchange }) => exchange.event === event),
    );
  const beyond = steps.find((step) => step.queries.some(({ writes }) => writes) || isOthers(step));
  if (beyond) return `"${beyond.title}" writes by other means than the actor's requests`;
  // With the actor's link, they would become the actor.
  const mails = steps.flatMap(({ events }) =>
    events.flatMap((event) => (event.kind === "mail" ? [`${event.text} ${event.links}`] : [])),
  );
  const isMailed = (value: string, index: number): boolean =>
    (isOpaque(value) || /^\d{4,}$/.test(value)) &&
    mails.some((mail) => mail.includes(value)) &&
    !exchanges.slice(0, index).some(({ answer, location }) => `${answer} ${location}`.includes(value));
  const mailed =
    mails.length > 0 &&
    exchanges.find(({ request }, index) => fieldsOf(request).some(({ value }) => isMailed(value, index)));
  return mailed ? `${mailed.event.route} carries a value from a mail` : undefined;
}

/** The second actor's names, and a new id for each one that the actor's page made up. */
export function substitutionsFor(journeyRun: JourneyRun): Substitutions {
  const { rig, actor, runOptions } = journeyRun;
  const second = rig.actors.get(runOptions.seed, secondGroupOf(journeyRun), 0);
  const pairs = (["name", "email", "username", "password"] as const).map((key): [string, string] => [
    actor[key],
    second[key],
  ]);
  const exchanges = exchangesOf(journeyRun);
  const stored = olderValuesIn(journeyRun.steps.flatMap(({ changes }) => changes));
  const keys = newKeysIn(
    journeyRun.steps.flatMap(({ changes }) => changes),
    rig.state.shapes(),
  );
  const isRandomId = ({ name, value }: Field): boolean =>
    UUID.test(value) || (namesId(name) && value.length >= MIN_RANDOM_ID_CHARS && keys.has(value));
  const seen = new Set<string>();
  for (const [index, { request, event }] of exchanges.entries()) {
    for (const { value, place } of fieldsOf(request).filter((field) => isRandomId(field) && !seen.has(field.value))) {
      seen.add(value);
      const wasGiven = exchanges
        .slice(0, index)
        .some(({ answer, location }) => `${answer} ${location}`.includes(value));
      if (isWriteRequest(event) && place === "body" && !wasGiven && !stored.has(value))
        pairs.push([value, anotherId(value)]);
    }
  }
  return new Map([...pairs, ...Object.entries(rig.target.secondUser?.signIn ?? {})]);
}

/** The keys of the rows that were added. */
export function newKeysIn(changes: TableChange[], shapes: Map<string, TableShape>): Set<string | null | undefined> {
  const keysOf = ({ table, rows }: TableChange): (string | null | undefined)[] =>
    rows.flatMap(({ before, after }) =>
      before ? [] : (shapes.get(table)?.key ?? []).map((column) => after?.[column]),
    );
  return new Set(changes.flatMap(keysOf));
}

/** One of the same form. Digits belong to the alphabet of an ObjectId, a ULID, a CUID and a Nano ID alike. */
export function anotherId(id: string): string {
  if (UUID.test(id)) return randomUUID();
  const digits = String(randomInt(1e9, 1e10));
  return `${id.slice(0, -digits.length)}${digits}`;
}

/** What the changed rows held before the journey. A row that it made and later changed holds nothing older. */
export function olderValuesIn(changes: TableChange[]): Set<string | null> {
  const [older, written] = [new Set<string | null>(), new Set<string | null>()];
  for (const { before, after } of changes.flatMap(({ rows }) => rows)) {
    for (const value of Object.values(before ?? {})) if (!written.has(value)) older.add(value);
    for (const value of Object.values(after ?? {})) written.add(value);
  }
  return older;
}

/** Gives a wait for the step's late writes, which ends as soon as they have been made. */
async function watchJobs({ rig }: Replayer, step: RecordedStep): Promise<() => Promise<unknown>> {
  const late = step.lateWrites.flatMap(({ tables }) => tables).filter((table) => !rig.scratch.isNoisy(table));
  const usual = step.commits.map(({ tables }) => tables);
  if (late.length === 0 && !step.options.until) return async () => {};
  const { journal } = rig.sandbox;
  const from = await journal.position();
  const areDone = async (): Promise<boolean> => {
    const commits = (await journal.commits(from)).map(({ tables }) => tables);
    return (step.options.until ? usual.flat() : late).every(
      (table) => commitsTo(table, commits) >= commitsTo(table, usual),
    );
  };
  const timeoutMs = rig.quiet.lateWriteMs + step.endedAt - step.startedAt;
  return () => poll(areDone, { timeoutMs, everyMs: JOB_POLL_MS, signal: rig.signal });
}

export function secondGroupOf({ runOptions }: JourneyRun): string {
  return `${runOptions.actorGroup}, rival`;
}
