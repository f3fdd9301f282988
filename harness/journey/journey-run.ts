/**
 * A journey run is one playing of a journey: the actor, their browser, and each step with the moment that it left. A sweep
 * takes one run with everything recorded, and more whenever something has to be seen again from the start.
 */
import type { BrowserContextOptions, Cookie } from "playwright";
import type { Actor, Member } from "../project/journey.ts";
import type { Playable } from "../project/spec-test.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import type { UnsureStep } from "../record/attribution/unsure-bursts.ts";
import type { Exchange } from "../record/http/exchange.ts";
import type { BrowserSession } from "./browser/browser-session.ts";
import type { Press } from "./browser/presses.ts";
import { Inspector } from "./inspector.ts";
import type { Members } from "./members.ts";
import type { SavedState } from "./rig/app-state.ts";
import type { Rig } from "./rig/rig.ts";

export interface JourneyRunOptions {
  journey: Playable;
  seed: number;
  /** Runs with the same seed and actor group have the same actors. */
  actorGroup: string;
  /** A saved login in place of the config's. */
  storageState?: BrowserContextOptions["storageState"];
  /** The browser's, in place of the config's or the machine's. */
  timezoneId?: string;
}

export interface RecordedStep extends PlayedStep {
  before: SavedState;
  after: SavedState;
  cookies: Cookie[];
  picture?: Buffer;
  presses?: Press[];
  /** The actor's own requests, each with the moment just before it where one was taken. */
  sends: { exchange: Exchange; before?: SavedState; gestured: boolean }[];
}

export class JourneyRun {
  readonly rig: Rig;
  readonly runOptions: JourneyRunOptions;
  /** A spec makes up its own, who is known once it has been played. */
  actor: Actor;
  /** How long an action may take, where that is less than usual. */
  timeoutMs: number | undefined;
  readonly browserSession: BrowserSession;
  readonly members: Members;
  readonly inspector: Inspector;
  readonly start: SavedState;
  readonly steps: RecordedStep[] = [];
  /** The steps that were given late writes by timing alone. */
  readonly unsureSteps: UnsureStep[] = [];
  #companions = 0;

  private constructor(
    rig: Rig,
    runOptions: JourneyRunOptions,
    start: SavedState,
    browserSession: BrowserSession,
    members: Members,
  ) {
    this.rig = rig;
    this.runOptions = runOptions;
    this.start = start;
    this.browserSession = browserSession;
    this.members = members;
    this.actor = rig.actors.get(runOptions.seed, runOptions.actorGroup, 0);
    this.inspector = new Inspector(rig, browserSession, this.actor, start.checkpoint.journal);
  }

  /** `start` is the state that the rig is in now. */
  static async begin(
    rig: Rig,
    runOptions: JourneyRunOptions,
    start: SavedState,
    timeoutMs?: number,
  ): Promise<JourneyRun> {
    const { storageState, timezoneId } = runOptions;
    const browserSession = await rig.clients.openBrowser(timeoutMs, {
      ...(storageState && { storageState }),
      ...(timezoneId && { timezoneId }),
    });
    const journeyRun = new JourneyRun(rig, runOptions, start, browserSession, await rig.clients.openMembers());
    journeyRun.timeoutMs = timeoutMs;
    await journeyRun.adopt([journeyRun.actor]);
    return journeyRun;
  }

  get lead(): Member {
    return { actor: this.actor, request: this.browserSession.context.request };
  }

  /** The sandbox has to know whose rows are the run's own before they write any. */
  async adopt(actors: Actor[]): Promise<void> {
    for (const { password } of actors) this.rig.secrets.add(password);
    await this.rig.sandbox.journal.adopt(actors);
  }

  async bringCompanions(size: number): Promise<Member[]> {
    const { seed, actorGroup } = this.runOptions;
    const actors = Array.from({ length: size }, () => this.rig.actors.get(seed, actorGroup, ++this.#companions));
    await this.adopt(actors);
    return Promise.all(actors.map((actor) => this.members.add(actor)));
  }

  /** The actor leaves, so that their page does not poll a database that is being rewound under it. */
  async leave(): Promise<void> {
    this.inspector.pageUrl = this.steps.at(-1)?.seen.url;
    await Promise.all(this.browserSession.context.pages().map((page) => page.goto("about:blank").catch(() => null)));
  }

  /** Signs the actor in as they were after `step`, for the checks and crowds that act as them. */
  async resumeAt(step: RecordedStep): Promise<void> {
    this.inspector.pageUrl = step.seen.url;
    await this.browserSession.context.clearCookies();
    await this.browserSession.context.addCookies(step.cookies);
  }

  close(): Promise<void> {
    return this.rig.clients.close(this.browserSession, this.members);
  }
}

/** The actor's own requests, in order. Where a spec has several people, `beside` leaves out all but its sender's. */
export function exchangesOf({ steps }: Pick<JourneyRun, "steps">, beside?: Exchange): Exchange[] {
  const all = steps.flatMap(({ sends }) => sends.map(({ exchange }) => exchange));
  return beside?.sender === undefined ? all : all.filter(({ sender = beside.sender }) => sender === beside.sender);
}
