/**
 * From the state before the actor's request, a second actor goes the same way up to the same request. They replay the
 * actor's requests with ids and tokens of their own, and play the journey in a browser only where that fails.
 */
import { storageStateFor } from "../journey/browser/storage-state.ts";
import { exchangesOf, JourneyRun, type RecordedStep } from "../journey/journey-run.ts";
import { revisit } from "../journey/play-run.ts";
import type { SavedState } from "../journey/rig/app-state.ts";
import { isOnRoute } from "../model/route.ts";
import type { TableChange } from "../model/tables.ts";
import { commitsTo } from "../record/attribution/jobs.ts";
import { type Exchange, type RawRequest, wasRefused } from "../record/http/exchange.ts";
import { carriedBy } from "../record/requests/carried.ts";
import { isRelated } from "../record/requests/correlation.ts";
import { fieldsOf, mapFields } from "../record/requests/fields.ts";
import { withFreshTokens } from "../record/requests/fresh-tokens.ts";
import { isOpaque, namesId } from "../record/requests/hints.ts";
import { Session } from "../record/requests/session.ts";
import { Translator } from "../record/requests/translator.ts";
import type { Replayer, ReplayerOptions } from "./replayer.ts";
import { replayUpTo, secondGroupOf, substitutionsFor } from "./requests/replay-journey.ts";
import { sendUnwelcome } from "./requests/send-unwelcome.ts";

/** Their steps have all worked once, so one that does not is soon given up. */
const MIN_TIMEOUT_MS = 5_000;
/** They may well be refused what the first actor took the last of. */
const MAX_FAILURES = 1;

export interface SecondActor {
  request: RawRequest;
  /** Both actors are about to send. */
  before: SavedState;
  /** What they sent and were answered on the way. */
  exchanges?: Exchange[];
  /** What they wrote on the way. */
  written?: TableChange[];
  /** Their version of any request of the journey. Nothing when it needs a value that they have not been given yet. */
  versionOf?(recorded: Exchange): RawRequest | undefined;
  /** Renews either actor's one-time tokens, in an app that has them. */
  renewal?: ReplayerOptions["renewal"];
}

/** The second actor in a browser, once their step has sent the request. */
export interface Arrival {
  journeyRun: JourneyRun;
  step: RecordedStep;
  exchange: Exchange;
  before: SavedState;
}

/** Gives the reason instead when they could not get there. */
export async function bringSecondActor(replayer: Replayer): Promise<SecondActor | string> {
  const replayed = await replayer.rateLimit.getPast(() => byReplay(replayer), replayer.probe, { sharesLimit: false });
  if (typeof replayed !== "string") return replayed;
  replayer.rig.progress.say(`A second actor plays the journey in a browser. ${replayed}`);
  const walked = await withSecondBrowser(replayer, (arrival) => byBrowser(replayer, arrival));
  return typeof walked === "string" ? `${walked} ${replayed}` : walked;
}

async function byReplay(replayer: Replayer): Promise<SecondActor | string> {
  const { rig, request } = replayer;
  const own = await replayUpTo(replayer);
  if (typeof own === "string") return own;
  const { replay } = own;
  const second = arrived(
    replayer,
    own.request,
    await rig.state.save(),
    replay.played,
    (recorded) => replay.translate(recorded).request,
  );
  // An app may refuse with the status of a success, which only the rows show.
  const { commits, answers } = await replayer
    .variant({ from: second.before, renewal: second.renewal })
    .attempt(sendUnwelcome(second.request));
  const didItsPart = request.promptTables.every((table) => commitsTo(table, commits) > 0);
  if (didItsPart && !answers.some(wasRefused)) return { ...second, written: own.written };
  return `In a replay, "${request.step.title}" was answered ${answers[0]?.event.status} and did not write what the actor's did.`;
}

/** Plays the journey as the second actor up to the request, and lends out their browser. */
export async function withSecondBrowser<T extends object>(
  replayer: Replayer,
  use: (arrival: Arrival) => Promise<T>,
): Promise<T | string> {
  const { rig, request } = replayer;
  const { journeyRun: first } = replayer.options;
  const { signIn = {}, storageState: saved } = rig.target.secondUser ?? {};
  await replayer.rewind();
  const timeoutMs = Math.max(MIN_TIMEOUT_MS, ...first.steps.map((step) => 3 * (step.endedAt - step.startedAt)));
  const storageState = await storageStateFor(
    saved,
    { root: rig.target.root, appUrl: rig.sandbox.appUrl },
    "secondUser",
  );
  const journeyRun = await JourneyRun.begin(
    rig,
    { ...first.runOptions, actorGroup: secondGroupOf(first), storageState },
    request.before,
    timeoutMs,
  );
  const asSecondUser = (exchange: Exchange): void => {
    exchange.request = mapFields(exchange.request, ({ value }) =>
      Object.hasOwn(signIn, value) ? signIn[value] : undefined,
    );
  };
  const hooks = Object.keys(signIn).length > 0 ? { beforeRequest: asSecondUser } : undefined;
  const playing = { until: request.step.title, skipsGlobal: true, bearsFailures: MAX_FAILURES, hooksFor: () => hooks };
  const used = await revisit(journeyRun, playing, async ({ steps }) => {
    const step = steps.at(-1) as RecordedStep;
    const send = counterpartOf(request.exchange, request.route, request.step, step);
    if (replayer.hasJobs) await rig.quiet.drain();
    return send?.before && use({ journeyRun, step, exchange: send.exchange, before: send.before });
  });
  const failed = journeyRun.steps.find(({ failure }) => failure);
  return (
    used ??
    (failed
      ? `They failed at "${failed.title}": ${failed.failure?.message}`
      : `Their "${request.step.title}" did not send it.`)
  );
}

async function byBrowser(replayer: Replayer, { journeyRun: theirs, exchange, before }: Arrival): Promise<SecondActor> {
  const { journeyRun, request } = replayer.options;
  const translator = new Translator(exchangesOf(journeyRun), substitutionsFor(journeyRun), new Session());
  const played = new Map<Exchange, Exchange>();
  for (const step of theirs.steps) {
    const first = journeyRun.steps.find(({ title }) => title === step.title);
    for (const { exchange: recorded } of first?.sends.filter(
      (send) => send.exchange.event.at < request.exchange.event.at,
    ) ?? []) {
      const send = first && counterpartOf(recorded, recorded.event.route, first, step);
      if (!send) continue;
      played.set(recorded, send.exchange);
      translator.learn(recorded, send.exchange);
    }
  }
  const mayHaveQueued = journeyRun.steps.some(({ lateWrites }) => lateWrites.length > 0);
  const moment = mayHaveQueued ? await journeyRun.rig.state.afterJobs(before) : before;
  const second = arrived(
    replayer,
    exchange.request,
    moment,
    played,
    (recorded) => translator.translate(recorded).request,
  );
  const exchanges = exchangesOf(theirs, exchange).filter(({ event }) => event.at <= exchange.event.at);
  return { ...second, exchanges, written: theirs.steps.slice(0, -1).flatMap(({ changes }) => changes) };
}

function arrived(
  { options, request: { exchange } }: Replayer,
  request: RawRequest,
  before: SavedState,
  played: Map<Exchange, Exchange>,
  translate: (recorded: Exchange) => RawRequest | undefined,
): SecondActor {
  const exchanges = [...played.values()];
  const { renewal } = options;
  return {
    request,
    before,
    exchanges,
    versionOf(recorded) {
      if (recorded === exchange) return request;
      const sent = played.get(recorded)?.request;
      return sent ?? (needsLaterValue(options.journeyRun, recorded, exchange) ? undefined : translate(recorded));
    },
    renewal:
      renewal?.of === "form token"
        ? {
            ...renewal,
            apply: async (sent, player) =>
              withFreshTokens(await renewal.apply(sent, player), exchanges, (read) => player.send(read)),
          }
        : renewal,
  };
}

/** It carries an id or a token that the actor was first given at `since` or later, of which the second actor has none yet. */
function needsLaterValue(journeyRun: JourneyRun, { request, event }: Exchange, since: Exchange): boolean {
  const earlier = exchangesOf(journeyRun).filter((other) => other.event.at < event.at);
  return fieldsOf(request).some(({ name, value, place }) => {
    const inPath = place === "path";
    if (!isOpaque(value) && !(/\d/.test(value) && (inPath || namesId(name)))) return false;
    const source = earlier.find((other) =>
      carriedBy(other).some((carried) => carried.value === value && isRelated({ name, value, inPath }, carried)),
    );
    return source !== undefined && source.event.at >= since.event.at;
  });
}

/** Their request in the same place among those on its route. */
function counterpartOf(
  exchange: Exchange,
  route: string,
  first: RecordedStep,
  second: RecordedStep,
): RecordedStep["sends"][number] | undefined {
  const onRoute = ({ sends }: RecordedStep): RecordedStep["sends"] =>
    sends.filter((send) => isOnRoute(route, send.exchange.event.route));
  const theirs = onRoute(second);
  return theirs[onRoute(first).findIndex((send) => send.exchange === exchange)] ?? theirs[0];
}
