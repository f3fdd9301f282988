import type { Command } from "commander";
import { exitWith } from "./declare-sweep.ts";

const CONFIG = ["--config <file>", "the config (default: the nearest gauntlet.config.ts)"] as const;
const TARGET = ["--target <name>", "a target from the config (default: the first)"] as const;

export function declareAdoptCommands(program: Command): void {
  program
    .command("init")
    .description("write a config and a first journey from what is in this folder")
    .option("--stations", "play the journeys, and write the rules that they show as stations")
    .option("--config <file>", "with --stations: the config (default: the nearest gauntlet.config.ts)")
    .action(async (flags) => exitWith((await import("./init.ts")).init(flags)));

  program
    .command("doctor")
    .description("check Node, the project, the browser, Postgres, rights and the app")
    .option(...CONFIG)
    .option(...TARGET)
    .option("--json", "print the findings as JSON")
    .action(async (flags) => exitWith((await import("./doctor.ts")).doctor(flags)));

  program
    .command("list")
    .description("show the journeys, stations and targets")
    .option(...CONFIG)
    .option("--json", "print them as JSON")
    .action(async (flags) => exitWith((await import("./list.ts")).list(flags)));

  program
    .command("watch")
    .description(
      "drive the app yourself, see the requests, SQL and rows of each click, and save the clicks as a journey",
    )
    .option(...CONFIG)
    .option(...TARGET)
    .option("--name <name>", "the journey to save (default: watched)")
    .action(async (flags) => exitWith((await import("./watch.ts")).watch(flags)));
}
