/** One sweep before any change. It gives the finding in full, for the builder, and all that was wrong already. */
import { join } from "node:path";
import type { Result } from "../../model/result.ts";
import { RigFault } from "../../support/errors.ts";
import { oneLine } from "../../support/text/escape.ts";
import { finalJsonObject } from "../run/hosts/answer.ts";
import { childEnvironment, runProcess } from "../run/workspace/process.ts";
import type { Repository } from "../run/workspace/repository.ts";
import { makeScratchFolder, Workspace } from "../run/workspace/workspace.ts";

export const SWEEP_TIMEOUT_SECONDS = 3600;

/** Runs a `gauntlet sweep` command, and leaves AUDIT.md as it is. */
export async function sweepResult(sweep: readonly string[], cwd: string): Promise<Result> {
  const argv = [...sweep, "--no-audit", "--json"];
  const ran = await runProcess({ argv, cwd, env: childEnvironment(), timeoutMs: SWEEP_TIMEOUT_SECONDS * 1000 });
  const result = finalJsonObject(ran.stdout.toString());
  if (result) return result as Result;
  throw new RigFault({
    seen: `The sweep ${ran.ending}, with no result: ${oneLine(ran.stderr.subarray(-1000).toString())}`,
    fix: "It runs in a fresh checkout, so commit every file that the app needs to start.",
  });
}

/** In a fresh checkout, as every later sweep will be. */
export async function survey(
  repository: Repository,
  commit: string,
  { sweep, folder }: { sweep: string[]; folder: string },
): Promise<Result> {
  const workspace = await Workspace.open(repository, makeScratchFolder(repository));
  try {
    return await workspace.inRoom(commit, (room) => sweepResult(sweep, join(room, folder)));
  } finally {
    await workspace.removeAll();
  }
}
