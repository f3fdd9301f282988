/** Runs the stations' checks against the rig as it stands. */

import { plantInRule } from "../checks/learned/plant.ts";
import type { LearnedRule } from "../checks/learned/rule.ts";
import { type CheckEnvironment, type CheckOutcome, type Planting, unverified } from "../checks/outcome.ts";
import { plantFaults } from "../checks/plant-faults.ts";
import { digestRows } from "../checks/read/digest-rows.ts";
import { runCheck } from "../checks/run-check.ts";
import { secondLook } from "../checks/second-look.ts";
import type { StationCheck } from "../checks/stations/station-check.ts";
import { now } from "../model/clock.ts";
import type { Check } from "../project/check.ts";
import type { Actor } from "../project/journey.ts";
import type { Position } from "../stores/postgres/journal/journal.ts";
import { messageOf } from "../support/errors.ts";
import { abortable } from "../support/process/abortable.ts";
import type { BrowserSession } from "./browser/browser-session.ts";
import { CheckPage } from "./browser/check-page.ts";
import { judgeRecentWrites } from "./learning.ts";
import type { Rig } from "./rig/rig.ts";

/** A false alarm costs more than a wait, so a broken check gets twice the usual time. */
const WAITS_BEFORE_BLAME = 2;

export type Outcomes = Map<StationCheck, CheckOutcome>;

export class Inspector {
  /** Once the actor has left, their page is stale. Checks that read it then get a fresh one at this address. */
  pageUrl: string | undefined;
  isBusy = false;
  /** The queries of checks that the database refused. Its log shows those too, and they are not the app's. */
  readonly ownErrors: { at: number; reason: string }[] = [];
  readonly #rig: Rig;
  readonly #browserSession: BrowserSession;
  readonly #actor: Actor;
  readonly #start: Position;
  readonly #page: CheckPage;
  readonly #pageReaders = new Set<Check>();

  constructor(rig: Rig, browserSession: BrowserSession, actor: Actor, start: Position) {
    this.#start = start;
    this.#rig = rig;
    this.#browserSession = browserSession;
    this.#actor = actor;
    this.#page = new CheckPage(browserSession);
  }

  async run(checks: StationCheck[]): Promise<Outcomes> {
    const outcomes: Outcomes = new Map();
    const learned = await this.#judgeRules(checks.flatMap(({ check }) => (check.kind === "learned" ? [check] : [])));
    for (const entry of checks) {
      const { check } = entry;
      const outcome =
        check.kind === "learned"
          ? (learned.get(check) as CheckOutcome)
          : await this.#lend(check, (environment) => runCheck(check, environment));
      if (outcome.threw?.code) this.ownErrors.push({ at: now(), reason: outcome.reason ?? "" });
      outcomes.set(entry, outcome);
    }
    return outcomes;
  }

  /**
   * Like `run`, but a check is broken only if it stays broken once late writes have landed: a job that is still queued
   * is no bug. Those in `knownBroken` are not waited for again.
   */
  async runSettled(
    checks: StationCheck[],
    knownBroken: (check: StationCheck) => boolean = () => false,
  ): Promise<Outcomes> {
    const outcomes = await this.run(checks);
    const deadline = performance.now() + this.#rig.quiet.timeoutMs;
    let doubtful = checks.filter(
      (entry) => outcomes.get(entry)?.verdict === "broken" && entry.check.kind !== "corpus" && !knownBroken(entry),
    );
    for (let waits = 1; doubtful.length > 0 && performance.now() < deadline; waits++) {
      this.#rig.progress.say(`Waiting for late writes before judging "${doubtful[0]?.check.name}"`);
      await this.#rig.quiet.drain();
      const again = await this.run(doubtful);
      doubtful = [];
      for (const [entry, second] of again) {
        const first = outcomes.get(entry) as CheckOutcome;
        outcomes.set(entry, this.#rig.state.canRewind ? second : secondLook(first, second));
        const mayYetHeal = waits < WAITS_BEFORE_BLAME || second.wrong < first.wrong;
        if (outcomes.get(entry)?.verdict === "broken" && mayYetHeal) doubtful.push(entry);
      }
    }
    return outcomes;
  }

  async plant({ check }: StationCheck, where: "database" | "memory"): Promise<Planting> {
    if (check.kind === "learned") return plantInRule(check);
    const tables = this.#rig.sandbox.journal.tables();
    return this.#lend(check, (environment) => plantFaults(check, environment, { where, tables }));
  }

  /** A learned rule has none. It is on the scoreboard only if the journey changed its rows. */
  async digest({ check }: StationCheck): Promise<bigint> {
    if (check.kind === "learned") return 0n;
    return this.#lend(check, (environment) => digestRows(check, environment));
  }

  async #judgeRules(rules: LearnedRule[]): Promise<Map<LearnedRule, CheckOutcome>> {
    if (rules.length === 0) return new Map();
    return judgeRecentWrites(this.#rig, rules, this.#start).catch((error) => {
      this.#rig.signal.throwIfAborted();
      const reason = `Its rows could not be read: ${messageOf(error)}`;
      this.ownErrors.push({ at: now(), reason });
      return new Map(rules.map((rule) => [rule, unverified(reason)]));
    });
  }

  async #lend<T>(check: Check, use: (environment: CheckEnvironment) => Promise<T>): Promise<T> {
    const {
      sandbox,
      target,
      postbox,
      signal,
      quiet: { timeoutMs },
    } = this.#rig;
    const usePage = (): BrowserSession["page"] => {
      this.#pageReaders.add(check);
      return this.#page.page;
    };
    const context: CheckEnvironment["context"] = {
      request: this.#browserSession.context.request,
      mail: postbox.mailbox(this.#actor.email, { timeoutMs, signal }),
      outbound: postbox.outbound,
      get page() {
        return usePage();
      },
    };
    const wasReader = this.#pageReaders.has(check);
    this.isBusy = true;
    try {
      // A page that does not load leaves the check with nothing to read, which makes it unverified.
      if (this.pageUrl && wasReader) await this.#page.goto(this.pageUrl).catch(() => null);
      const outcome = await abortable(use({ pool: sandbox.pool, root: target.root, context, signal }), signal);
      // It turned out to read a page that was not open here, as a spec's never is.
      return this.pageUrl && !wasReader && this.#pageReaders.has(check) ? await this.#lend(check, use) : outcome;
    } finally {
      this.isBusy = false;
      if (!signal.aborted) await this.#page.closeSideTab();
    }
  }
}
