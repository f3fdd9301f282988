/** Gauntlet beside Playwright Test, on the same app. */
import { join } from "node:path";
import { DISABLE_FEATURES } from "../../../harness/journey/browser/chromium-features.ts";
import { beginAgain, playAndAttribute } from "../../../harness/journey/play-run.ts";
import type { Rig } from "../../../harness/journey/rig/rig.ts";
import { withRig } from "../../../harness/journey/rig/with-rig.ts";
import { named } from "../../../harness/project/load-project.ts";
import { freePort } from "../../../harness/support/process/ports.ts";
import { inSetting, openProject } from "../../../harness/sweep/setting.ts";
import { Replayer, inTurn as sendInTurn } from "../../../harness/trials/replayer.ts";
import { writeRequestsOf } from "../../../harness/trials/requests/write-request.ts";
import { testBrowserPath } from "../../../tests/support/browser.ts";
import { type Figure, slowDown, speedUp } from "../figure.ts";
import { EMPTY_DATABASE_MB, gauntlet, type Lab, REPO } from "../lab.ts";
import { confirm, type Finished, inTurn, type NodeOptions, repeat, runNode, timeMs } from "../measure.ts";

const STEPS = 12;
const ROUNDS = 3;

export async function* journey(lab: Lab): AsyncGenerator<Figure> {
  const cwd = await lab.project("notebook");
  const url = await lab.markedDatabase(cwd);
  const peers = await lab.notebookDatabase(EMPTY_DATABASE_MB);
  const sweep = async (settle: NodeOptions["env"]): Promise<number> => {
    const env = { BENCH_DATABASE_URL: url, BENCH_STEPS: STEPS, ...settle };
    const args = ["sweep", "--journey", "notes", "--target", "existing", "--depth", "surface"];
    const { ms, result } = await gauntlet(args, { cwd, env });
    confirm(result.steps.filter(({ changes }) => changes.length > 0).length === STEPS, "every step writes");
    return ms;
  };
  const throughApi = async (): Promise<number> => {
    const options = JSON.stringify({ journey: "notes", target: "existing", depth: "surface" });
    const env = { BENCH_DATABASE_URL: url, BENCH_STEPS: STEPS };
    const { ms, stdout } = await runNode([join(REPO, "bench/speed/through-api.mjs"), options], { cwd, env });
    confirm(JSON.parse(stdout).steps.length === STEPS, "every step is played");
    return ms;
  };
  const ms = await inTurn(ROUNDS, {
    throughApi,
    waiting: () => sweep({}),
    notWaiting: () => sweep({ BENCH_LATE_WRITE_MS: 0 }),
    peer: async () => (await playwrightTest(cwd, "journey", { DATABASE_URL: peers.url, BENCH_STEPS: STEPS })).ms,
  });
  const beside = { peer: 'Playwright Test with `trace: "on"`', peerMs: ms.peer };
  yield slowDown({ work: `A ${STEPS}-step journey, surface only`, gauntletMs: ms.waiting, ...beside }, 1);
  yield slowDown({ work: "The same through the API", gauntletMs: ms.throughApi, ...beside }, 1);
  yield slowDown({ work: "The same with `settle.lateWriteMs: 0`", gauntletMs: ms.notWaiting, ...beside }, 1);
}

export async function* trials(lab: Lab): AsyncGenerator<Figure> {
  const count = lab.size(200);
  const cwd = await lab.project("notebook");
  const template = await lab.notebookDatabase(EMPTY_DATABASE_MB);
  const env = {
    DATABASE_URL: lab.urlOf("copy"),
    BENCH_ADMIN_URL: lab.postgres.url,
    BENCH_RESET: JSON.stringify(await lab.fastestReset(template.name, "copy")),
    BENCH_TRIALS: count,
  };
  const peer = async (): Promise<number> =>
    Number(/trials took ([\d.]+)/.exec((await playwrightTest(cwd, "trials", env)).stdout)?.[1]);

  const ms = await onReplayer(lab, cwd, (replayer) => {
    const trial = async (): Promise<void> => {
      const { effect } = await replayer.attempt(sendInTurn(replayer.request.exchange.request));
      confirm(effect[0]?.table === "notes" && effect[0].inserted === 1, "each trial writes one note");
    };
    return inTurn(ROUNDS, { gauntlet: () => timeMs(() => repeat(count, trial)), peer });
  });
  const work = `${count} trials from the middle of a journey`;
  yield speedUp({ work, gauntletMs: ms.gauntlet, peer: "Playwright Test with a template reset", peerMs: ms.peer }, 10);
}

/** Plays the journey as a sweep does, and lends out the replayer of its middle step. */
async function onReplayer<T>(lab: Lab, root: string, use: (replayer: Replayer) => Promise<T>): Promise<T> {
  process.env.BENCH_STEPS = "3";
  lab.teardown.add(() => delete process.env.BENCH_STEPS);
  const project = await openProject({ config: root });
  const play = async (rig: Rig): Promise<T> => {
    const journeyRun = await beginAgain(rig, {
      journey: named(project.journeys, "journey", "notes"),
      seed: 1,
      actorGroup: "",
    });
    await playAndAttribute(journeyRun, {});
    await journeyRun.leave();
    const [, request] = await writeRequestsOf(journeyRun);
    confirm(request !== undefined, "the middle step can be sent again");
    return use(new Replayer({ journeyRun, request, restarts: false }));
  };
  const ending = await inSetting(project, {}, (setting) => withRig(setting, play));
  if (!ending.finished) throw ending.error;
  return ending.value;
}

async function playwrightTest(root: string, spec: string, env: NodeOptions["env"]): Promise<Finished> {
  // The peer gets the same browser, tuned in the same way.
  const launchOptions = JSON.stringify({ executablePath: testBrowserPath(), args: [DISABLE_FEATURES] });
  return runNode([join(REPO, "node_modules/@playwright/test/cli.js"), "test", `${spec}.spec.ts`], {
    cwd: join(root, "peer"),
    env: { ...env, PORT: await freePort(), BENCH_LAUNCH_OPTIONS: launchOptions },
  });
}
