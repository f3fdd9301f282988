import { type Command, Option } from "commander";

const MANIFEST = ["--manifest <file>", "the pack's manifest (default: .gauntlet/manifest.yaml)"] as const;
const FRESH = ["--fresh", "give up the stored run and start a new one"] as const;

function withHost(command: Command): Command {
  const hosts = ["auto", "claude", "codex", "copilot", "command"];
  return command
    .addOption(new Option("--host <host>", "the coding agent to drive").choices(hosts).default("auto"))
    .option("--host-command <path>", "the program to run with --host command");
}

function declarePackCommands(pack: Command): void {
  const load = (): Promise<typeof import("./pack.ts")> => import("./pack.ts");
  const step = (usage: string, description: string): Command =>
    pack
      .command(usage)
      .description(description)
      .option(...MANIFEST);

  step("validate [manifest]", "check a pack, and print its fingerprint").action(async (manifest, options) =>
    (await load()).validate({ manifest, ...options }),
  );
  step("init [manifest]", "start or resume a run, and run its tests once before any change")
    .option(...FRESH)
    .action(async (manifest, options) => (await load()).init({ manifest, ...options }));
  step("status", "show where each slice stands")
    .option("--json", "print it as JSON")
    .action(async (options) => (await load()).status(options));
  step("next", "list the steps that are due")
    .option("--json", "print them as JSON")
    .action(async (options) => (await load()).next(options));
  step("assign <slice>", "print a role's token, folder and prompt as JSON")
    .addOption(
      new Option("--role <role>", "the role that is due")
        .choices(["builder", "critic", "verifier"])
        .makeOptionMandatory(),
    )
    .action(async (slice, options) => (await load()).assignRole(slice, options));
  withHost(
    step("execute <slice>", "have the runtime run the tests, judges, final tests or integration that is due"),
  ).action(async (slice, options) => (await load()).execute(slice, options));
  step("transition <slice>", "give an assigned role's verdict")
    .addOption(new Option("--token <token>", "from `pack assign`").env("GAUNTLET_TOKEN").makeOptionMandatory())
    .addOption(
      new Option("--verdict <verdict>", "what the role concludes")
        .choices(["complete", "pass", "repair", "blocked"])
        .makeOptionMandatory(),
    )
    .option("--evidence <ids...>", "the evidence that the verdict rests on")
    .option("--summary <text>", "the reason, or the largest gap", "")
    .action(async (slice, options) => (await load()).transition(slice, options));
  step("retry [slice]", "let a blocked slice, or all of them, go on with new bounds").action(async (slice, options) =>
    (await load()).retrySlices(slice, options),
  );
  step("authorize-release [slice]", "release verified work; needs GAUNTLET_RELEASE_SECRET").action(
    async (slice, options) => (await load()).authorize(slice, options),
  );
}

export function declareLoopCommands(program: Command): void {
  withHost(program.command("fix <finding>"))
    .description("have a coding agent fix a finding, judged by its replay and a sweep")
    .option("--config <file>", "the project's config (default: gauntlet.config.ts)")
    .option("--scope <paths...>", "what the builder may change (default: everything but the judge)")
    .option(...FRESH)
    .action(async (finding, options) => (await import("./fix.ts")).fix(finding, options));

  withHost(program.command("run"))
    .description("drive coding agents through a pack, to PASSED, PARTIAL or BLOCKED")
    .option(...MANIFEST)
    .option(...FRESH)
    .action(async (options) => (await import("./run.ts")).run(options));

  withHost(program.command("compile <request...>"))
    .description("have a coding agent write a pack for a request")
    .option("--force", "replace the pack that is there")
    .action(async (words, options) => (await import("./compile.ts")).compile(words.join(" "), options));

  declarePackCommands(program.command("pack").description("take a run's steps by hand, under the same rules"));
}
