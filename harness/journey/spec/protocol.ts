/**
 * A spec runs in the project's own Playwright, in processes of its own. Gauntlet gives them a config that wraps the
 * project's, and whatever is in inside/ comes along with it. Each process stops before every action and asks Gauntlet,
 * which may end a step there, and look at the page, before it lets the action go on.
 */

import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { type BirpcReturn, createBirpc } from "birpc";
import type { BrowserContextOptions, Cookie, ViewportSize } from "playwright";
import type { SpecRunner, UsualServer } from "../../project/spec-test.ts";
import type { FindHidden, Glance } from "../browser/glance.ts";
import type { Launching } from "../browser/launch.ts";
import type { Gesture } from "../browser/page-scripts.ts";
import type { ContextReport } from "../browser/watch-context.ts";

/** Holds the `Orders`, as JSON. */
export const ORDERS_VARIABLE = "GAUNTLET_SPEC";

export interface Orders {
  runner: SpecRunner;
  /** For Playwright's own output. */
  folder: string;
  /** Where the reporter writes its `Outcome`. */
  outcomeFile: string;
  /** Absent when the tests are only listed. */
  play?: PlayOrders;
}

export interface PlayOrders extends Launching {
  socket: string;
  proxyUrl: string;
  /** The origin that `baseURL` is moved to. */
  origin: string;
  actionTimeoutMs?: number;
  /** In place of whatever the spec would use. */
  context: Pick<BrowserContextOptions, "storageState" | "timezoneId">;
}

export interface SpecError {
  message?: string;
  stack?: string;
}

export interface ListedTest {
  file: string;
  project: string;
  titlePath: string[];
  tags: string[];
  /** It is marked `skip`, `fixme` or `fail`. */
  isSkipped: boolean;
  /** The same for the tests of one serial group. */
  serialGroup?: string;
  /** How it ended, if it ran. */
  status?: string;
  errors: SpecError[];
}

export interface ListedProject {
  name: string;
  browser: string;
  /** Another project names it as a dependency or a teardown. */
  isSupport: boolean;
  server: UsualServer;
  storageFile?: string;
}

export interface Outcome {
  projects: ListedProject[];
  tests: ListedTest[];
  /** Those outside any test, such as a file that does not load. */
  errors: SpecError[];
}

/** A place where the spec waits for Gauntlet. */
export interface Stop {
  /** A `gesture` may send a request some time after it returns. `close` is a page or a context about to go. */
  kind: "gesture" | "action" | "step" | "close";
  title: string;
  /** The outermost `test.step` that is under way. */
  group?: { id: string; title: string };
  /** What has gone wrong in the test so far. */
  errors?: SpecError[];
}

/** What a page keeps beside its cookies. */
export interface PageState {
  origin: string;
  localStorage: [string, string][];
  sessionStorage: [string, string][];
  viewport: ViewportSize | null;
}

export interface GauntletSide {
  stop(stop: Stop): Promise<void>;
  hear(report: ContextReport): void;
  findHidden: FindHidden;
}

export interface SpecSide {
  glance(): Promise<Glance | undefined>;
  /** In base64. */
  photograph(glance: Glance): Promise<string | undefined>;
  session(): Promise<{ cookies: Cookie[]; page?: PageState } | undefined>;
  makeGesture(gesture: Gesture): Promise<void>;
  setTimeout(timeoutMs: number): void;
}

/** Calls have no time limit of their own. They fail when the socket closes, and each side bounds its waits. */
export function connect<Remote extends object, Local extends object>(
  socket: Socket,
  local: Local,
): BirpcReturn<Remote, Local> {
  const remote = createBirpc<Remote, Local>(local, {
    post: (message) => void socket.write(`${message}\n`),
    on: (listener) =>
      void createInterface({ input: socket })
        .on("line", listener)
        .on("error", () => socket.destroy()),
    serialize: JSON.stringify,
    deserialize: JSON.parse,
    timeout: -1,
  });
  socket.on("close", () => remote.$close());
  return remote;
}

export function readOrders(): Orders {
  return JSON.parse(process.env[ORDERS_VARIABLE] ?? "");
}
