/** Writes a project's first files, where it has none, and says what was guessed. */

import { join } from "node:path";
import { configIn } from "../../project/find-config.ts";
import { SourceTree } from "../../project/source-tree.ts";
import { findRedis, INSTALL_REDIS } from "../../stores/redis/find-server.ts";
import { shellWord } from "../../support/text/escape.ts";
import { createFile } from "../create-file.ts";
import { codeOf, configSource, FIRST_JOURNEY, journeySource } from "./first-files.ts";
import { type Survey, survey } from "./survey.ts";

const CONFIG_FILE = "gauntlet.config.ts";

/** Gives the lines to show. */
export async function initProject(root: string): Promise<string[]> {
  const tree = new SourceTree(root);
  const found = survey(tree);
  const wroteConfig = configIn(root) === undefined && (await createFile(root, CONFIG_FILE, configSource(found)));
  const journeyFile = join("journeys", `${FIRST_JOURNEY}.ts`);
  const hasJourney = tree.find(/^journeys\/[^._].*\.[cm]?[jt]s$/) !== undefined;
  const wroteJourney = !hasJourney && !found.specs && (await createFile(root, journeyFile, journeySource(found)));
  const signsUp = found.signUp ? ` and signs up at ${found.signUp.value} (from ${found.signUp.from})` : "";

  const { specs } = found;
  // A config that was there already may not name them.
  const sweep = specs && !wroteConfig ? `sweep --spec ${specs.value.map(shellWord).join(" ")}` : "sweep";

  return [
    ...(specs
      ? [`Found ${specs.from} in ${specs.value.join(", ")}. Each test is played as a journey, unchanged.`]
      : []),
    ...(wroteConfig
      ? [`Wrote ${CONFIG_FILE}, with these guesses:`, ...guessLines(found)]
      : ["Kept the config that is there."]),
    ...(wroteJourney ? [`Wrote ${journeyFile}, which opens the home page${signsUp}.`] : []),
    ...(hasJourney ? ["Kept the journeys that are there."] : []),
    ...(wroteConfig ? warningsAbout(found).flatMap((warning) => ["", `! ${warning}`]) : []),
    "",
    "Next:",
    "  npx gauntlet doctor            check that all of it starts",
    `  npx gauntlet ${sweep.padEnd(15)}   ${specs ? "look for bugs behind your specs" : "play the journey"}`,
    "  npx gauntlet watch             save a longer journey from your own clicks",
    "  npx gauntlet init --stations   draft checks from the last run",
  ];
}

function guessLines({ command, url, ready, state, workers, env, setup, redis, locale, timezoneId }: Survey): string[] {
  const guesses = Object.entries({ command, url, ready, state, workers, env, setup, redis, locale, timezoneId });
  const lines = guesses.flatMap(([key, guess]) =>
    guess ? [`  ${key.padEnd(11)}${codeOf(guess.value)}, from ${guess.from}`] : [],
  );
  return lines.length > 0 ? lines : ["  none"];
}

function warningsAbout({ command, setup, redis, followsSandbox }: Survey): string[] {
  return [
    !command && `No way to start the app was found. Set \`app.command\` in ${CONFIG_FILE}.`,
    !setup && "No schema or migration was found. Unless the app makes its own tables, set `database.setup`.",
    redis !== undefined &&
      !findRedis() &&
      `No Redis is installed. Unless Docker and testcontainers are, ${INSTALL_REDIS}.`,
    !followsSandbox &&
      `Nothing shows that the app and its migrations read DATABASE_URL, so they might use your own database.\n  The commands are commented out in ${CONFIG_FILE}. Switch them on once they read it, or the variables that they export.`,
  ].filter((warning) => warning !== false);
}
