/**
 * A walk is one playing of a journey: the actor, their browser, and each step with the moment that it left. A sweep
 * takes one walk with everything recorded, and more whenever something has to be seen again from the start.
 */
import type { BrowserContextOptions, Cookie } from "playwright";
import type { Actor, Journey, Member } from "../project/journey.ts";
import type { Loaded } from "../project/load-project.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import type { Exchange } from "../record/http/exchange.ts";
import type { Press } from "./browser/presses.ts";
import type { Stage } from "./browser/stage.ts";
import { Inspector } from "./inspector.ts";
import type { Members } from "./members.ts";
import type { Moment, Rig } from "./rig/rig.ts";

export interface Casting {
  journey: Loaded<Journey>;
  seed: number;
  /** Walks with the same seed and troupe have the same actors. */
  troupe: string;
  /** A saved login in place of the config's. */
  storageState?: BrowserContextOptions["storageState"];
  /** The browser's, in place of the config's or the machine's. */
  timezoneId?: string;
}

export interface WalkedStep extends PlayedStep {
  before: Moment;
  after: Moment;
  cookies: Cookie[];
  picture?: Buffer;
  presses?: Press[];
  /** The actor's own requests, each with the moment just before it where one was taken. */
  sends: { exchange: Exchange; before?: Moment; gestured: boolean }[];
}

export class Walk {
  readonly rig: Rig;
  readonly casting: Casting;
  readonly actor: Actor;
  readonly stage: Stage;
  readonly members: Members;
  readonly inspector: Inspector;
  readonly start: Moment;
  readonly steps: WalkedStep[] = [];
  #companions = 0;

  private constructor(rig: Rig, casting: Casting, start: Moment, stage: Stage, members: Members) {
    this.rig = rig;
    this.casting = casting;
    this.start = start;
    this.stage = stage;
    this.members = members;
    this.actor = rig.actors.get(casting.seed, casting.troupe, 0);
    this.inspector = new Inspector(rig, stage, this.actor, start.checkpoint.journal);
  }

  /** `start` is the state that the rig is in now. */
  static async begin(rig: Rig, casting: Casting, start: Moment, timeoutMs?: number): Promise<Walk> {
    const { storageState, timezoneId } = casting;
    const stage = await rig.openStage(timeoutMs, {
      ...(storageState && { storageState }),
      ...(timezoneId && { timezoneId }),
    });
    const walk = new Walk(rig, casting, start, stage, await rig.openMembers());
    await walk.adopt([walk.actor]);
    return walk;
  }

  get lead(): Member {
    return { actor: this.actor, request: this.stage.context.request };
  }

  /** The sandbox has to know whose rows are the run's own before they write any. */
  async adopt(actors: Actor[]): Promise<void> {
    for (const { password } of actors) this.rig.secrets.add(password);
    await this.rig.sandbox.journal.adopt(actors);
  }

  async bringCompanions(size: number): Promise<Member[]> {
    const { seed, troupe } = this.casting;
    const actors = Array.from({ length: size }, () => this.rig.actors.get(seed, troupe, ++this.#companions));
    await this.adopt(actors);
    return Promise.all(actors.map((actor) => this.members.add(actor)));
  }

  /** The actor leaves, so that their page does not poll a database that is being rewound under it. */
  async leave(): Promise<void> {
    this.inspector.pageUrl = this.steps.at(-1)?.seen.url;
    await Promise.all(this.stage.context.pages().map((page) => page.goto("about:blank").catch(() => null)));
  }

  /** Signs the actor in as they were after `step`, for the checks and crowds that act as them. */
  async resumeAt(step: WalkedStep): Promise<void> {
    this.inspector.pageUrl = step.seen.url;
    await this.stage.context.clearCookies();
    await this.stage.context.addCookies(step.cookies);
  }

  close(): Promise<void> {
    return this.rig.dismiss(this.stage, this.members);
  }
}
