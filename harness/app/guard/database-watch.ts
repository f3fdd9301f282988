/**
 * Does the app use the database that Gauntlet watches? If not, its writes land where nothing can restore them.
 * A probe sends GET requests and sees which database stirs with them and rests without them. Where that shows
 * nothing, the question stays open until the app's first write requests.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { appVariables } from "../../project/app-variables.ts";
import { lateWriteMsOf, type Target } from "../../project/target.ts";
import { describeDatabase, portOf } from "../../stores/postgres/server/database-url.ts";
import type { Database } from "../../stores/postgres/server/open-database.ts";
import { Refusal } from "../../support/errors.ts";
import { outgoingPorts } from "../../support/process/outgoing-ports.ts";
import { poll } from "../../support/process/poll.ts";
import type { App } from "../app.ts";
import { statusOf } from "../http-get.ts";
import type { WriteOutcome } from "../sandbox.ts";
import { type Activity, type ActivitySample, activityBetween, activitySampler } from "./activity.ts";

const PROBE_ROUNDS = 3;
const SHORTEST_REST_MS = 30;
/** A connection reports to the statistics views at most once a second. */
const STATISTICS_DELAY_MS = 1100;
const USUAL_PORT = 5432;
/** A request may rightly write nothing. With no sign of another database, this many are put down to that. */
const EXCUSED_WRITES = 2;

/** Who has written so far, by the journal. A journey may write through Gauntlet's own pool. */
export type Writers = "app" | "journey" | "nobody";

interface Rounds {
  asked: Activity[];
  rested: Activity[];
}

function followsProbe({ asked, rested }: Rounds, stirs: (activity: Activity) => boolean): boolean {
  return asked.every(stirs) && !rested.some(stirs);
}

export class DatabaseWatch {
  readonly #target: Target;
  readonly #database: Database;
  readonly #app: App;
  readonly #sample: () => Promise<ActivitySample>;
  #since: ActivitySample = { ours: undefined, others: [], lagMs: 0 };
  /** Other databases that are in use whatever the app does. */
  #busy = new Set<string>();
  #confirmed = false;
  #unseenWrites = 0;

  constructor(target: Target, database: Database, app: App) {
    this.#target = target;
    this.#database = database;
    this.#app = app;
    this.#sample = activitySampler(database.pool);
  }

  /** Call it before the app starts. */
  async begin(): Promise<void> {
    this.#since = await this.#sample();
  }

  /** Call it once the app is ready. */
  async probe(signal: AbortSignal): Promise<void> {
    if (await this.#seesApp()) return;
    const rounds = await this.#restAndAsk({ restMs: SHORTEST_REST_MS, lagMs: 0 }, signal);
    this.#confirmed = followsProbe(rounds, ({ ours }) => ours);
    if (this.#confirmed) return;

    const other = await this.#findOtherDatabase(rounds, signal);
    if (other !== undefined) throw this.#refusal(`A read-only probe shows that the app uses the database "${other}"`);
    if (await this.#seesApp()) return;
    const port = this.#strayPorts().find((stray) => stray === USUAL_PORT || stray === portOf(this.#database.url));
    const now = await this.#sample();
    if (port !== undefined && this.#wasSurelyUnused(now)) {
      throw this.#refusal(`A read-only probe shows that the app uses another database on port ${port}`);
    }
    this.#busy = new Set(rounds.rested.flatMap(({ others }) => others));
    this.#since = now;
  }

  /** Call it after a write request. */
  async confirm(writers: () => Promise<Writers>, outcome: WriteOutcome, signal: AbortSignal): Promise<void> {
    const { signedUp = false, turnedDown = false } = outcome;
    this.#app.fence.refuseIfBlocked();
    if (turnedDown || (await this.#seesApp())) return;
    // The app may answer before it writes, and the statistics may be behind.
    if (this.#wasSurelyUnused(await this.#sample())) await sleep(STATISTICS_DELAY_MS);
    const now = await this.#sample();
    const unused = this.#wasSurelyUnused(now);
    if (signedUp) {
      const hasWritten = async (): Promise<boolean> => (await writers()) !== "nobody";
      await poll(hasWritten, { timeoutMs: lateWriteMsOf(this.#target), everyMs: 50, signal });
    }
    const written = await writers();
    this.#confirmed = (await this.#seesApp()) || (!unused && written === "app");
    // The journey may have made the actor itself, and then a login proves nothing either way.
    if (this.#confirmed || (!unused && written === "journey")) return;

    const stirredOther = activityBetween(this.#since, now).others.some((name) => !this.#busy.has(name));
    const pointsElsewhere = this.#app.isOwned ? this.#strayPorts().length > 0 : !now.ours?.connections;
    const isSuspect = (signedUp && written === "nobody") || (unused && (stirredOther || pointsElsewhere));
    if (!isSuspect && ++this.#unseenWrites <= EXCUSED_WRITES) return;
    throw new Refusal({
      seen: `The app took a write request, and nothing of it showed in ${describeDatabase(this.#database.url)}.`,
      why: "The start-up probe could not tell which database the app uses. If it is another, that write is still there.",
      fix: this.#fix(),
    });
  }

  #wasSurelyUnused(now: ActivitySample): boolean {
    return !now.ours?.hasHidden && !activityBetween(this.#since, now).ours;
  }

  /** Where nobody else uses the database, any use of it is the app's. */
  async #seesApp(): Promise<boolean> {
    this.#confirmed ||= this.#target.isolation !== "shared" && activityBetween(this.#since, await this.#sample()).ours;
    return this.#confirmed;
  }

  async #findOtherDatabase(quick: Rounds, signal: AbortSignal): Promise<string | undefined> {
    const { ours, others, lagMs } = await this.#sample();
    // An app may use a second database beside this one.
    if (ours?.hasHidden || quick.asked.every((activity) => activity.ours)) return undefined;
    const followerIn = (rounds: Rounds): string | undefined =>
      others.find(({ name }) => followsProbe(rounds, (activity) => activity.others.includes(name)))?.name;
    const found = followerIn(quick);
    if (found !== undefined || !others.some(({ hasHidden }) => hasHidden)) return found;
    // The quick rounds must have been counted before the first rest begins.
    await sleep(lagMs, undefined, { signal });
    return followerIn(await this.#restAndAsk({ restMs: STATISTICS_DELAY_MS, lagMs }, signal));
  }

  async #restAndAsk(pace: { restMs: number; lagMs: number }, signal: AbortSignal): Promise<Rounds> {
    const urls = new Set([this.#app.readyUrl.href, new URL(this.#app.url).href]);
    const during = async (work: () => Promise<unknown>): Promise<Activity> => {
      const before = await this.#sample();
      await work();
      return activityBetween(before, await this.#sample());
    };
    const asked: Activity[] = [];
    const rested: Activity[] = [];
    const ask = async (): Promise<void> => {
      // A page that fails has told the probe nothing, and is the journey's to find.
      await Promise.allSettled([...urls].map((url) => statusOf(new URL(url), signal)));
      await sleep(pace.lagMs);
    };
    let { restMs } = pace;
    for (let round = 0; round < PROBE_ROUNDS; round++) {
      rested.push(await during(() => sleep(restMs, undefined, { signal })));
      const askedAt = performance.now();
      asked.push(await during(ask));
      // With rests longer than the requests, other traffic is unlikely to fall on the requests alone.
      restMs = Math.max(restMs, 2 * (performance.now() - askedAt));
    }
    return { asked, rested };
  }

  /** Where an app that Gauntlet started is connected to, beside the observers that it was pointed at. */
  #strayPorts(): number[] {
    const { DATABASE_URL, PGPORT, GAUNTLET_FENCE, NODE_OPTIONS, PYTHONPATH, ...rest } = this.#app.environment;
    const given = Object.entries(rest).filter(([name]) => !(name in appVariables(this.#target.app)));
    const tapPort = DATABASE_URL === this.#database.url ? undefined : PGPORT;
    const known = [tapPort, ...given.map(([, value]) => value)].flatMap((value) => value?.match(/\d+/g) ?? []);
    return outgoingPorts(this.#app.pids()).filter((port) => !known.includes(String(port)));
  }

  #refusal(seen: string): Refusal {
    return new Refusal({
      seen: `${seen}, not ${describeDatabase(this.#database.url)}.`,
      why: "Its writes would land where Gauntlet can neither see nor restore them.",
      fix: this.#fix(),
    });
  }

  #fix(): string {
    const fix = this.#app.isOwned
      ? "Make the app take its database from DATABASE_URL or the PG* variables."
      : "Set database.url to the database that the app at app.url uses.";
    return `${fix} If it does use this one, set app.ready to a path that reads from it.`;
  }
}
