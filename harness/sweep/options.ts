import { randomInt } from "node:crypto";
import type { FailOn } from "../findings/exit-code.ts";
import type { Progress } from "../model/progress.ts";
import type { Depth } from "../model/result.ts";
import type { Playable } from "../project/spec-test.ts";

export interface CommonOptions {
  /** The config file, or its folder. Default: the nearest one. */
  config?: string;
  /** Default: the config's first. */
  target?: string;
  /** Stops the run. Everything is still put back. */
  signal?: AbortSignal;
  /** Hears what is going on. Default: nobody does. */
  progress?: Progress;
}

export interface SweepOptions extends CommonOptions {
  journey: string;
  /** `auto`, the default, tries every step that writes, and brings the crowds of the five riskiest stations. */
  depth?: Depth;
  /** Sweeps these stations deeply, whatever their rank, and no others. */
  stations?: string[];
  /** Tries these steps, by title, and no others. */
  steps?: string[];
  /** Default: a new one. */
  seed?: number;
  /** No deep work starts once the run has taken this long. Default: ten minutes, and no limit with `depth: "all"`. */
  budgetMs?: number;
  /** How many private copies of the app run the trials. Default: 1. */
  jobs?: number;
  failOn?: FailOn;
  /** False leaves AUDIT.md and repros/ as they are. */
  audit?: boolean;
  /** Shows the browser. */
  headed?: boolean;
  /** Takes only this part of the deep stations. `index` counts from 1. */
  shard?: { index: number; total: number };
}

/** What the sweeps of one command share. */
export interface Series {
  journeys: Playable[];
  /** The kinds of request whose trials a spec's test has run, each with that test's name. */
  tried: Map<string, string>;
}

/** What steers the phases of one sweep. */
export interface Plan {
  seed: number;
  depth: Depth;
  stations: string[];
  steps: string[];
  shard?: SweepOptions["shard"];
  /** The fingerprints that AUDIT.md records as intended. A learned rule whose finding is among them is not used. */
  dismissed: ReadonlySet<string>;
  series?: Series;
  hasTime(): boolean;
}

const DEFAULT_BUDGET_MS = 10 * 60_000;

export const SILENT: Progress = { say() {}, done() {}, stop() {} };

export function planOf(
  { seed = randomInt(1, 1_000_000), depth = "auto", stations = [], steps = [], shard, budgetMs }: Partial<SweepOptions>,
  dismissed: Plan["dismissed"] = new Set(),
): Plan {
  const deadline = performance.now() + (budgetMs ?? (depth === "all" ? Number.POSITIVE_INFINITY : DEFAULT_BUDGET_MS));
  return { seed, depth, stations, steps, shard, dismissed, hasTime: () => performance.now() < deadline };
}
