/**
 * Everything that a run remembers. A slice moves along one line, and any failed gate sends it to `repairing`:
 *
 *     pending → building → testing → reviewing → judging → passed → verifying → verified → integrated
 */

export type SliceState =
  | "pending"
  | "repairing"
  | "building"
  | "testing"
  | "reviewing"
  | "judging"
  | "passed"
  | "verifying"
  | "verified"
  | "integrated"
  | "blocked";

export type Outcome = "PASSED" | "PARTIAL" | "BLOCKED";

export type FailureClass =
  "REPAIRABLE" | "STAGNANT" | "BLOCKED_ACCESS" | "BLOCKED_SEMANTICS" | "BLOCKED_AUTHORITY" | "PACK_DEFECT";

export const HUMAN_DEPENDENCIES = [
  "credentials",
  "access",
  "spending",
  "authority",
  "legal",
  "value_conflict",
  "none",
] as const;
export type HumanDependency = (typeof HUMAN_DEPENDENCIES)[number];

export const SLICE_ROLES = ["builder", "critic", "verifier"] as const;
export type SliceRole = (typeof SLICE_ROLES)[number];
export type Role = SliceRole | "judge" | "escalation" | "compiler";

export interface Blocker {
  class: FailureClass;
  reason: string;
  humanDependency: HumanDependency;
  evidence: string[];
}

/** What the next builder is told. */
export interface Setback {
  reason: string;
  evidence: string[];
  /** Work that no longer applies to the branch. */
  lostPatch?: string;
}

export interface Approval {
  commit: string;
  summary: string;
  cited: string[];
}

export interface Panel {
  criterion: string;
  verdict: "WON" | "LOST" | "INCONCLUSIVE";
  votes: { candidateWas: "A" | "B"; choice: "A" | "B" | "tie"; summary: string }[];
  evidence: string;
}

/** What one attempt has earned so far. A new attempt starts with none of it. */
export interface Earned {
  tests: string[];
  critic?: Approval;
  panels: Panel[];
  finalTests: string[];
  verifier?: Approval;
  releaseAuthorizedAt?: string;
}

export interface SliceRecord {
  id: string;
  state: SliceState;
  /** The slice is one commit, `head`, on top of `base`. They are equal while it has changed nothing. */
  base: string;
  head: string;
  /** One entry for each failed attempt since the last retry: the tree that it ended with. */
  failedTrees: string[];
  setback?: Setback;
  earned: Earned;
  blocker?: Blocker & { resumeAt: SliceState };
  integratedAt?: string;
  changedFiles: string[];
}

export interface Escalation {
  /** A digest of the blockers that were explained. */
  about: string;
  summary: string;
  humanDependency: HumanDependency;
  question: string;
}

export interface RunRecord {
  id: string;
  manifest: string;
  fingerprint: string;
  branch: string;
  base: string;
  scratch: string;
  /** The tests and installed packages that a person last stood behind, by starting or retrying the run. */
  trusted: { commit: string; packagesStamp: string };
  startedAt: string;
  /** Counted against the bounds. A retry starts them again. */
  spent: { turns: number; costUsd: number; ms: number };
  baseline?: string[];
  outcome?: Outcome;
  escalation?: Escalation;
}

export interface Evidence {
  id: string;
  purpose: "baseline" | "preflight" | "experiment" | "setup" | "acceptance" | "candidate" | "final" | "ledger";
  /** The id of the test, experiment or criterion. */
  subject: string;
  commit: string;
  command: string[];
  exitCode: number | null;
  /** Empty when it passed. */
  failures: string[];
  sha256: { stdout: string; stderr: string };
  startedAt: string;
  durationMs: number;
}

export interface ExperimentRecord {
  id: string;
  /** Absent when the experiment was INCONCLUSIVE. */
  hypothesis?: string;
  evidence: string;
}

/** The right to give one verdict on one slice. Only the token's hash is kept. */
export interface Capability {
  /** The slice: a new assignment replaces the one before. */
  id: string;
  tokenSha256: string;
  role: SliceRole;
  commit: string;
  folder: string;
  expiresAt: string;
}

export interface RunEvent {
  id: string;
  at: string;
  slice?: string;
  text: string;
}

export function nothingEarned(): Earned {
  return { tests: [], panels: [], finalTests: [] };
}
