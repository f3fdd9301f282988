/** Runs an agent or a declared command. It is bounded in time and output, and nothing that it starts outlives it. */
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { signalGroup } from "../../../support/process/process-group.ts";
import { sha256 } from "../digest.ts";

const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;
const GRACE_MS = 5000;
export const RELEASE_SECRET = "GAUNTLET_RELEASE_SECRET";

/**
 * A watcher in the command's process group waits on a pipe that only the driver holds open.
 * So the group ends with the driver, even after a SIGKILL.
 */
const TETHER = `( (read _ <&3; trap '' TERM; kill -TERM 0; sleep 2; kill -KILL 0) </dev/null >/dev/null 2>&1 & ); exec "$@" 3<&-`;

const WITHHELD = /^GAUNTLET_.*(SECRET|TOKEN|AUTHORITY)|^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

export interface ProcessRequest {
  argv: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  input?: string;
}

export interface ProcessResult {
  /** Null unless the process ended by its own exit. */
  exitCode: number | null;
  /** In words: "exited with 1", "timed out after 30 s". */
  ending: string;
  stdout: Buffer;
  stderr: Buffer;
}

/** The driver's environment, less the release secret under any name and what would point git at the user's checkout. */
export function childEnvironment(secretSha256?: string): NodeJS.ProcessEnv {
  const secret = process.env[RELEASE_SECRET];
  const isSecret = (value: string): boolean =>
    (Boolean(secret) && value === secret) || (secretSha256 !== undefined && sha256(value) === secretSha256);
  return Object.fromEntries(
    Object.entries(process.env).filter(([name, value = ""]) => !WITHHELD.test(name) && !isSecret(value)),
  );
}

/** A child that left the process group still carries the mark in its environment, which Linux lets us read. */
function killMarked(mark: string): void {
  const pids = existsSync("/proc/self/environ") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  for (const pid of pids) {
    try {
      if (readFileSync(`/proc/${pid}/environ`).includes(mark)) process.kill(Number(pid), "SIGKILL");
    } catch {
      // It has ended, or it is someone else's.
    }
  }
}

function collect(stream: Readable | null, onOverflow: () => void): Buffer[] {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) onOverflow();
    else chunks.push(chunk);
  });
  return chunks;
}

export async function runProcess({ argv, cwd, env, timeoutMs, input }: ProcessRequest): Promise<ProcessResult> {
  if (!existsSync(cwd)) {
    return { exitCode: null, ending: "had no folder to run in", stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  }
  const mark = randomUUID();
  const child = spawn("/bin/sh", ["-c", TETHER, "gauntlet", ...argv], {
    cwd,
    env: { ...env, PWD: cwd, OLDPWD: cwd, GAUNTLET_PROCESS: mark },
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  await once(child, "spawn");
  const leader = Number(child.pid);
  const closed = once(child, "close");

  let cutShort: string | undefined;
  const cut = (reason: string): void => {
    if (cutShort) return;
    cutShort = reason;
    signalGroup(leader, "SIGTERM");
    timers.push(setTimeout(() => signalGroup(leader, "SIGKILL"), GRACE_MS));
  };
  const timers = [setTimeout(() => cut(`timed out after ${Math.round(timeoutMs / 100) / 10} s`), timeoutMs)];
  const overflow = (): void => cut("printed more than 32 MB");
  const stdout = collect(child.stdout, overflow);
  const stderr = collect(child.stderr, overflow);
  // A program need not read its input.
  child.stdin?.on("error", () => {}).end(input);

  await once(child, "exit");
  clearTimeout(timers[0]);
  signalGroup(leader, "SIGKILL");
  killMarked(mark);
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
  for (const timer of timers) clearTimeout(timer);
  for (const stream of child.stdio) stream?.destroy();

  const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with ${child.exitCode}`;
  return {
    exitCode: cutShort ? null : child.exitCode,
    ending: cutShort ?? ending,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr),
  };
}
