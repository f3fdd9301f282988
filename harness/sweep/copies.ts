/**
 * `--jobs N`: more private copies of the app and its stores. Each starts while the first plays the journey, then plays
 * the journey itself, since its rows have their own ids and tokens, and takes its share of the requests.
 */
import type { JourneyRun } from "../journey/journey-run.ts";
import { keepRecentEvents } from "../journey/learning.ts";
import { beginAgain, playAndAttribute } from "../journey/play-run.ts";
import type { Rig } from "../journey/rig/rig.ts";
import { type RigOptions, withRig } from "../journey/rig/with-rig.ts";
import type { Target } from "../project/target.ts";
import { GauntletError, messageOf, UsageError } from "../support/errors.ts";
import { SILENT } from "./options.ts";

export const MAX_JOBS = 32;
const WITHOUT_JOBS = "Or leave --jobs out.";

export function refuseUncopyable({ name, isolation, app }: Target, jobs: number): void {
  const refuse = (why: string, fix: string): never => {
    throw new UsageError({ seen: `--jobs ${jobs} needs ${jobs} copies of the target "${name}".`, why, fix });
  };
  if (!Number.isInteger(jobs) || jobs < 1 || jobs > MAX_JOBS)
    throw new UsageError({ seen: `--jobs is ${jobs}.`, fix: `Give a whole number from 1 to ${MAX_JOBS}.` });
  if (jobs === 1) return;
  if (isolation !== "throwaway")
    refuse("There is only one of its database.", `Use a throwaway database, or \`database.copyOf\`. ${WITHOUT_JOBS}`);
  if (app.url !== undefined)
    refuse("`app.url` fixes its port.", `Have the app listen on PORT, and take \`app.url\` out. ${WITHOUT_JOBS}`);
  if (app.state?.length)
    refuse("The copies would all write to the folders in `app.state`.", "Use --shard on several machines instead.");
}

export class Copies {
  readonly #rigs: Promise<Rig>[] = [];
  readonly #endings: Promise<unknown>[] = [];
  readonly #closing = new AbortController();

  /** They know what `first` knows, so that its checks and learned rules judge their trials too. */
  constructor(options: RigOptions, first: Rig, amount: number) {
    const signal = AbortSignal.any([options.signal, this.#closing.signal]);
    const closed = new Promise((resolve) => this.#closing.signal.addEventListener("abort", resolve));
    const progress = { ...SILENT, done: options.progress.done };
    for (let copy = 0; copy < amount; copy++) {
      const rig = new Promise<Rig>((resolve, reject) => {
        const lend = (opened: Rig): Promise<unknown> => {
          resolve(opened);
          return closed;
        };
        const ending = withRig({ ...options, progress, signal, headed: false, sharesWith: first }, lend);
        this.#endings.push(ending.then((ended) => ended.finished || reject(ended.error), reject));
      });
      // It is asked for only once the first copy has played the journey.
      rig.catch(() => {});
      this.#rigs.push(rig);
    }
  }

  /** One after another, since a journey may write files, such as a saved login. */
  async play(first: JourneyRun): Promise<JourneyRun[]> {
    const runs: JourneyRun[] = [];
    for (const starting of this.#rigs) {
      const rig = await starting.catch((cause) => {
        throw notStarted(cause);
      });
      const journeyRun = await beginAgain(rig, first.runOptions);
      keepRecentEvents(rig);
      await playAndAttribute(journeyRun, {}, first);
      await journeyRun.leave();
      runs.push(journeyRun);
    }
    return runs;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#endings);
  }
}

function notStarted(cause: unknown): Error {
  const { seen, why: detail } = cause instanceof GauntletError ? cause.explanation : { seen: messageOf(cause) };
  const why = detail ? `${seen}\n${detail}` : seen;
  return new UsageError(
    {
      seen: "A second copy of the app did not start beside the first.",
      why,
      fix: `Have it take its ports from PORT, and keep no lock or other state in the project's folder. ${WITHOUT_JOBS}`,
    },
    { cause },
  );
}
