/** What the trials that inject a fault share: the case around the fault, and the user's retry after it. */

import { exchangesOf } from "../journey/journey-run.ts";
import { now } from "../model/clock.ts";
import { commitsTo } from "../record/attribution/jobs.ts";
import type { Exchange } from "../record/http/exchange.ts";
import { fieldsOf } from "../record/requests/fields.ts";
import { type FaultCase, isMadeUpFor, type Strike } from "./judges/fault.ts";
import type { Replayer } from "./replayer.ts";
import { mayBeRepeated } from "./requests/write-request.ts";
import type { CaseRunner, Report, Subject } from "./trial.ts";

const MIN_TYPED_CHARS = 3;

/** Something that can be made to go wrong for the length of one request and its jobs. */
export interface Fault {
  /** Asked once it has been played. */
  describe(): string;
  arm(): Promise<void> | void;
  hasFired(): Promise<boolean> | boolean;
  disarm(): Promise<void> | void;
  /** Whether the user tries again. Default: when work is left half done. `always` is for harm outside the rows. */
  retry?: "always" | "never";
  /** Set when it can meet nothing else. */
  strikes?: Strike;
  /** More for the case, such as the process that it ends. */
  extras?: Partial<FaultCase>;
}

/** Plays the fault. If it leaves the work half done and the user is not told of success, they then try again. */
export async function playFault(subject: Subject, run: CaseRunner<FaultCase>, fault: Fault): Promise<Report> {
  const first = await run(faultCase(subject, fault, false));
  const isLeftHalfDone = first.smell !== undefined && first.attempt?.told?.tone !== "success";
  const isRetried = first.verdict !== "broken" && (fault.retry ? fault.retry === "always" : isLeftHalfDone);
  return isRetried && mayBeRepeated(subject.request) ? run(faultCase(subject, fault, true)) : first;
}

function faultCase(subject: Subject, fault: Fault, isRetried: boolean): FaultCase {
  const raw = subject.request.exchange.request;
  let strike: Strike | undefined;
  return {
    get what() {
      return `${fault.describe()}${isRetried ? ", and the actor tried again" : ""}`;
    },
    replayer: subject.replayer,
    orders: isRetried ? [[raw], [raw, raw]] : [[raw]],
    injectsFault: true,
    isRetried,
    kept: keptValues(subject),
    strike: () => strike,
    async play(player) {
      const ready = await player.ready(raw);
      await fault.arm();
      const stopHurrying = player.rig.sandbox.redis?.jobs.hurryRetries();
      const sentAt = now();
      let answer: Exchange;
      try {
        const byWorker = watchWorkers(player);
        answer = await player.send(ready);
        const struckRequest = (await fault.hasFired()) && !byWorker.hasFailed() && fault.strikes !== "job";
        byWorker.stop();
        await player.awaitJobs(() => fault.hasFired());
        if (player.hasJobs) await player.settle();
        strike = struckRequest ? "request" : (await fault.hasFired()) ? "job" : undefined;
      } finally {
        stopHurrying?.();
        await fault.disarm();
      }
      if (player.hasJobs) {
        const settled = (await player.transactions()).length;
        if (strike) await awaitRetries(player, subject, strike, strike === "request" ? now() - sentAt : 0);
        if (strike !== "job" && (await player.transactions()).length === settled) player.takeAsWorkedOff();
      }
      return isRetried ? [answer, await player.sendAndWait(await player.ready(raw))] : [answer];
    },
    ...fault.extras,
  };
}

/** A worker may get to its job, and fail, before the answer is out. */
function watchWorkers({ rig }: Replayer): { hasFailed(): boolean; stop(): void } {
  let hasFailed = false;
  const stop = rig.events.listen((event) => {
    hasFailed ||= event.kind === "sql" && event.process !== "app" && event.error !== undefined;
  });
  return { hasFailed: () => hasFailed, stop };
}

/** A job that failed may be tried again, and what counts is where that ends. One that did not fail only has to finish. */
async function awaitRetries(player: Replayer, { once }: Subject, strike: Strike, waitedMs: number): Promise<void> {
  const { rig, comparer, pace } = player;
  const ofJobsAlone = pace.workload.late.flat().filter((table) => commitsTo(table, pace.workload.prompt) === 0);
  const isOver = async (): Promise<boolean> => {
    const { effect, commits } = await player.look();
    const areJobsDone =
      ofJobsAlone.length > 0 &&
      ofJobsAlone.every((table) => commitsTo(table, commits) >= commitsTo(table, once.commits));
    return (
      comparer.areAlike([], effect) ||
      isMadeUpFor(effect, once.effect, comparer) ||
      (strike === "request" && areJobsDone)
    );
  };
  await rig.quiet.awaitJob(isOver, pace.tailMs - Math.min(waitedMs, pace.tailMs));
}

/** A search term is typed too. What the app is meant to keep comes back in the answer to a request that did not carry it. */
function keptValues({ request, replayer }: Subject): string[] {
  const { exchange } = request;
  const later = exchangesOf(replayer.options.journeyRun).filter(({ event }) => event.at > exchange.event.at);
  const comesBack = (value: string): boolean =>
    later.some((read) => read.answer.includes(value) && !fieldsOf(read.request).some((field) => field.value === value));
  const wasShownBefore = (value: string): boolean =>
    request.step.sends.some(({ exchange: read }) => read.event.at < exchange.event.at && read.answer.includes(value));
  return fieldsOf(exchange.request)
    .filter(({ place, value }) => place === "body" && value.length >= MIN_TYPED_CHARS)
    .map(({ value }) => value)
    .filter((value) => comesBack(value) && !wasShownBefore(value));
}
