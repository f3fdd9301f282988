/** A station is one machine behind the clicks: the tables and routes that it owns, and how to test it. */

import type { Arbitrary } from "fast-check";
import type { Stakes } from "../model/result.ts";
import type { Check } from "./check.ts";
import type { Db, Member } from "./journey.ts";

export interface CrowdContext extends Member {
  db: Db;
  /** The journey's own actor, signed in as the journey left them. */
  lead: Member;
}

export interface Action<Input = unknown> {
  kind: "action";
  input: Arbitrary<Input>;
  perform(context: CrowdContext, input: Input): unknown;
  /** A property: doing it again straight away changes nothing. */
  idempotent?: boolean;
}

export interface Deep {
  /** The size of the crowd. Default: 20. */
  actors?: number;
  /** How many actions the crowd performs in all. Default: 500. */
  volume?: number;
  /** The title of the step after which the crowd arrives. Default: the last one that touched the station. */
  after?: string;
  /** Runs once for each actor, before any action. */
  join?(context: CrowdContext): unknown;
  actions: Record<string, Action>;
  /** Runs once as the journey's actor, after the actions and before the checks: close the day, run the payout. */
  finish?(context: CrowdContext): unknown;
}

export interface StationOptions {
  tables?: string[];
  /** Such as `"POST /orders/:id/refund"` or `"POST /graphql addPayment"`. `:name` matches one segment, and `*` the rest. */
  routes?: string[];
  /** Default: `"medium"`. */
  stakes?: Stakes;
  checks?: Check[];
  deep?: Deep;
}

export interface Station extends StationOptions {
  kind: "station";
  name: string;
}

export function defineStation(name: string, options: StationOptions): Station {
  return { ...options, kind: "station", name };
}

export function action<Input>(
  input: Arbitrary<Input>,
  perform: (context: CrowdContext, input: Input) => unknown,
  options: { idempotent?: boolean } = {},
): Action<Input> {
  return { ...options, kind: "action", input, perform };
}
