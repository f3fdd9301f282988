/** `npm run bench:detection`. Prints a line for each run as it ends, then the tables. See docs/internals/benchmarks.md. */
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../../harness/support/errors.ts";
import { APPS, type App, plantedFlaws, reportedFlaws } from "./apps.ts";
import { type Case, MODES, type Mode, plainFlaw, reportedFlaw, rigFault, soundApp, sweptFlaw } from "./cases.ts";
import { runPlainTest } from "./plain/run-plain.ts";
import { RIG_FAULTS } from "./rig-faults.ts";
import { type Outcome, tablesOf } from "./table.ts";

interface Options {
  mode: Mode[];
  app: string[];
  only?: string[];
  runs: number;
  seed: number;
  jobs: number;
  minutes?: number;
  keep?: boolean;
}

const FLAWS = plantedFlaws();
const REPORTED = reportedFlaws();
const NAMES = [...FLAWS, ...REPORTED, ...RIG_FAULTS].map(({ name }) => name);
const APP_NAMES = APPS.map(({ name }) => name);

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}

const options = new Command("npm run bench:detection --")
  .addOption(new Option("--mode <modes...>", "what to measure").choices(MODES).default(MODES.slice(0, 5)))
  .addOption(new Option("--app <apps...>", "only these apps").choices(APP_NAMES).default(APP_NAMES))
  .addOption(new Option("--only <names...>", "only these bugs or rig faults").choices(NAMES))
  .option("--runs <n>", "seeds for each race and each sound app", positive, 20)
  .option("--seed <n>", "the first seed", positive, 1)
  .option("--jobs <n>", "runs at a time", positive, 1)
  .option("--minutes <n>", "start no run after this long", positive)
  .option("--keep", "keep the scratch copies, with their reports")
  .parse()
  .opts<Options>();

const controls = new Map<App, Promise<string | undefined>>();
async function passOnSoundApp(app: App, folder: string): Promise<void> {
  if (!controls.has(app)) controls.set(app, runPlainTest(app, "", folder));
  const failure = await controls.get(app);
  if (failure) throw new Error(`The plain test fails on the sound app: ${failure}`);
}

function casesOf(mode: Mode): Case[] {
  const seeds = Array.from({ length: options.runs }, (_, index) => options.seed + index);
  const races = FLAWS.filter(({ kinds }) => kinds[0] === "race");
  if (mode === "plain") return FLAWS.map((flaw) => plainFlaw(flaw, passOnSoundApp));
  if (mode === "rig") return RIG_FAULTS.map((fault) => rigFault(fault, options.seed));
  if (mode === "races") return seeds.flatMap((seed) => races.map((flaw) => sweptFlaw(mode, flaw, seed)));
  if (mode === "reported") return REPORTED.map((flaw) => reportedFlaw(flaw, options.seed));
  if (mode === "sound") {
    return seeds.flatMap((seed) => APPS.flatMap((app) => app.journeys.map((journey) => soundApp(app, journey, seed))));
  }
  return FLAWS.map((flaw) => sweptFlaw(mode, flaw, options.seed));
}

const cases = options.mode
  .flatMap(casesOf)
  .filter(({ app, name }) => options.app.includes(app.name) && (options.only?.includes(name) ?? true));
const outcomes = new Map<Case, Outcome>();
const scratch = mkdtempSync(join(tmpdir(), "gauntlet-bench-"));
const deadline = performance.now() + (options.minutes ?? Number.POSITIVE_INFINITY) * 60_000;
let isStopped = false;
// The terminal interrupts the sweeps too. They put everything back, and what they were cut short in does not count.
process.once("SIGINT", () => {
  isStopped = true;
});

async function work(queue: Iterable<Case>): Promise<void> {
  for (const one of queue) {
    if (isStopped || performance.now() > deadline) return;
    const label = `${one.mode} ${one.name} ${one.seed}`;
    const folder = join(scratch, label.replaceAll(" ", "-"));
    const began = performance.now();
    mkdirSync(folder);
    const verdict = await one.run(folder).catch((error: unknown) => ({ isRight: false, detail: messageOf(error) }));
    if (isStopped) return;
    if (!options.keep) rmSync(folder, { recursive: true });
    outcomes.set(one, { ...one, ...verdict });
    const seconds = Math.round((performance.now() - began) / 1000);
    console.error(`${verdict.isRight ? "✓" : "✗"} ${label} (${seconds} s): ${verdict.detail}`);
  }
}

const queue = cases.values();
await Promise.all(Array.from({ length: options.jobs }, () => work(queue)));
if (options.keep) console.error(`The scratch copies are in ${scratch}`);
else rmSync(scratch, { recursive: true });

const made = cases.flatMap((one) => outcomes.get(one) ?? []);
console.log(`\n${tablesOf(made)}\n`);
console.log(
  `${made.length} of ${cases.length} runs, on ${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`,
);
// Finding a bug with no station, or with a plain test, is measured and not required.
const fellShort = made.some(({ mode, isRight }) => !isRight && mode !== "bare" && mode !== "plain");
process.exitCode = fellShort || made.length === 0 ? 1 : 0;
