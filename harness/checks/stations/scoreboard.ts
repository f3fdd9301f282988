/** The scoreboard keeps what each check has said over a run, and turns that into its verdict. */

import type { CheckResult } from "../../model/result.ts";
import type { CheckOutcome, Planting } from "../outcome.ts";
import type { Registered } from "./registry.ts";
import { type StationCheck, strengthOfCheck } from "./station-check.ts";

export interface Break {
  /** Null at the baseline. */
  step: string | null;
  /** The latest outcome in which it was broken. */
  outcome: CheckOutcome;
  heldBefore: boolean;
}

interface Score {
  latest?: CheckOutcome;
  held?: CheckOutcome;
  deep?: CheckOutcome;
  broke?: Break;
  planting?: Planting;
  /** Why the check itself is not to be trusted. */
  fault?: string;
}

export class Scoreboard {
  readonly #scores: Map<StationCheck, Score>;

  constructor(checks: StationCheck[]) {
    this.#scores = new Map(checks.map((check) => [check, {}]));
  }

  add(check: StationCheck): void {
    this.#scores.set(check, {});
  }

  /** The checks that are worth running. */
  get checks(): StationCheck[] {
    return [...this.#scores].filter(([, score]) => score.fault === undefined).map(([check]) => check);
  }

  get breaks(): [StationCheck, Break][] {
    return [...this.#scores].flatMap(([check, { broke }]): [StationCheck, Break][] => (broke ? [[check, broke]] : []));
  }

  readonly isBroken = (check: StationCheck): boolean => this.#of(check).broke !== undefined;

  hasHeld(check: StationCheck): boolean {
    const { held, deep } = this.#of(check);
    return (held ?? deep) !== undefined;
  }

  plantingOf(check: StationCheck): Planting | undefined {
    return this.#of(check).planting;
  }

  disqualify(check: StationCheck, fault: string): void {
    this.#of(check).fault = fault;
  }

  /** An outcome on the state that the journey left after `step`. */
  note(check: StationCheck, outcome: CheckOutcome, step: string | null): void {
    const score = this.#of(check);
    score.latest = outcome;
    if (outcome.verdict === "broken") this.noteBreak(check, outcome, step);
    if (outcome.verdict === "held") score.held = outcome;
  }

  noteBreak(check: StationCheck, outcome: CheckOutcome, step: string | null): void {
    const score = this.#of(check);
    score.broke = { ...(score.broke ?? { step, heldBefore: this.hasHeld(check) }), outcome };
  }

  /** An outcome that held after a crowd. */
  noteDeep(check: StationCheck, outcome: CheckOutcome): void {
    const score = this.#of(check);
    if (outcome.verdict === "held" && outcome.rows > (score.deep?.rows ?? 0)) score.deep = outcome;
  }

  notePlanting(check: StationCheck, planting: Planting): void {
    if (planting.planted > 0) this.#of(check).planting = planting;
  }

  resultsAt(station: Registered, plants: boolean): CheckResult[] {
    return [...this.#scores.keys()]
      .filter((check) => check.station === station)
      .map((check) => this.resultOf(check, plants));
  }

  /** `plants` is false for a run that measures no check's strength. */
  resultOf(entry: StationCheck, plants: boolean): CheckResult {
    const { check } = entry;
    const score = this.#of(entry);
    const { latest, held, deep, broke, planting } = score;
    const reason = score.fault ?? (broke ? undefined : whyUnverified(score, plants));
    const judged = broke?.outcome ?? ((deep?.rows ?? 0) > (held?.rows ?? 0) ? deep : held);
    return {
      name: check.name,
      strength: strengthOfCheck(check),
      verdict: reason !== undefined ? "unverified" : broke ? "broken" : "held",
      rows: judged?.rows ?? 0,
      wrong: judged?.wrong ?? 0,
      journeyRows: judged === deep ? held?.rows : undefined,
      planted: planting?.planted ?? 0,
      caught: planting?.caught ?? 0,
      reason,
      tolerance: "tolerance" in check ? check.tolerance : undefined,
      isCorpus: check.kind === "corpus" || undefined,
      notes: (judged ?? latest)?.notes,
    };
  }

  #of(check: StationCheck): Score {
    return this.#scores.get(check) as Score;
  }
}

function whyUnverified({ latest, held, deep, planting }: Score, plants: boolean): string | undefined {
  if (latest?.threw || !(held ?? deep)) return latest?.reason ?? "It was never run.";
  if (!plants || planting?.caught) return undefined;
  return planting
    ? `It caught none of ${planting.planted} planted faults, so it may be unable to fail.`
    : "No fault could be planted in what it reads, so nothing shows that it can fail.";
}
