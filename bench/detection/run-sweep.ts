import { join } from "node:path";
import { execa } from "execa";
import type { Result } from "../../harness/model/result.ts";
import { type App, REPO } from "./apps.ts";

export interface SweepCall {
  app: App;
  /** A scratch copy of the app's project. */
  folder: string;
  seed: number;
  journey?: string;
  flaws?: string[];
  flags?: string[];
}

/** Runs the real command. */
export async function runSweep(call: SweepCall): Promise<Result> {
  const { app, folder, seed, journey = app.journeys[0], flaws = [], flags = [] } = call;
  const command = ["sweep", "--journey", journey, "--seed", String(seed), "--json", ...flags];
  const { stdout, stderr, exitCode } = await execa(process.execPath, [join(REPO, "dist/cli/main.js"), ...command], {
    cwd: folder,
    env: { FLAW: flaws.join() },
    reject: false,
    stdin: "ignore",
  });
  if (!stdout) throw new Error(`The sweep gave no result (exit ${exitCode}): ${stderr}`);
  return JSON.parse(stdout);
}
