/**
 * One run of a crowd: the actors join, then make their moves through the real app, one at a time so that the
 * same moves always meet the same state. Overlap is the business of rivalry.ts.
 */

import type { Registered } from "../../checks/stations/registry.ts";
import { appErrorsIn } from "../../findings/app-errors.ts";
import { draftFinding } from "../../findings/finding.ts";
import type { Move } from "../../findings/repro/recipe.ts";
import { failureOf } from "../../journey/failure.ts";
import type { JourneyRun } from "../../journey/journey-run.ts";
import type { Members } from "../../journey/members.ts";
import { directDb } from "../../journey/rig/direct-db.ts";
import type { HistoryEvent } from "../../model/events.ts";
import type { Finding } from "../../model/result.ts";
import { isOnRoute, isWriteRequest } from "../../model/route.ts";
import type { TableChange } from "../../model/tables.ts";
import type { Member } from "../../project/journey.ts";
import type { Action, CrowdContext, Deep } from "../../project/station.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import type { Position } from "../../stores/postgres/journal/journal.ts";
import { abortable } from "../../support/process/abortable.ts";
import { identityOf } from "../defects.ts";
import { EffectComparer } from "../effects/comparer.ts";
import { describeEffect } from "../effects/effect.ts";
import type { Planted } from "../effects/plant.ts";
import { quietMsAfter } from "../requests/pace.ts";
import type { WriteRequest } from "../requests/write-request.ts";

const REPEATS_PER_ACTION = 10;
const SAMPLE_ROWS = 50;
const UNIQUE_VIOLATION = "23505";

export type DeepStation = Registered & { deep: Deep };

/** What became of one action, or of `join` or `finish`, over a run. */
export interface Tally {
  calls: number;
  changedRows: boolean;
  /** The routes of its write requests. */
  routes: Set<string>;
  writesDirectly: boolean;
  /** How often it was repeated to see that it is idempotent. */
  repeats: number;
  /** One repeat that writes is the finding, so no more are made. */
  repeatWrote?: boolean;
  /** Whether that comparison would notice the action's own effect, were it to come a second time. */
  measured?: Omit<Planted, "table">;
  /** The first error that its own code threw while the app was healthy. */
  threw?: string;
  /** How the app answered its latest write request. */
  answered?: string;
}

export class CrowdRun {
  readonly tallies = new Map<string, Tally>();
  /** Errors and broken properties, each with how many moves it took to meet it. */
  readonly seen = new Map<string, { finding: Finding; afterMoves: number }>();
  /** Why the actors could not all join. */
  collision: string | undefined;
  movesMade = 0;
  readonly #journeyRun: JourneyRun;
  readonly #station: DeepStation;
  readonly #members: Members;
  readonly #requests: WriteRequest[];
  readonly #cast = new Map<number, Member>();

  constructor(journeyRun: JourneyRun, station: DeepStation, members: Members, requests: WriteRequest[]) {
    this.#journeyRun = journeyRun;
    this.#station = station;
    this.#members = members;
    this.#requests = requests;
  }

  get actors(): number {
    return this.#cast.size;
  }

  async join(places: number[]): Promise<void> {
    const { rig, runOptions } = this.#journeyRun;
    const { deep, name } = this.#station;
    const actors = places.map((place) =>
      rig.actors.get(runOptions.seed, `${runOptions.actorGroup}, crowd at ${name}`, place),
    );
    await this.#journeyRun.adopt(actors);
    for (const [index, actor] of actors.entries()) {
      const member = await this.#members.add(actor);
      this.#cast.set(places[index] as number, member);
      if (!deep.join) continue;
      const { events } = await this.#act("join", member, deep.join);
      const clash = events.find((event) => event.kind === "sql" && event.error?.code === UNIQUE_VIOLATION);
      if (clash?.kind === "sql" && !(await this.#isSignedIn(member))) this.collision ??= clash.error?.message;
    }
    await this.settle();
  }

  async move({ actor, action: name, input }: Move): Promise<void> {
    const { journal } = this.#journeyRun.rig.sandbox;
    const action = this.#station.deep.actions[name] as Action;
    const member = this.#cast.get(actor) as Member;
    const perform = (context: CrowdContext): unknown => action.perform(context, input);
    const tally = this.#tallyOf(name);
    const repeats = action.idempotent === true && !tally.repeatWrote && tally.repeats < REPEATS_PER_ACTION;
    // Once an action is known to bite, the journal need not be asked after each of its moves.
    const before = repeats || !tally.changedRows ? await journal.position() : undefined;

    this.movesMade++;
    const { calls } = await this.#act(name, member, perform);
    const changes = before ? await this.changesSince(before) : [];
    if (changes.length === 0) return;
    tally.changedRows = true;
    if (!repeats) return;
    const { planted = 0, caught = 0 } = tally.measured ?? {};
    tally.measured = {
      planted: planted + 1,
      caught: caught + (this.#comparerOn(changes).areAlike([], changes) ? 0 : 1),
    };
    const route = calls.findLast(({ event }) => isWriteRequest(event))?.event.route ?? name;
    const identity = identityOf(
      "duplicate",
      route,
      this.#journeyRun.rig.scratch.without(changes.map(({ table }) => table)),
    );
    await this.#repeat(name, member, perform, identity);
  }

  /** A move with no repeat. Gives the requests that it made. */
  async moveOnce({ actor, action: name, input }: Move): Promise<Exchange[]> {
    const action = this.#station.deep.actions[name] as Action;
    const { calls } = await this.#act(name, this.#cast.get(actor) as Member, (context) =>
      action.perform(context, input),
    );
    return calls;
  }

  async finish(): Promise<void> {
    const { finish } = this.#station.deep;
    if (finish) await this.#act("finish", this.#journeyRun.lead, finish);
    await this.settle();
  }

  settle(): Promise<unknown> {
    return this.#journeyRun.rig.quiet.settle(quietMsAfter(this.#requestsSoFar));
  }

  get setsOffJobs(): boolean {
    return this.#requestsSoFar.some(({ tailMs }) => tailMs > 0);
  }

  get #requestsSoFar(): WriteRequest[] {
    return this.requestsLike([...this.tallies.values()].flatMap((tally) => [...tally.routes]));
  }

  /** The journey's requests that show which jobs these routes may set off. */
  requestsLike(routes: string[]): WriteRequest[] {
    const known = this.#requests.filter((request) => routes.some((route) => isOnRoute(request.route, route)));
    // A road that the journey never took may set off any of the station's jobs.
    const allAreKnown = routes.every((route) => known.some((request) => isOnRoute(request.route, route)));
    const atStation = this.#requests.filter(({ stations }) => stations.some(({ name }) => name === this.#station.name));
    return allAreKnown ? known : [...known, ...atStation];
  }

  async #repeat(
    name: string,
    member: Member,
    perform: (context: CrowdContext) => unknown,
    identity: string[],
  ): Promise<void> {
    const { rig } = this.#journeyRun;
    await this.settle();
    const from = await rig.sandbox.journal.position();
    await this.#act(name, member, perform, 0);
    await this.settle();
    this.#tallyOf(name).repeats++;
    const changes = await this.changesSince(from);
    const comparer = this.#comparerOn(changes);
    if (comparer.areAlike([], changes)) return;
    this.#tallyOf(name).repeatWrote = true;
    this.#note(
      draftFinding(identity, {
        kind: "duplicate",
        check: idempotenceOf(name),
        claim: `Doing "${name}" again straight away changes nothing.`,
        reality: `The repeat wrote ${describeEffect(changes)}.`,
        blast: "Anyone whose request is sent twice.",
        samples: comparer.samples([], changes),
      }),
    );
  }

  async #act(
    name: string,
    member: Member,
    perform: (context: CrowdContext) => unknown,
    counts = 1,
  ): Promise<{ events: HistoryEvent[]; calls: Exchange[] }> {
    const { rig, lead, browserSession } = this.#journeyRun;
    const tally = this.#tallyOf(name);
    const calls: Exchange[] = [];
    const hooks = { beforeRequest: (exchange: Exchange) => void calls.push(exchange) };
    this.#members.proxy.hooks = hooks;
    browserSession.proxy.hooks = hooks;
    const db = directDb(rig.sandbox.userPool, rig.signal, ({ writes }) => {
      tally.writesDirectly ||= writes;
    });

    const recording = rig.events.startRecording();
    let failure: string | undefined;
    try {
      await abortable(perform({ ...member, db, lead }), rig.signal);
      for (const { event } of calls) if (isWriteRequest(event)) tally.routes.add(event.route);
      if (name === "finish") await this.settle();
    } catch (error) {
      rig.signal.throwIfAborted();
      failure = failureOf(error, rig.target.root).message;
    } finally {
      recording.stop();
      browserSession.proxy.hooks = {};
    }

    tally.calls += counts;
    const write = calls.findLast(({ event }) => isWriteRequest(event));
    if (write)
      tally.answered = `${write.event.route} answered ${write.event.status}${write.location ? `, on to ${write.location}` : ""}`;
    // A crowd always has a request in flight, so timing cannot tell its lines in a shared log from other people's.
    const own = rig.state.canRewind ? recording.events : recording.events.filter(({ kind }) => kind !== "log");
    const errors = appErrorsIn({ events: own, calls, told: calls.at(-1)?.answer ?? "" });
    const station = rig.registry.behindServerErrors(calls)[0]?.name ?? null;
    for (const error of errors) this.#note({ ...error, station });
    if (errors.length === 0) tally.threw ??= failure;
    return { events: recording.events, calls };
  }

  /** A bounce to the login page may still touch a session, and a cron job writes whatever the action did. */
  async changesSince(from: Position, rowLimit: number = SAMPLE_ROWS): Promise<TableChange[]> {
    const { rig } = this.#journeyRun;
    const changes = await rig.state.changes({ from, rowLimit });
    return changes.filter(
      ({ table }) => this.#station.tables.includes(table) || !(rig.scratch.has(table) || rig.scratch.isNoisy(table)),
    );
  }

  /** A conflict that the app got over, and still signed the actor in, is no collision. */
  async #isSignedIn({ request }: Member): Promise<boolean> {
    return (await request.storageState()).cookies.length > 0;
  }

  #comparerOn(changes: TableChange[]): EffectComparer {
    return new EffectComparer(
      this.#journeyRun.rig.state.shapes(),
      changes.map(({ table }) => table),
    );
  }

  #note(finding: Finding): void {
    if (!this.seen.has(finding.fingerprint))
      this.seen.set(finding.fingerprint, { finding, afterMoves: this.movesMade });
  }

  #tallyOf(name: string): Tally {
    const tally = this.tallies.get(name) ?? {
      calls: 0,
      changedRows: false,
      routes: new Set(),
      writesDirectly: false,
      repeats: 0,
    };
    this.tallies.set(name, tally);
    return tally;
  }
}

export function idempotenceOf(action: string): string {
  return `${action} is idempotent`;
}
