/** The app under test and its workers. Gauntlet starts what the target gives a command for, and waits for the rest. */

import { now } from "../model/clock.ts";
import type { Target } from "../project/target.ts";
import { RigFault } from "../support/errors.ts";
import { freePort, isListening, isLoopback } from "../support/process/ports.ts";
import { describeLog, runToEnd } from "../support/process/run-to-end.ts";
import { type RunningProcess, startProcess } from "../support/process/start-process.ts";
import { waitUntilReady } from "../support/process/wait-until-ready.ts";
import { within } from "../support/process/within.ts";
import { appEnvironment, type Environment } from "./environment.ts";
import { FenceLog } from "./guard/outside/fence.ts";
import { statusOf } from "./http-get.ts";
import type { SandboxOptions } from "./sandbox.ts";

const READY_TIMEOUT_MS = 60_000;
const RESET_TIMEOUT_MS = 30_000;

interface Launch {
  name: string;
  command: string;
  env: Environment;
}

/** Development servers, such as Next.js's, serve their scripts in full only to a page on `localhost`. */
export async function chooseAddress(target: Target): Promise<string> {
  return target.app.url ?? `http://localhost:${await freePort()}`;
}

export class App {
  readonly fence = new FenceLog();
  readonly #options: SandboxOptions;
  readonly #web: Launch | undefined;
  readonly #workers: Launch[];
  readonly #url: string;
  #running: RunningProcess[] = [];
  readonly #byName = new Map<string, RunningProcess>();
  /** The workers as they were last started, until they have been seen to survive their boot. */
  #booting: Map<Launch, RunningProcess> | undefined = new Map();

  private constructor(options: SandboxOptions, url: string, web: Launch | undefined, workers: Launch[]) {
    this.#options = options;
    this.#url = url;
    this.#web = web;
    this.#workers = workers;
  }

  /** Settles each process's environment once, so that a restart changes nothing. Nothing starts yet. */
  static async prepare(options: SandboxOptions, databaseUrl: string, url: string): Promise<App> {
    const { target, instrument } = options;
    const launch = async (name: string, command: string): Promise<Launch> => {
      return {
        name,
        command,
        env: await appEnvironment(target, databaseUrl, await instrument(name, databaseUrl), url),
      };
    };
    const web = target.app.command ? await launch("app", target.app.command) : undefined;
    const workers: Launch[] = [];
    for (const [name, command] of Object.entries(target.app.workers ?? {})) workers.push(await launch(name, command));

    const { port } = new URL(url);
    if (web && port) web.env.PORT = port;
    return new App(options, url, web, workers);
  }

  get url(): string {
    return this.#url;
  }

  get isOwned(): boolean {
    return this.#web !== undefined;
  }

  get readyUrl(): URL {
    return new URL(this.#options.target.app.ready ?? this.#url, this.#url);
  }

  /** What the web process was given on top of Gauntlet's own environment. */
  get environment(): Environment {
    return this.#web?.env ?? {};
  }

  pids(): number[] {
    return this.#running.flatMap(({ pid }) => pid ?? []);
  }

  isRunning(): boolean {
    return this.#running.every((running) => running.isRunning());
  }

  /** Workers start second, because many apps migrate as they boot. Call `stop` even if this throws. */
  async start(): Promise<void> {
    const { target, signal } = this.#options;
    if (this.#web) await this.#refuseStranger();
    this.#running = [];
    await waitUntilReady({
      name: this.#web ? `The app (${this.#web.command})` : "The app",
      process: this.#web && this.#launch(this.#web),
      probe: () => this.#answers(),
      timeoutMs: target.app.readyTimeoutMs ?? READY_TIMEOUT_MS,
      fix: this.#web
        ? "Make app.command stay in the foreground and listen on PORT. If it has a fixed port, give app.url too."
        : "Start the app, or correct app.url and app.ready.",
      signal,
    }).finally(() => this.fence.refuseIfBlocked());
    for (const worker of this.#workers) {
      // A worker that serves its own health check must not fight the app for a port.
      const running = this.#launch({ ...worker, env: { ...worker.env, PORT: String(await freePort()) } });
      this.#booting?.set(worker, running);
    }
  }

  /** A worker has no `ready` path, so all that can be asked is that it is still there after `waitMs`. */
  async confirmWorkers(waitMs: number): Promise<void> {
    const workers = [...(this.#booting ?? [])];
    this.#booting = undefined;
    if (workers.length > 0 && waitMs > 0) await within(waitMs, Promise.race(workers.map(([, { exited }]) => exited)));
    for (const [{ name, command }, running] of workers) {
      if (running.isRunning()) continue;
      throw new RigFault({
        seen: `The worker "${name}" (${command}) ended with ${(await running.exited).status} as it started.`,
        why: describeLog(running),
        fix: "Make its command in app.workers start, and stay in the foreground. Without it, no job is done.",
      });
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.#running.map((running) => running.stop()));
  }

  get canReset(): boolean {
    return this.#options.target.app.reset !== undefined;
  }

  async reset(): Promise<void> {
    const { target, signal } = this.#options;
    if (target.app.reset === undefined) return;
    await runToEnd({
      name: "app.reset",
      command: target.app.reset,
      cwd: target.root,
      env: { ...this.environment, APP_URL: this.#url },
      fix: "Correct `app.reset`, or take it out, and the app is restarted instead.",
      timeoutMs: RESET_TIMEOUT_MS,
      signal,
    });
  }

  /** Kills a worker with no warning, as a crash or a deploy may, and starts another. */
  async replaceWorker(name: string): Promise<void> {
    const worker = this.#workers.find((one) => one.name === name);
    const running = this.#byName.get(name);
    if (!worker || !running?.pid || !running.isRunning()) return;
    const stopping = running.stop();
    process.kill(-running.pid, "SIGKILL");
    this.#running = this.#running.filter((other) => other !== running);
    this.#launch({ ...worker, env: { ...worker.env, PORT: String(await freePort()) } });
    await stopping;
  }

  #launch({ name, command, env }: Launch): RunningProcess {
    const { target, record } = this.#options;
    const onLine = (text: string): void => {
      this.fence.read(name === "app" ? "The app" : `The worker "${name}"`, text);
      record({ kind: "log", at: now(), process: name, text });
    };
    const running = startProcess({ command, cwd: target.root, env, onLine });
    this.#running.push(running);
    this.#byName.set(name, running);
    void running.exited.then(({ status, stopped }) => {
      if (!stopped) record({ kind: "exit", at: now(), process: name, status, logTail: running.logTail() });
    });
    return running;
  }

  async #answers(): Promise<boolean> {
    const status = await statusOf(this.readyUrl, this.#options.signal);
    if (status >= 500) throw new Error(`GET ${this.readyUrl.pathname} answered ${status}`);
    return true;
  }

  async #refuseStranger(): Promise<void> {
    const { hostname, port, protocol, host } = new URL(this.#url);
    // Elsewhere than on loopback, a proxy may rightly be listening in front of the app.
    const isTaken = isLoopback(hostname)
      ? await isListening(Number(port || (protocol === "https:" ? 443 : 80)), hostname.replace(/[[\]]/g, ""))
      : await this.#answers().catch(() => false);
    if (!isTaken) return;
    throw new RigFault({
      seen: `Something that Gauntlet did not start is already listening on ${host}.`,
      why: "It may use another database, so it is neither tested nor stopped.",
      fix: "Stop it, or give the app another port.",
    });
  }
}
