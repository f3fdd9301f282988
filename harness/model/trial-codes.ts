/** The names of the trials, and the reasons that they give for a verdict. */

/** These are stored in repros, so none is ever renamed. */
export const TRIAL_KINDS = [
  "race",
  "rivals",
  "double-tap",
  "retry",
  "broken-handoff",
  "provider-fault",
  "wrong-values",
  "odd-text",
  "stale-form",
  "time-zone",
  "pair",
  "two-values",
  "early-job",
  "late-job",
  "lost-commit",
  "killed-worker",
  "job-twice",
  "wrong-person",
  "wrong-time",
  "out-of-order",
  "typo",
  "second-thought",
  "shortfall",
  "other-values",
  "full-row",
  "neighbour",
  "split",
  "by-edit",
  "past-limit",
  "due-job",
  "namesake",
  "other-row",
] as const;
export type TrialKind = (typeof TRIAL_KINDS)[number];

export type TrialReason =
  // Held
  | "added-nothing"
  | "repeat-refused"
  | "checks-held"
  | "serial-outcome"
  | "job-waited"
  | "nothing-left"
  | "made-up-for"
  | "value-refused"
  | "value-harmless"
  | "value-unchecked"
  | "value-gave-error"
  | "field-gone"
  | "text-kept"
  | "text-changed"
  | "text-stable"
  | "newer-kept"
  | "worked-out-again"
  | "same-day"
  | "no-second-request"
  | "rows-untouched"
  | "offered-to-them"
  | "shared-link"
  | "still-offered"
  | "newest-kept"
  | "no-harm"
  | "not-overdrawn"
  | "values-stored"
  | "values-kept"
  | "neighbour-untouched"
  | "job-heeded"
  // Broken
  | "crashed"
  | "check-broke"
  | "hidden-error"
  | "not-serial"
  | "lost-update"
  | "outside-limits"
  | "charge-became-credit"
  | "stored-negative"
  | "rounded-one-way"
  | "price-taken"
  | "text-garbled"
  | "text-unstable"
  | "amount-undone"
  | "version-ignored"
  | "day-stored-shifted"
  | "day-shown-shifted"
  | "paid-twice"
  | "never-paid"
  | "typo-gave-error"
  | "overdrawn"
  | "not-offered"
  | "taken-too-late"
  | "moved-back"
  | "value-ignored"
  | "value-altered"
  | "value-wiped"
  | "neighbour-changed"
  | "taken-by-edit"
  // Broken where harm shows, and otherwise unverified
  | "second-effect"
  | "half-done"
  // Unverified
  | "wrote-nothing"
  | "nothing-to-compare"
  | "rate-limited"
  | "value-not-read"
  | "no-overlap"
  | "fault-never-fired"
  | "job-never-ran"
  | "job-wrote-nothing"
  | "no-second-actor"
  | "offer-unknown"
  | "last-write-wins"
  | "no-floor"
  | "job-ran-anyway"
  | "limit-each-time"
  | "unchecked"
  | "values-unclear"
  | "not-set-up";
