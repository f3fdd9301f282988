/** The result of one journey, as stored in result.json. Every report is a view of it. */

import type { HistoryEvent } from "./events.ts";
import type { Guess } from "./name-hints.ts";
import type { TableChange } from "./tables.ts";
import type { RunTime } from "./time-spent.ts";
import type { TrialKind, TrialReason } from "./trial-codes.ts";

export const RESULT_FORMAT = 1;

export type Stakes = "low" | "medium" | "high";
export type Isolation = "throwaway" | "exclusive" | "shared";
export type Depth = "surface" | "auto" | "all";
export type Strength = "shadow" | "breakdown" | "invariant" | "learned" | "property" | "none";
export type Verdict = "held" | "broken" | "unverified";

export interface Result {
  format: typeof RESULT_FORMAT;
  /** The name of the run's folder under reports/. */
  run: string;
  /** Null for `gauntlet check`, which plays none. */
  journey: string | null;
  target: string;
  isolation: Isolation;
  seed: number;
  /** ISO 8601, in UTC. */
  startedAt: string;
  durationMs: number;
  /** Absent from a `check`, and from results of release 0.1.0. */
  time?: RunTime;
  driver: "agent" | "person";
  actor: { name: string; email: string } | null;
  /** Set when this is one part of a sweep that was split with `--shard`. */
  shard?: { index: number; total: number };
  steps: StepResult[];
  /** Highest risk first. */
  stations: StationResult[];
  handoffs: Handoff[];
  findings: Finding[];
  /** Findings that were met, and that AUDIT.md records as intended. They do not bear on the exit code. */
  dismissed?: DismissedFinding[];
  /** The open findings whose repros were run again. */
  replays: Replay[];
  coverage: Coverage;
  restore: Restore;
  /** Why the run cannot be called clean, findings aside. Any entry means exit 2 at best. */
  doubts: string[];
  exitCode: number;
}

export interface StepResult {
  title: string;
  by: "actor" | "world";
  startedAt: number;
  durationMs: number;
  /** Why the step failed. The journey ends there. */
  error?: string;
  seen: Seen;
  /** Includes late writes that are known to be this step's. */
  changes: TableChange[];
  /** The keys that changed in Redis while it ran, as a table for each logical database. */
  keys?: TableChange[];
  lateWrites: LateWrite[];
  schemaChanges: string[];
  /** In order of time, with noise folded. */
  events: HistoryEvent[];
  /** Events past the limit for one step, which were counted and not kept. */
  eventsLeftOut: number;
  stations: string[];
  smells: Smell[];
}

/** What was on the screen when the step had settled. */
export interface Seen {
  url: string;
  title: string;
  text: string;
  /** What the page said in alerts and status regions. */
  messages: string[];
  /** A JPEG, relative to the run's folder. */
  screenshot: string | null;
}

export interface LateWrite {
  tables: string[];
  /** How long after the step it landed. */
  lagMs: number;
  /** False when it is listed here only because of when it landed. */
  certain: boolean;
}

export interface Smell {
  kind:
    | "repeated-query"
    | "slow-query"
    | "split-transaction"
    | "late-write"
    | "console-error"
    | "server-error"
    | "sql-error"
    | "stuck-spinner"
    | "never-quiet"
    | "unchecked-value"
    | "half-done-write";
  detail: string;
}

export interface StationResult {
  name: string;
  /** No station file claims its table. */
  discovered: boolean;
  stakes: Stakes;
  tables: string[];
  /** The titles of the steps that touched it. */
  steps: string[];
  /** From 0 to 1. */
  risk: number;
  reasons: string[];
  depth: "deep" | "surface" | "unreached";
  /** The best check that held. */
  strength: Strength;
  weakest: Strength;
  checks: CheckResult[];
  /** Computed columns that it wrote and no check defends. */
  unchecked: string[];
  crowd?: { actors: number; actions: Record<string, number> };
  trials: TrialResult[];
  smells: Smell[];
}

export interface CheckResult {
  name: string;
  strength: Exclude<Strength, "none">;
  verdict: Verdict;
  /** The rows that it judged, in the largest state that it saw. For a property, the trials that it judged. */
  rows: number;
  /** How many of those were wrong. */
  wrong: number;
  /** When `rows` were judged after a crowd: how many it had judged on the journey's own state. */
  journeyRows?: number;
  planted: number;
  caught: number;
  /** Why it is unverified. */
  reason?: string;
  /** It held, and is unverified only because no trial tried to break it. That does not bear on the exit code. */
  isUntried?: boolean;
  tolerance?: Record<string, number>;
  /** Its rows are labelled cases, and it bounds rates over them. */
  isCorpus?: boolean;
  /** More to print beside the verdict, such as a corpus's scores and baselines. */
  notes?: string[];
}

export interface TrialResult {
  kind: TrialKind;
  step: string;
  /** What was done: `failed the write to order_lines`. */
  what: string;
  verdict: Verdict;
  /** Why it got that verdict. Results from release 0.1.0 have none. */
  reason?: TrialReason;
  /** What came of it, or why it is unverified. */
  outcome?: string;
  /** What the app answered. */
  told?: string;
}

export interface Handoff {
  from: string;
  to: string;
  step: string;
  /** Whether a trial broke it on purpose. */
  tried: boolean;
}

/** `suspected` comes back and would do harm, but may be intended. `unconfirmed` did not come back, or lacks a control. */
export type FindingClass = "confirmed" | "suspected" | "unconfirmed" | "rig";
export type Severity = "silent-wrong" | "corrupting" | "crashing" | "degrading";
export type FindingKind =
  | "mismatch"
  | "invariant"
  | "race"
  | "duplicate"
  | "torn-write"
  | "wrong-person"
  | "wrong-time"
  | "unsaved"
  | "wiped"
  | "mangled"
  | "shifted-day"
  | "stale-form"
  | "bad-value"
  | "trusted-price"
  | "hidden-error"
  | "crash"
  | "corpus"
  | "rig";

export interface Finding {
  /** `F-001` from the ledger. Rig faults, which the ledger does not number, are `R-001` within their run. */
  id: string;
  /** Its identity across runs and branches. */
  fingerprint: string;
  /** The fingerprints that earlier releases gave this finding. An AUDIT.md entry under one of them keeps its id. */
  formerFingerprints?: string[];
  class: FindingClass;
  kind: FindingKind;
  severity: Severity;
  /** Against the ledger as it stood before the run. */
  status: "new" | "known" | "regression";
  station: string | null;
  /** Null when it was there before the first step. */
  step: string | null;
  check: string | null;
  /** What should be true. */
  claim: string;
  /** What was found, with counts. */
  reality: string;
  /** What else it reaches. */
  blast: string;
  /** What cleared the rig, what showed that it is the rig, or what would settle it. */
  control: string;
  /** For a suspected finding: the yes-or-no question that settles it. "Yes" means that it is intended. */
  question?: string;
  /** How often it came back when it was tried again. */
  recurrence: { tries: number; seen: number };
  samples: Sample[];
  /** Whether a person can set it off in the browser, or only a replayed request can. */
  trigger?: "person" | "replay";
  /** The process that gave the error: `app`, or a worker's name. */
  process?: string;
  /** What the user was told. */
  told?: string;
  /** The shrunk sequence of the crowd's actions. */
  actions?: string[];
  /** Both sides of a race, in order of time. */
  interleaving?: Interleaved[];
  /** For a race: the two statements that the other side slipped between. */
  window?: Window;
  /** The repro's file, relative to the config: under repros/, or with `--no-audit` in the run's folder. */
  repro?: string;
  /** The trial that met it, and the step that it was played against. */
  trial?: { kind: TrialKind; with?: string };
  /** Where to look in the app's source, the likeliest first. */
  source?: SourcePlace[];
}

export interface SourcePlace {
  /** Relative to the project, with forward slashes. */
  file: string;
  line: number;
  foundBy: "sql-comment" | "span" | "stack-trace" | "statement-search" | "route-search";
}

export interface Interleaved {
  side: "first" | "second";
  event: HistoryEvent;
  /** The first side was held before this statement while the second ran. */
  held?: boolean;
  /** This statement is one end of the finding's window. */
  guilty?: "read" | "write";
}

export type Remedy = "row-lock" | "unique-index" | "relative-update" | "enqueue-after-commit";

/** One side read, the other changed what it had read, and the first wrote as if nothing had happened. */
export interface Window {
  /** The SQL of the read that went stale. For `enqueue-after-commit`, the job's read that came too early. */
  read: string;
  /** The SQL of the write that relied on it. For `enqueue-after-commit`, the write that was not yet committed. */
  write: string;
  /** The table that was read. */
  table: string;
  /** What the read looked for, such as `id=7`. */
  row?: string;
  remedy: Remedy;
}

export interface DismissedFinding extends Finding {
  /** The reason that was given. */
  why: string;
}

/** One wrong row, as text. */
export interface Sample {
  problem: "differs" | "missing" | "extra" | "violates";
  table?: string;
  key: Record<string, string | null>;
  expected: Record<string, string | null> | null;
  actual: Record<string, string | null> | null;
  /**
   * The sort of learned rule that the row breaks. `other` is the table that it counts, adds up or points at. A limit with
   * no other table is the row's own, and is in `expected`.
   */
  rule?: { kind: "count" | "sum" | "limit" | "sign" | "reference"; other?: string };
  /** The columns that hold digits as text, as a postcode does. They are no amounts. */
  texts?: string[];
  /** The numeric columns that a broken rule looked at. Redaction reads it, and it is not stored. */
  disputed?: string[];
}

export interface Replay {
  id: string;
  fingerprint: string;
  outcome: "reproduced" | "passed" | "not-run";
  reason?: string;
}

export interface Coverage {
  /** Of all tables: those that the run wrote, and those of them that a check which held reads. */
  tables: { total: number; written: string[]; checked: string[]; untouched?: string[] };
  /** Routes that the run walked, and those that a station or a form on a page names and it never did. */
  routes: { walked: string[]; notWalked: string[] };
  handoffs: { total: number; tried: number };
  /** Roads that were skipped, bypassed, or cut by the budget. */
  notWalked: Gap[];
  /** Deep actions that came in by a road that the journey never used. */
  sideDoors: Gap[];
  sources: Source[];
  /** The tables whose rows the trials did not compare. */
  scratch?: string[];
  /** The names that were taken as hints. */
  guesses?: Guess[];
  /** The weakest check at any station that was reached. */
  weakest: Strength;
}

export interface Gap {
  what: string;
  why: string;
  /** A step that was meant to be tried, and could not be. */
  isNotReplayable?: boolean;
  /** The title of the step whose trials the budget cut here. */
  cutStep?: string;
}

export interface Source {
  name: "rows" | "requests" | "sql" | "spans" | "outbound" | "mail" | "logs";
  observed: boolean;
  /** Why it was not. */
  reason?: string;
}

export interface Restore {
  status: "exact" | "owned" | "incomplete";
  left: Leftover[];
}

export interface Leftover {
  table: string;
  /** The row's key, such as `id=7`, or empty when the whole object is meant. */
  key: string;
  reason: string;
}
