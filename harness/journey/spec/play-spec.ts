/**
 * Plays a spec as a journey, by cutting it into steps as it runs. An outermost `test.step` is a step. Elsewhere a step is
 * the actions up to one that wrote, with the assertions after it, and is named after that action. What the spec writes
 * to the database itself is a step of its own, so that its clean-up is not taken for the app's doing.
 */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { SPEC_PROCESS } from "../../model/events.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { SpecTest } from "../../project/spec-test.ts";
import { wasInFlight } from "../../record/attribution/causes.ts";
import { mayWrite } from "../../record/sql/statement-facts.ts";
import { Teardown } from "../../support/process/teardown.ts";
import type { JourneyRun } from "../journey-run.ts";
import { CLICK_GRACE_MS, type OpenStep, QUIET_MS, type Source, type Steps } from "../source.ts";
import { SpecPeople } from "./people.ts";
import { specFailure } from "./spec-failure.ts";
import { type Pause, type Pauses, startSpec } from "./spec-process.ts";
import { SpecScreen } from "./spec-screen.ts";

const DIRECT_WRITES = "Write to the database directly";
/** Copies of the app share the project's folder, where a set-up project saves its login. */
const oneAtATime = pLimit(1);

export class SpecSource implements Source {
  readonly #journeyRun: JourneyRun;
  readonly #test: SpecTest;
  readonly #steps: Steps;
  readonly #screen: SpecScreen;
  readonly #teardown = new Teardown();
  readonly #people: SpecPeople;
  #starting: Promise<Pauses> | undefined;
  #letSqlPass = (): void => {};

  constructor(journeyRun: JourneyRun, test: SpecTest, steps: Steps) {
    this.#journeyRun = journeyRun;
    this.#test = test;
    this.#steps = steps;
    this.#screen = new SpecScreen(journeyRun);
    this.#people = new SpecPeople(journeyRun);
  }

  beforeRequest: Source["beforeRequest"] = (exchange) => this.#people.notice(exchange);

  async play(): Promise<void> {
    const { browserSession, steps } = this.#journeyRun;
    const ownScreen = browserSession.screen;
    browserSession.screen = this.#screen;
    this.#teardown.add(() => {
      browserSession.screen = ownScreen;
    });
    this.#recordSql();
    this.#starting = this.#awaitTurn().then(() => startSpec(this.#journeyRun, this.#test, this.#teardown));
    const pauses = await this.#starting;
    this.#pauseAtSql(pauses);

    let pause = await pauses.next();
    while (pause.kind !== "exit" && !pause.errors) {
      if (pause.kind === "close") {
        pause.resume();
        pause = await pauses.next();
      } else {
        const next = await this.#playStep(pause, pauses);
        if (!next) return;
        pause = next;
      }
    }
    if (pause.errors) throw specFailure(pause.errors, this.#journeyRun.rig.target.root);
    if (steps.length === 0) await this.#steps.take({ title: pause.title, options: {} }, () => {});
  }

  async close(): Promise<void> {
    await this.#starting?.catch(() => {});
    await this.#teardown.run();
    this.#letSqlPass();
    this.#people.conclude();
    if (!this.#journeyRun.rig.signal.aborted) await this.#screen.handOver();
  }

  #awaitTurn(): Promise<void> {
    return new Promise((begin) => {
      void oneAtATime(() => {
        begin();
        return new Promise<void>((end) => this.#teardown.add(end));
      });
    });
  }

  /** Gives the pause that ended the step, or nothing if the spec failed in it. */
  #playStep(first: Pause, pauses: Pauses): Promise<Pause | undefined> {
    const isDirect = first.kind === "sql";
    const step: OpenStep = { title: first.group?.title ?? first.title, options: isDirect ? { by: "world" } : {} };
    return this.#steps.take(step, async () => {
      if (isDirect) this.#letSqlPass();
      for (let pause = first; ; ) {
        if (!first.group && pause.kind !== "sql") step.title = pause.title;
        this.#screen.peer = pause.peer ?? this.#screen.peer;
        const sentBefore = this.#steps.current().sends.length;
        pause.resume();
        const next = await pauses.next();
        if (next.errors) throw specFailure(next.errors, this.#journeyRun.rig.target.root);
        if (await this.#endsStep(first, pause, next, sentBefore)) {
          if (isDirect) this.#pauseAtSql(pauses);
          return next;
        }
        pause = next;
      }
    });
  }

  async #endsStep(first: Pause, last: Pause, next: Pause, sentBefore: number): Promise<boolean> {
    if (first.kind === "sql" || next.kind === "sql") return first.kind !== next.kind;
    if (next.kind === "exit" || next.group?.id !== first.group?.id) return true;
    if (first.group) return false;
    if (next.kind === "close") return true;

    const { quiet } = this.#journeyRun.rig;
    const { sends } = this.#steps.current();
    const sentWrite = (): boolean => sends.some(({ exchange }) => isWriteRequest(exchange.event));
    if (last.kind === "gesture" && !sentWrite()) {
      if (sends.length === sentBefore) await sleep(CLICK_GRACE_MS);
      await quiet.settle(QUIET_MS);
    }
    return sentWrite() || (sends.length > sentBefore && (await this.#aReadWrote()));
  }

  /** As a link in a mail does. */
  async #aReadWrote(): Promise<boolean> {
    const { rig, steps, start } = this.#journeyRun;
    const commits = await rig.sandbox.journal.commits((steps.at(-1)?.after ?? start).checkpoint.journal);
    const { sends } = this.#steps.current();
    return commits.some(
      ({ at, tables }) =>
        rig.scratch.without(tables).length > 0 && sends.some(({ exchange }) => wasInFlight(exchange.event, at, 0)),
    );
  }

  #pauseAtSql(pauses: Pauses): void {
    const pause = (): void => void pauses.add({ kind: "sql", title: DIRECT_WRITES });
    this.#letSqlPass = this.#journeyRun.rig.observers.sql?.holdWrites(SPEC_PROCESS, pause) ?? (() => {});
  }

  #recordSql(): void {
    const { rig, inspector } = this.#journeyRun;
    const stop = rig.events.listen((event) => {
      if (event.kind !== "sql" || event.process !== SPEC_PROCESS) return;
      const { text, at, durationMs, error } = event;
      this.#steps.current().queries.push({ text, at, endedAt: at + durationMs, writes: mayWrite(text) });
      if (error) inspector.ownErrors.push({ at, reason: error.message });
    });
    this.#teardown.add(stop);
  }
}
