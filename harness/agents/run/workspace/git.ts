/** Git, as the runtime calls it: with no hooks, since an agent could have written one. */
import { execa } from "execa";
import { RigFault } from "../../../support/errors.ts";
import { childEnvironment } from "./process.ts";

const TIMEOUT_MS = 600_000;
const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
const ENVIRONMENT = {
  GIT_AUTHOR_NAME: "Gauntlet",
  GIT_AUTHOR_EMAIL: "gauntlet@localhost",
  GIT_COMMITTER_NAME: "Gauntlet",
  GIT_COMMITTER_EMAIL: "gauntlet@localhost",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_NO_REPLACE_OBJECTS: "1",
};

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export async function tryGit(cwd: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<GitResult> {
  const result = await execa("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env: { ...childEnvironment(), ...ENVIRONMENT, ...env },
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    timeout: TIMEOUT_MS,
    // If the driver is killed, git finishes its step and leaves no half-written index behind.
    detached: true,
  });
  return { ok: !result.failed, stdout: result.stdout ?? "", stderr: result.stderr || (result.shortMessage ?? "") };
}

export async function git(cwd: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  const result = await tryGit(cwd, args, env);
  if (result.ok) return result.stdout;
  throw new RigFault({
    seen: `git ${args.join(" ")} failed in ${cwd}:\n${result.stderr}`,
    fix: "Put right what git reports, then run the same command again to resume.",
  });
}

/** For commands given `-z`. */
export async function gitList(cwd: string, args: readonly string[]): Promise<string[]> {
  return (await git(cwd, args)).split("\0").filter(Boolean);
}
