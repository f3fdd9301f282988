/**
 * A trial is one question about a request that wrote: what if it comes twice, or a write fails? It is data and three
 * functions: whether it applies, which cases it plays, and how a case is judged. It never rewinds, waits for late
 * writes, runs checks or confirms a finding. The runner does that, in the same way for every trial.
 */

import type { CheckOutcome } from "../checks/outcome.ts";
import type { StationCheck } from "../checks/stations/station-check.ts";
import type { Candidate } from "../findings/candidate.ts";
import type { TrialRecipe } from "../findings/repro/recipe.ts";
import type { NameHints } from "../model/name-hints.ts";
import type { Finding, FindingKind, Gap, Sample, TrialResult } from "../model/result.ts";
import type { TrialKind, TrialReason } from "../model/trial-codes.ts";
import type { RawRequest } from "../record/http/exchange.ts";
import type { EffectComparer } from "./effects/comparer.ts";
import type { Planted } from "./effects/plant.ts";
import type { Attempt, Play, Replayer } from "./replayer.ts";
import type { WriteRequest } from "./requests/write-request.ts";
import type { SecondActor } from "./second-actor.ts";

/**
 * Every request gets one round before any gets the next. An app may keep its sessions in memory, and a restart then
 * spoils every later replay, so the rounds that may crash or restart it come last.
 */
export const ROUNDS = ["repeats", "values", "faults", "pairs", "second actor", "browser", "last"] as const;
export type Round = (typeof ROUNDS)[number];

export interface Trial<Case extends TrialCase = TrialCase> {
  kind: TrialKind;
  /** For progress lines and gaps: "race", "failed write". */
  name: string;
  round: Round;
  /** What a finding of it is, unless its symptom says otherwise. */
  defect: Defect;
  /** Who can set it off. Nobody sets off a fault. */
  trigger?: Finding["trigger"];
  /** The property that holds at a station when its cases do. */
  property?: string;
  /** False passes over the request in silence, and a gap says why it was left out. */
  applies(subject: Subject): boolean | Gap;
  /** Hands each case to `run`. What comes of one may decide the next. */
  play(subject: Subject, run: CaseRunner<Case>): Promise<void>;
  /** Pure, and may be asked again of the same case. */
  judge(evidence: Evidence, played: Case): Judgement;
}

/** A kind of finding, in words. */
export interface Defect {
  kind: FindingKind;
  /** What should be true. */
  claim: string;
  /** Why the rig is not to blame. */
  control: string;
}

/** A request whose control has passed, with what a trial may ask about it. */
export interface Subject {
  readonly request: WriteRequest;
  readonly replayer: Replayer;
  /** The request, sent once. */
  readonly once: Attempt;
  /** All of the journey's write requests, in order. */
  readonly journey: readonly WriteRequest[];
  /** `--depth all`, or a replay: nothing is left out to save time. */
  readonly isThorough: boolean;
  /** Set when a repro is replayed. */
  readonly recipe?: TrialRecipe;
  /** What this request's trials have come to so far. */
  readonly reports: readonly Report[];
  /** Another request of the journey as its control has found it, if it has had one. */
  asTried(other: WriteRequest): WriteRequest;
  /** Somebody else who is about to send the same request, or why there is nobody. */
  secondActor(): Promise<SecondActor | string>;
}

/** One way of playing a trial. */
export interface TrialCase {
  /** What is done, in a sentence without its full stop. */
  what: string;
  /** The state to start from, and the request's pace. */
  replayer: Replayer;
  play: Play;
  /** The clean runs that it is compared with, each a list of requests that are sent one after another. */
  orders: RawRequest[][];
  /** It makes the app's own statements or calls fail, so those errors are no news. */
  injectsFault?: boolean;
  /** It ends one of the app's processes, so that exit is no crash. */
  endsProcess?: string;
  /** Asked after the play. True when there turned out to be nothing to try, so that the case is not reported. */
  isMoot?(): boolean;
  /** The table whose write it made fail. */
  failedTable?(): string | undefined;
  /** The page itself let this repeat out, so a person can set off what a replayed request can. */
  provesTrigger?: boolean;
  /** The step of the other request, where two different ones are sent. */
  withStep?: string;
  /** What its repro needs beside the trial's kind and the request. */
  recipe?: Partial<TrialRecipe>;
  /** What in the app's code let this attempt go wrong. Symptoms with one cause are one finding. */
  causeOf?(attempt: Attempt, symptom: Symptom): string | undefined;
  /** What a finding of it shows beside the wrong rows. */
  details?(attempt: Attempt, symptom: Symptom): Partial<Finding>;
}

export interface CaseRunner<Case> {
  (played: Case): Promise<Report>;
  /** Says that a case could not be played. */
  untried(what: string, reason: TrialReason, detail?: string): void;
  /** Says that the app left nothing to play. */
  held(what: string, reason: TrialReason): void;
  gap(gap: Gap): void;
}

export interface Evidence {
  attempt: Attempt;
  /** What each of the case's `orders` leaves. */
  serials: Attempt[];
  comparer: EffectComparer;
  request: WriteRequest;
  hints: NameHints;
  /** Some check looked at the outcome, and all of them held. */
  checksHeld: boolean;
}

export type Judgement =
  | { verdict: "broken"; reason: TrialReason; symptom: Symptom }
  | {
      verdict: "held" | "unverified";
      reason: TrialReason;
      /** Follows the reason's own sentence. */
      detail?: string;
      /** How well the comparison catches planted faults. Only a case that has this can make a property hold. */
      measured?: Planted[];
      /** A half-done write that shows no harm. */
      smell?: string;
    };

/** What is wrong after a case. */
export interface Symptom {
  reality: string;
  samples: Sample[];
  /** The tables that came out wrong. */
  tables: string[];
  defect?: Defect;
  /** The finding says this first, and what was done afterwards. */
  leadsWithHarm?: boolean;
  cause?: string;
  /** The route of the other request, where it took two different ones. */
  with?: string;
  /** It may be intended, and this yes-or-no question settles it. */
  question?: string;
  broken?: { check: StationCheck; outcome: CheckOutcome };
}

/** What came of one case. */
export interface Report extends Omit<TrialResult, "step"> {
  reason: TrialReason;
  property?: string;
  symptom?: Symptom;
  candidate?: Candidate;
  measured?: Planted[];
  smell?: string;
  /** The table whose write was made to fail. */
  failedTable?: string;
  provesTrigger?: boolean;
  recipe?: Partial<TrialRecipe>;
  /** Only the trial that played it gets this. */
  attempt?: Attempt;
}
