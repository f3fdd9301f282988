/** Whole sweeps of unmodified Gitea and Vendure, with no station, beside release 0.1.0 on the same journey. */

import { chmod, cp, mkdir, symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { headlineOf } from "../../../harness/findings/harm.ts";
import type { Result } from "../../../harness/model/result.ts";
import { sayTimeSpent } from "../../../harness/report/time-spent.ts";
import { INSTALLERS } from "../../../scripts/real-apps.mjs";
import { duration, type Figure, megabytes, times } from "../figure.ts";
import { type Lab, REPO } from "../lab.ts";
import { confirm, type Finished, runNode } from "../measure.ts";

const RELEASE = "1badad0";
/** Both get this, since 0.1.0 does not finish Vendure in any time that a benchmark can spend. */
const BUDGET_SECONDS = 300;
const JOURNEYS = { gitea: "maintainer", vendure: "checkout" };
const EXITS_OF_A_WHOLE_RUN = [0, 1, 2];

type App = keyof typeof JOURNEYS;
type Swept = Finished & { result: Result };

export async function* gitea(lab: Lab): AsyncGenerator<Figure> {
  yield* figuresOf("Gitea", await sweepWithBoth(lab, "gitea"));
}

export async function* vendure(lab: Lab): AsyncGenerator<Figure> {
  const swept = await sweepWithBoth(lab, "vendure");
  yield* figuresOf("Vendure", swept);
  const ms = swept.now.result.time?.foundAfterMs?.[doubleChargeIn(swept.now.result) ?? ""];
  yield {
    work: "Vendure: from the journey's end to the double charge",
    gauntlet: ms === undefined ? "not found" : duration(ms),
    beside: `0.1.0: ${doubleChargeIn(swept.release.result) ? "found" : "not found"} in ${duration(swept.release.ms)}`,
    target: { text: "under a minute", met: ms !== undefined && ms < 60_000 },
  };
}

function doubleChargeIn({ findings }: Result): string | undefined {
  return findings.find((one) => one.class === "confirmed" && one.step === "Pay" && one.station === "payment")
    ?.fingerprint;
}

function* figuresOf(name: string, { now, release }: { now: Swept; release: Swept }): Generator<Figure> {
  const perMinute = ({ result, ms }: Swept): number => judgedTrials(result) / (ms / 60_000);
  const say = (swept: Swept): string =>
    `${perMinute(swept).toFixed(1)} (${judgedTrials(swept.result)} in ${duration(swept.ms)})`;
  const ratio = perMinute(now) / perMinute(release);
  yield {
    work: `${name}: judged trials a minute, whole sweep`,
    gauntlet: say(now),
    beside: `0.1.0: ${say(release)}`,
    ratio: times(ratio),
    target: { text: "10× or more", met: ratio >= 10 },
  };
  for (const finding of now.result.findings) console.error(`${name}, ${finding.class}: ${headlineOf(finding)}`);
  for (const doubt of now.result.doubts) console.error(`${name}, doubt: ${doubt}`);
  const deep = now.result.time?.deep;
  confirm(deep !== undefined, "the sweep runs trials");
  const share = deep.app / Object.values(deep).reduce((sum, ms) => sum + ms);
  yield {
    work: `${name}: the app's share of the trials' time`,
    gauntlet: `${Math.round(share * 100)}%`,
    beside: `whole sweep: ${sayTimeSpent(now.result).text}`,
    target: { text: "half or more", met: share >= 0.5 },
  };
  yield {
    work: `${name}: peak memory`,
    gauntlet: megabytes(now.peakMb),
    target: { text: "under 400 MB", met: now.peakMb < 400 },
  };
}

/** A trial is listed at every station that its request writes to. One with no verdict does not count. */
function judgedTrials({ stations }: Result): number {
  const judged = stations.flatMap(({ trials }) => trials).filter(({ verdict }) => verdict !== "unverified");
  return new Set(judged.map(({ step, what }) => `${step}\n${what}`)).size;
}

async function sweepWithBoth(lab: Lab, app: App): Promise<{ now: Swept; release: Swept }> {
  return { now: await sweep(lab, app, REPO), release: await sweep(lab, app, await buildRelease(lab)) };
}

async function sweep(lab: Lab, app: App, gauntlet: string): Promise<Swept> {
  const cwd = await lab.folder();
  await cp(join(REPO, "fixtures", app), cwd, {
    recursive: true,
    filter: (path) => !/\/(stations|reports|repros|AUDIT\.md)$/.test(path),
  });
  await mkdir(join(cwd, "node_modules"));
  await symlink(gauntlet, join(cwd, "node_modules/gauntlet-harness"));
  const flags = ["--journey", JOURNEYS[app], "--seed", "1", "--budget", `${lab.size(BUDGET_SECONDS)}s`, "--json"];
  const home = await lab.folder();
  // Gitea refuses to run as root, so another user has to reach its files.
  await chmod(home, 0o755);
  const finished = await runNode([join(gauntlet, "dist/cli/main.js"), "sweep", ...flags], {
    cwd,
    env: INSTALLERS[app](home),
    exitCode: EXITS_OF_A_WHOLE_RUN,
  });
  confirm(finished.stdout !== "", `the sweep gives a result:\n${finished.stderr}`);
  const result: Result = JSON.parse(finished.stdout);
  confirm(
    result.steps.every(({ error }) => !error),
    "the journey is played to its end",
  );
  return { ...finished, result };
}

/** BENCH_RELEASE names a folder where it is built already. */
async function buildRelease(lab: Lab): Promise<string> {
  if (process.env.BENCH_RELEASE) return resolve(process.env.BENCH_RELEASE);
  const folder = await lab.folder();
  await execa("git", ["archive", RELEASE], { cwd: REPO }).pipe("tar", ["-x", "-C", folder]);
  await execa("npm", ["ci", "--include=dev"], { cwd: folder });
  return folder;
}
