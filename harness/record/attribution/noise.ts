/** Polling and cron jobs go on whatever the actor does. They are told from the actor's work by their steady beat. */
import type { HistoryEvent, RequestEvent, SqlEvent } from "../../model/events.ts";
import { isWriteRequest } from "../../model/route.ts";
import { groupBy } from "../../support/group.ts";
import type { PlayedStep, Transaction } from "./played-step.ts";

const MIN_BEATS = 3;
const MIN_PERIOD_MS = 5;
const BEAT_TOLERANCE = 0.35;

/** The period of moments that come at a steady beat, or nothing. */
export function periodOf(moments: number[]): number | undefined {
  if (moments.length < MIN_BEATS) return undefined;
  const gaps = moments.slice(1).map((moment, index) => moment - (moments[index] as number));
  const median = gaps.toSorted((left, right) => left - right)[gaps.length >> 1] as number;
  const steady = gaps.filter((gap) => Math.abs(gap - median) <= median * BEAT_TOLERANCE);
  return median >= MIN_PERIOD_MS && steady.length >= Math.max(2, gaps.length / 2) ? median : undefined;
}

/** `requests` are those that pages made by themselves: no navigations, and none from the journey's code. */
export function markPolls(requests: RequestEvent[], steps: PlayedStep[]): void {
  const journeyEndedAt = steps.at(-1)?.endedAt ?? 0;
  const stepAt = (at: number): number => steps.findLastIndex((step) => step.startedAt <= at);
  for (const alike of groupBy(requests, (request) => `${request.route} ${request.body ?? ""}`).values()) {
    if (periodOf(alike.map(({ at }) => at)) === undefined) continue;
    // A journey that clicks in a loop has a beat too, so a write counts only if it went on with nobody there.
    const wentOnAlone = alike.filter(({ at }) => at > journeyEndedAt).length >= 2;
    const repeatsInOneStep = [...groupBy(alike, ({ at }) => stepAt(at)).values()].some(
      ({ length }) => length >= MIN_BEATS,
    );
    const isRead = !isWriteRequest(alike[0] as RequestEvent);
    if (wentOnAlone || (isRead && repeatsInOneStep)) for (const request of alike) request.background = true;
  }
}

/** Transactions that keep a beat, and were going on before the first click or after the last. */
export function noiseCommits(
  commits: Transaction[],
  steps: PlayedStep[],
  isPrompt: (commit: Transaction) => boolean,
): Set<Transaction> {
  const noise = new Set<Transaction>();
  const startedAt = steps[0]?.startedAt ?? 0;
  const endedAt = steps.at(-1)?.endedAt ?? 0;
  for (const alike of groupBy(commits, ({ tables }) => tables.join()).values()) {
    const loose = alike.filter((commit) => !isPrompt(commit));
    const period = periodOf(loose.map(({ at }) => at));
    const beganAlone = loose.some(({ at }) => at < startedAt);
    const wentOnAlone = period !== undefined && loose.filter(({ at }) => at > endedAt).length >= 2;
    const outnumbersClicks = loose.length > steps.length || loose.some(({ at }) => at < endedAt);
    if (!beganAlone && !(wentOnAlone && outnumbersClicks)) continue;

    let lastBeatAt = Number.NEGATIVE_INFINITY;
    for (const commit of alike) {
      const onBeat = period !== undefined && Math.abs(commit.at - lastBeatAt - period) <= period * BEAT_TOLERANCE;
      if (isPrompt(commit) && !onBeat) continue;
      noise.add(commit);
      lastBeatAt = commit.at;
    }
  }
  return noise;
}

/** Marks the statements and spans that keep a beat outside the actor's requests, unless they did the actor's work. */
export function markBackgroundWork(events: HistoryEvent[], isCaused: (event: HistoryEvent) => boolean): void {
  const statements = events.filter((event): event is SqlEvent => event.kind === "sql");
  const transactions = [...groupBy(statements, ({ transaction }) => transaction).values()];
  const others = events.filter(({ kind }) => kind === "span" || kind === "log").map((event) => [event]);
  const units: HistoryEvent[][] = [...transactions, ...others];

  for (const alike of groupBy(units, (unit) => unit.map(signatureOf).join(";")).values()) {
    const uncaused = alike.filter((unit) => !unit.some(isCaused));
    if (periodOf(uncaused.map((unit) => (unit[0] as HistoryEvent).at)) === undefined) continue;
    for (const event of uncaused.flat()) event.background = true;
  }
}

/** Alike events have the same signature. */
export function signatureOf(event: HistoryEvent): string {
  switch (event.kind) {
    case "request":
      return `${event.route} ${event.status}`;
    case "sql":
      return `${event.process} ${event.text} ${event.error?.code ?? ""}`;
    case "span":
      return `${event.service} ${event.name}`;
    case "log":
      return `${event.process} ${event.text.replace(/\d+/g, "")}`;
    case "browser":
      return `${event.type} ${event.text}`;
    default:
      return `${event.kind} ${event.at}`;
  }
}
