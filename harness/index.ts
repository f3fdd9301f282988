/** The whole public API. */

export type { MailEvent, OutboundEvent } from "./model/events.ts";
export type { Progress } from "./model/progress.ts";
export type { Finding, Result } from "./model/result.ts";
export * from "./project/authoring.ts";
export type { Check, CheckContext, Example } from "./project/check.ts";
export type { Config, TargetConfig } from "./project/config.ts";
export type { Actor, Db, Journey, JourneyContext, Member, Row, StepOptions } from "./project/journey.ts";
export type { Action, CrowdContext, Station } from "./project/station.ts";
export { check, replay, type SpecSweepOptions, sweep } from "./sweep/api.ts";
export type { CheckOptions } from "./sweep/check.ts";
export type { SweepOptions } from "./sweep/options.ts";
export type { ReplayOptions, ReplayResult } from "./sweep/replay.ts";
