/** The commands as functions. They load on first use, because every config imports this package. */
import type { Result } from "../model/result.ts";
import type { CheckOptions } from "./check.ts";
import type { SweepOptions } from "./options.ts";
import type { ReplayOptions, ReplayResult } from "./replay.ts";

export interface SpecSweepOptions extends Omit<SweepOptions, "journey"> {
  /** Spec files, or folders of them, relative to the working folder. */
  spec: string | string[];
  /** Takes only the tests whose titles match, as Playwright's `--grep` does. */
  grep?: string;
}

/** Sweeps one journey, writes its reports and gives its result. Findings do not throw: look at `exitCode`. */
export function sweep(options: SweepOptions): Promise<Result>;
/** Sweeps the tests of Playwright specs, and gives a result for each. */
export function sweep(options: SpecSweepOptions): Promise<Result[]>;
export async function sweep(options: SweepOptions | SpecSweepOptions): Promise<Result | Result[]> {
  if ("spec" in options) return (await import("./sweep-all.ts")).sweepAll({ ...options, spec: [options.spec].flat() });
  return (await import("./sweep.ts")).sweep(options);
}

/** Runs one finding's repro. */
export async function replay(options: ReplayOptions): Promise<ReplayResult> {
  return (await import("./replay.ts")).replay(options);
}

/** Runs the stations' checks on the data as it stands. */
export async function check(options?: CheckOptions): Promise<Result> {
  return (await import("./check.ts")).check(options);
}
