#!/usr/bin/env node
/** The command line. Commands are declared up front and imported only when they run, so `--help` stays quick. */
import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { EXIT, GauntletError } from "../support/errors.ts";
import { terminalText } from "../support/text/escape.ts";
import { declareAdoptCommands } from "./declare-adopt.ts";
import { declareLoopCommands } from "./declare-loop.ts";
import { declarePromptCommands } from "./declare-prompt.ts";
import { declareSweepCommands } from "./declare-sweep.ts";

function exitCodeOf(error: unknown): number {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.clean : EXIT.usage;
  if (error instanceof GauntletError) {
    console.error(`gauntlet: ${terminalText(error.message)}`);
    return error.exitCode;
  }
  const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
  console.error(`gauntlet crashed, so nothing can be concluded.\n${terminalText(detail)}`);
  return EXIT.inconclusive;
}

// On a large machine, V8 lets the heap grow to four times what is in use before it collects.
setFlagsFromString("--heap-growing-percent=30");

const manifest: { version: string; description: string } = JSON.parse(
  readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
);
const program = new Command("gauntlet").description(manifest.description).version(manifest.version).exitOverride();
declareAdoptCommands(program);
declareSweepCommands(program);
declareLoopCommands(program);
declarePromptCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = exitCodeOf(error);
}
