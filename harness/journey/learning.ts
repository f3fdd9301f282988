/** Hands the journal's changes to the learned rules: a whole journey's to learn from, and a trial's to judge. */
import { judgeChanges } from "../checks/learned/judge.ts";
import { learnRules, MAX_CHANGED_ROWS, type Stretch } from "../checks/learned/learn.ts";
import { habitsOf, numbersShownIn } from "../checks/learned/mine/habits.ts";
import type { LearnedRule } from "../checks/learned/rule.ts";
import { writesOf } from "../checks/learned/writes.ts";
import type { CheckOutcome } from "../checks/outcome.ts";
import { inTransaction } from "../checks/read/transaction.ts";
import type { HistoryEvent, RequestEvent } from "../model/events.ts";
import { isWriteRequest } from "../model/route.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import type { Exchange } from "../record/http/exchange.ts";
import type { Position } from "../stores/postgres/journal/journal.ts";
import type { SavedState } from "./rig/app-state.ts";
import type { Rig } from "./rig/rig.ts";

const MAX_RECENT_EVENTS = 2000;

/** What learning needs of a run. */
interface Played {
  rig: Rig;
  start: SavedState;
  steps: (PlayedStep & { after: SavedState; sends: { exchange: Exchange }[] })[];
}

/** Each rig's latest requests that write, and whatever has failed. */
const recentEvents = new WeakMap<Rig, HistoryEvent[]>();

function writeRequestsIn(events: HistoryEvent[]): RequestEvent[] {
  return events
    .filter((event) => event.kind === "request")
    .filter(isWriteRequest)
    .sort((left, right) => left.at - right.at);
}

function isFailure(event: HistoryEvent): boolean {
  if (event.kind === "request") return event.status === null || event.status >= 500;
  return event.kind === "exit" || (event.kind === "sql" && event.error !== undefined);
}

export function keepRecentEvents(rig: Rig): void {
  if (recentEvents.has(rig)) return;
  const events: HistoryEvent[] = [];
  recentEvents.set(rig, events);
  rig.events.listen((event) => {
    if (!isFailure(event) && !(event.kind === "request" && isWriteRequest(event))) return;
    if (events.push(event) > MAX_RECENT_EVENTS) events.shift();
  });
}

/** The walks were played one after another, with no rewind since the first began. */
export async function learnFrom(walks: [Played, ...Played[]]): Promise<LearnedRule[]> {
  const [{ rig, start }] = walks;
  const { journal, pool } = rig.sandbox;
  keepRecentEvents(rig);
  const steps = walks.flatMap((journeyRun) => journeyRun.steps);
  const requests = writeRequestsIn(steps.flatMap(({ calls }) => calls.map(({ event }) => event)));
  const statements = steps.flatMap(({ events }) => events.filter((event) => event.kind === "sql"));
  const controls = steps.flatMap(({ sends }) => sends.flatMap(({ exchange }) => exchange.controls ?? []));
  const typed = controls.filter(({ type, touched, hidden }) => touched && !hidden && /^text(area)?$/.test(type));
  const habits = await habitsOf(
    requests,
    statements,
    typed.map(({ value }) => value),
  );
  habits.shown = new Map(walks[0].steps.map(({ title, seen }) => [title, numbersShownIn(seen.text)]));

  return inTransaction({ pool, signal: rig.signal }, "read only", async (client) => {
    // The journal is read up to the very snapshot that the rows are read in.
    const now: Position = (await client.query("select pg_current_snapshot()::text as snapshot")).rows[0];
    const ends = [
      ...steps.map(({ title, after }) => ({ step: title, to: after.checkpoint.journal as Position })),
      { step: steps.at(-1)?.title ?? null, to: now },
    ];
    const stretches: Stretch[] = [];
    for (const [place, { step, to }] of ends.entries()) {
      const from = ends[place - 1]?.to ?? start.checkpoint.journal;
      const commits = await journal.commits(from, to);
      if (commits.length === 0) continue;
      const changes = await rig.state.changes({ from, to, rowLimit: MAX_CHANGED_ROWS });
      stretches.push({ step, changes, writes: writesOf(commits, requests) });
    }
    return learnRules(client, {
      stretches,
      habits,
      hints: rig.hints,
      declared: rig.target.database.links,
      isShared: !rig.state.canRewind,
    });
  });
}

/**
 * Judges what the app has written since the last rewind, or else since `start`. What Gauntlet itself wrote to set a
 * trial up, such as a lowered stock, is taken as the state that the app began from.
 */
export function judgeRecentWrites(
  rig: Rig,
  rules: LearnedRule[],
  start: Position,
): Promise<Map<LearnedRule, CheckOutcome>> {
  const { journal, pool } = rig.sandbox;
  return inTransaction({ pool, signal: rig.signal }, "read only", async (client) => {
    const to: Position = (await client.query("select pg_current_snapshot()::text as snapshot")).rows[0];
    const all = await journal.commits(start, to);
    const commits = all.slice(all.findLastIndex(({ direct }) => direct) + 1);
    const transactions = commits.map(({ transaction }) => transaction);
    const changes =
      commits.length > 0 ? await rig.state.changes({ from: start, to, transactions, rowLimit: MAX_CHANGED_ROWS }) : [];

    const events = recentEvents.get(rig) ?? [];
    const requests = writeRequestsIn(events);
    const firstAt = commits[0]?.at ?? Number.POSITIVE_INFINITY;
    const own = requests.filter(({ at, durationMs }) => at + durationMs >= firstAt);
    const beganAt = Math.min(firstAt, own[0]?.at ?? firstAt);
    const overlap = own.some(
      ({ at, durationMs }, place) => (own[place + 1]?.at ?? Number.POSITIVE_INFINITY) < at + durationMs,
    );
    const wasDisturbed = overlap || events.some((event) => event.at >= beganAt && isFailure(event));
    return judgeChanges(client, rules, { step: null, changes, writes: writesOf(commits, requests) }, { wasDisturbed });
  });
}
