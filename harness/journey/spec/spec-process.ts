/** One playing of a spec, seen from Gauntlet: a row of pauses, at each of which the spec waits until it is let go on. */
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { SPEC_PROCESS } from "../../model/events.ts";
import type { SpecTest } from "../../project/spec-test.ts";
import { Alias } from "../../record/http/alias.ts";
import { describeLog } from "../../support/process/run-to-end.ts";
import type { Teardown } from "../../support/process/teardown.ts";
import { makeTempFolder } from "../../support/process/temp-folder.ts";
import { findHiddenBy } from "../browser/glance.ts";
import type { JourneyRun } from "../journey-run.ts";
import { connect, type GauntletSide, type SpecError, type SpecSide, type Stop } from "./protocol.ts";
import { patternForPath, patternForTests, type RunningPlaywright, startPlaywright } from "./start-playwright.ts";

/** `sql` is the spec about to write to the database itself, and `exit` is its end. */
export interface Pause extends Omit<Stop, "kind"> {
  kind: Stop["kind"] | "sql" | "exit";
  /** The process that waits. */
  peer?: SpecSide;
  resume(): void;
}

export class Pauses {
  readonly #waiting: Pause[] = [];
  #wake = (): void => {};

  /** Resolves when the pause is over. */
  add(pause: Omit<Pause, "resume">): Promise<void> {
    return new Promise((resume) => {
      this.#waiting.push({ ...pause, resume });
      this.#wake();
    });
  }

  async next(): Promise<Pause> {
    if (this.#waiting.length === 0) await new Promise<void>((wake) => (this.#wake = wake));
    return this.#waiting.shift() as Pause;
  }
}

/** Whatever it starts goes on `teardown`. */
export async function startSpec(journeyRun: JourneyRun, test: SpecTest, teardown: Teardown): Promise<Pauses> {
  const { rig, browserSession, runOptions } = journeyRun;
  const { appUrl } = rig.sandbox;
  const env = await rig.sandbox.environmentOfSpec();
  const folder = await makeTempFolder("spec");
  teardown.add(() => folder.remove());

  const pauses = new Pauses();
  const sockets: Socket[] = [];
  const server = createServer((socket) => {
    sockets.push(socket);
    const peer: SpecSide = connect<SpecSide, GauntletSide>(socket, {
      stop: (stop) => pauses.add({ ...stop, peer }),
      hear: (report) => browserSession.hear(report),
      findHidden: findHiddenBy(rig.secrets),
    }) as SpecSide;
  });
  const socket = join(folder.path, "link");
  await once(server.listen(socket), "listening");
  teardown.add(() => {
    server.close();
    for (const open of sockets) open.destroy();
  });

  rig.traffic.alias ??= new Alias(appUrl, test.server.url, rig.traffic.options.origins);
  const file = join(rig.target.root, test.file);
  const playwright = startPlaywright({
    runner: test.runner,
    folder: folder.path,
    args: [patternForPath(file), `--project=${test.project}`, `--grep=${patternForTests(file, test.titlePaths)}`],
    env,
    play: {
      socket,
      proxyUrl: browserSession.proxy.url,
      origin: new URL((test.keepsUrl && test.server.url) || appUrl).origin,
      ...rig.clients.launching,
      actionTimeoutMs: journeyRun.timeoutMs,
      context: { storageState: runOptions.storageState, timezoneId: runOptions.timezoneId },
    },
  });
  teardown.add(() => playwright.process.stop());
  void playwright.process.exited.then(({ stopped }) => {
    if (!stopped) void pauses.add({ kind: "exit", title: "Run the test", errors: errorsOf(playwright) });
  });
  return pauses;
}

function errorsOf({ process, outcome }: RunningPlaywright): SpecError[] | undefined {
  const ended = outcome();
  if (!ended) return [{ message: `${SPEC_PROCESS} ended with no result. ${describeLog(process)}` }];
  const errors = [...ended.tests.flatMap((test) => test.errors), ...ended.errors];
  if (errors.length > 0) return errors;
  const isSupport = (project: string): boolean => ended.projects.some((one) => one.name === project && one.isSupport);
  const last = ended.tests.findLast(({ project }) => !isSupport(project));
  return last?.status === "passed" ? undefined : [{ message: "It skipped itself." }];
}
