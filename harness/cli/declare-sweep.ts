import { type Command, InvalidArgumentError, Option } from "commander";
import { MAX_SHARDS, type Shard } from "../sweep/shard/split.ts";

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000 };

export function declareSweepCommands(program: Command): void {
  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option("--config <file>", "the config (default: the nearest gauntlet.config.ts)");
  const onTarget = (name: string, description: string): Command =>
    command(name, description).option("--target <name>", "a target from the config (default: the first)");
  const failOn = (): Option =>
    new Option("--fail-on <which>", "new leaves out findings that are open in AUDIT.md").choices(["any", "new"]);

  onTarget("sweep", "play a journey, check every machine behind it, and put everything back")
    .option("--journey <name>", "the journey to play (default: all of them)")
    .option("--spec <files...>", "play the tests of these Playwright spec files, or folders of them, as journeys")
    .option("--grep <text>", "only the specs' tests whose titles match")
    .addOption(
      new Option(
        "--depth <depth>",
        "surface runs no trials; auto tries every step that writes; all runs every trial and crowd",
      )
        .choices(["surface", "auto", "all"])
        .default("auto"),
    )
    .option(
      "--station <name>",
      "run trials and the crowd at this station only; may be repeated",
      (name: string, names: string[] = []) => [...names, name],
    )
    .option("--step <title>", "try this step only; may be repeated", (title: string, titles: string[] = []) => [
      ...titles,
      title,
    ])
    .option("--seed <number>", "makes the same actors and actions again (default: a new one)", parseSeed)
    .option("--budget <time>", "start no trial or crowd after this long, such as 90s (default: 10m)", parseDuration)
    .option("--jobs <n>", "run the trials on n private copies of the app (default: 1)", parseJobs)
    .option("--shard <i/n>", "take one of n shares of the sweep, for `gauntlet merge`", parseShard)
    .addOption(failOn())
    .option("--no-audit", "leave AUDIT.md and repros/ as they are")
    .option("--headed", "show the browser")
    .option("--json", "print only result.json")
    .action(async (flags) => exitWith((await import("./sweep.ts")).sweep(flags)));

  command("merge", "join the shards of a sweep into one report and one update of AUDIT.md")
    .argument("[paths...]", "the shards' files, or folders that hold them (default: reports/shards)")
    .addOption(failOn())
    .option("--no-audit", "leave AUDIT.md and repros/ as they are")
    .option("--json", "print only result.json")
    .action(async (paths, flags) => exitWith((await import("./merge.ts")).merge(paths, flags)));

  onTarget("check", "run the stations' checks on the data as it stands")
    .addOption(failOn())
    .option("--json", "print only result.json")
    .action(async (flags) => exitWith((await import("./check.ts")).check(flags)));

  command("replay", "run one finding's repro: exit 1 while it reproduces, 0 once it is fixed")
    .argument("<finding>", "its id, such as F-001, its fingerprint, or its repro's file")
    .option("--target <name>", "a target from the config (default: where it was found)")
    .option("--headed", "show the browser")
    .option("--json", "print the outcome as JSON")
    .action(async (finding, flags) => exitWith((await import("./replay.ts")).replay(finding, flags)));

  command("dismiss", "record in AUDIT.md that a finding is intended, so that it never fails a run again")
    .argument("<finding>", "its id, such as F-007")
    .requiredOption("--why <text>", "why the behaviour is intended")
    .action(async (finding, flags) => exitWith((await import("./dismiss.ts")).dismiss(finding, flags)));

  command("report", "open a run's report.html")
    .argument("[run]", "a folder in reports/ (default: the newest)")
    .option("--no-open", "only print its path")
    .action(async (run, flags) => exitWith((await import("./report.ts")).report(run, flags)));

  onTarget("mark", "declare an existing database a sandbox")
    .option("--yes", "do not ask first")
    .action(async (flags) => exitWith((await import("./mark.ts")).mark(flags)));

  onTarget("restore", "finish the clean-up of a run that was killed").action(async (flags) =>
    exitWith((await import("./restore.ts")).restore(flags)),
  );
}

/** A journey may leave a timer or a socket open, which must not keep a finished command from ending. */
export async function exitWith(work: Promise<number>): Promise<void> {
  process.exitCode = await work;
  process.stdout.write("", () => setTimeout(() => process.exit(), 200).unref());
}

function parseJobs(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, such as 2.");
}

function parseSeed(text: string): number {
  if (/^-?\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

function parseShard(text: string): Shard {
  const [index = 0, total = 0] = /^(\d+)\/(\d+)$/.exec(text.trim())?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= total && total <= MAX_SHARDS) return { index, total };
  throw new InvalidArgumentError(`Give it as 2/4, counting from 1, with at most ${MAX_SHARDS} shards.`);
}

function parseDuration(text: string): number {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?)\s*(ms|s|m|h)?$/.exec(text.trim()) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("Give a time such as 90s, 10m or 1h.");
  return Number(amount) * (MS_PER_UNIT[unit] as number);
}
