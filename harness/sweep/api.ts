/** The commands as functions. They load on first use, because every config imports this package. */
import type { Result } from "../model/result.ts";
import type { CheckOptions } from "./check.ts";
import type { SweepOptions } from "./options.ts";
import type { ReplayOptions, ReplayResult } from "./replay.ts";

/** Sweeps one journey, writes its reports and gives its result. Findings do not throw: look at `exitCode`. */
export async function sweep(options: SweepOptions): Promise<Result> {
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
