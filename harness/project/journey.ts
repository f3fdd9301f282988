/** A journey plays one actor through the app, step by step. */
import type { APIRequestContext, Page } from "playwright";
import type { MailEvent, OutboundEvent } from "../model/events.ts";

// biome-ignore lint/suspicious/noExplicitAny: a row whose type was not declared must be usable without casts
export type Row = Record<string, any>;

/** Seeded, and unique within a run. */
export interface Actor {
  name: string;
  email: string;
  /** Lower-case letters and digits. */
  username: string;
  password: string;
}

/** Rows arrive as `pg` gives them, except that dates and times stay text. */
export interface Db {
  query<R extends Row = Row>(text: string, values?: unknown[]): Promise<{ rows: R[]; rowCount: number | null }>;
}

/** An actor with cookies of their own, and no browser. */
export interface Member {
  actor: Actor;
  request: APIRequestContext;
}

export interface Mailbox {
  /** Every message that the app has sent, oldest first. */
  all(): MailEvent[];
  /** The newest message to `to` (by default the actor), once there is one. */
  waitFor(filter?: { to?: string; subject?: string | RegExp }): Promise<MailEvent>;
}

export interface Outbound {
  /** The calls that the app has made, to one provider or to all, oldest first. */
  calls(provider?: string): OutboundEvent[];
}

export interface StepOptions {
  /** A repeat must add nothing. */
  once?: boolean;
  /** `"world"` is not the actor: a clock, a cron job, a feed, other people. */
  by?: "actor" | "world";
  /** False leaves the step out of the trials on purpose. Coverage says so. */
  trials?: boolean;
  /** It moves other people's state, so a shared target must allow it. */
  global?: boolean;
  /** The real road that this step goes around. Coverage lists it as not walked. */
  bypasses?: string;
  /** A query. The step ends once it returns a row. */
  until?: string | { text: string; values: unknown[] };
}

export type Step = <T>(title: string, action: () => T | Promise<T>, options?: StepOptions) => Promise<T>;

export interface JourneyContext {
  step: Step;
  page: Page;
  /** Shares the page's cookies and base URL. */
  request: APIRequestContext;
  actor: Actor;
  db: Db;
  /** More actors, for a journey that needs other people around it. Their rows are the run's own. */
  crowd(size: number): Promise<Member[]>;
  mail: Mailbox;
  outbound: Outbound;
}

export interface Journey {
  kind: "journey";
  name: string;
  play(context: JourneyContext): Promise<void>;
}

export function defineJourney(name: string, play: (context: JourneyContext) => Promise<void>): Journey {
  return { kind: "journey", name, play };
}
