/**
 * Every long-lived program is started here, as the leader of a session of its own. The terminal's Ctrl-C does not
 * reach it, so Gauntlet decides when it ends, and a watchdog ends it if Gauntlet cannot.
 */
import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { clip } from "../text/words.ts";
import { endGroup, signalGroup } from "./process-group.ts";
import { startWatchdog } from "./watchdog.ts";
import { within } from "./within.ts";

const TAIL_LINES = 30;
const TAIL_LINE_LENGTH = 500;
const MAX_LINE_LENGTH = 64 * 1024;
const GRACE_MS = 3000;
const LAST_OUTPUT_MS = 200;

/** The program waits for a line on stdin, which is sent once its watchdog stands. */
const GATE_SCRIPT = 'read -r _ && exec "$@"';
const END_GROUP_SCRIPT = 'kill -s "$2" -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

export interface ProcessOptions {
  /** A shell command, or a program and its arguments. */
  command: string | string[];
  cwd: string;
  /** Added to Gauntlet's own environment. `undefined` takes a variable out. */
  env?: Record<string, string | undefined>;
  onLine?(line: string, stream: "stdout" | "stderr"): void;
  /** All that it gets on stdin. Without this, stdin stays open, because many development servers quit when it ends. */
  input?: string;
  /** Default: SIGTERM. */
  stopSignal?: NodeJS.Signals;
  user?: { uid: number; gid: number } | undefined;
}

export interface ProcessExit {
  code: number | null;
  /** `exit code 1`, `signal SIGKILL`, or why it could not start. */
  status: string;
  /** True when `stop` ended it. */
  stopped: boolean;
}

export interface RunningProcess {
  /** Also the id of its group and its session. Undefined when it could not start. */
  readonly pid: number | undefined;
  /** Settles once its last lines have been read. It never rejects. */
  readonly exited: Promise<ProcessExit>;
  isRunning(): boolean;
  /** The last lines of stdout and stderr. */
  logTail(): string;
  /** Ends the whole group. Call it even after an exit, because children may live on. */
  stop(): Promise<void>;
}

export function startProcess(options: ProcessOptions): RunningProcess {
  const { command, stopSignal = "SIGTERM" } = options;
  const argv = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  const child = spawn("/bin/sh", ["-c", GATE_SCRIPT, "gauntlet", ...argv], {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    detached: true,
    ...options.user,
  });
  const { pid } = child;
  const callOffWatchdog = pid ? startWatchdog(END_GROUP_SCRIPT, [String(pid), stopSignal.slice("SIG".length)]) : null;

  // A program that exits without reading its input breaks the pipe, and its exit is what gets reported.
  child.stdin.on("error", () => {});
  child.stdin.write("\n");
  if (options.input !== undefined) child.stdin.end(options.input);

  const tail: string[] = [];
  for (const stream of ["stdout", "stderr"] as const) {
    readLines(child[stream], (line) => {
      if (tail.push(clip(line, TAIL_LINE_LENGTH)) > TAIL_LINES) tail.shift();
      options.onLine?.(line, stream);
    });
  }

  let running = true;
  let stopping: Promise<void> | undefined;
  const outputEnded = new Promise((resolve) => child.once("close", resolve));
  const exited = new Promise<ProcessExit>((resolve) => {
    const finish = async (code: number | null, status: string): Promise<void> => {
      running = false;
      const stopped = stopping !== undefined;
      // A child that lives on holds the pipes open, so their end is not awaited for long.
      await within(LAST_OUTPUT_MS, outputEnded);
      resolve({ code, status, stopped });
    };
    child.once("exit", (code, signal) => finish(code, signal ? `signal ${signal}` : `exit code ${code}`));
    child.once("error", (error) => finish(null, error.message));
  });

  async function stop(): Promise<void> {
    if (pid && stopSignal !== "SIGTERM") signalGroup(pid, stopSignal);
    if (pid) await endGroup(pid, GRACE_MS);
    await exited;
    callOffWatchdog?.();
    for (const pipe of child.stdio) pipe?.destroy();
  }

  return { pid, exited, isRunning: () => running, logTail: () => tail.join("\n"), stop: () => (stopping ??= stop()) };
}

/** Unlike `readline`, this keeps memory bounded when a program never ends its line. */
function readLines(stream: Readable, onLine: (line: string) => void): void {
  let pending = "";
  stream.setEncoding("utf8");
  stream.on("data", (chunk: string) => {
    const lines = (pending + chunk).split(/\r?\n/);
    pending = (lines.pop() ?? "").slice(0, MAX_LINE_LENGTH);
    for (const line of lines) onLine(line.slice(0, MAX_LINE_LENGTH));
  });
  stream.on("end", () => {
    if (pending) onLine(pending);
  });
}
