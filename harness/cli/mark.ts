/** `gauntlet mark`: shows a database and asks whether it is a sandbox. If it is not, it offers a throwaway copy. */
import { createInterface } from "node:readline";
import { appOriginOf, appsOf, readMarking, writeMark } from "../app/guard/mark.ts";
import { openDatabase } from "../app/open-database.ts";
import { loadProject } from "../project/load-project.ts";
import { chooseTarget, isCopy, sourceOf, type Target } from "../project/target.ts";
import { describeDatabase } from "../stores/postgres/server/database-url.ts";
import type { Database } from "../stores/postgres/server/open-database.ts";
import { readOverview } from "../stores/postgres/server/overview.ts";
import { saveDump } from "../stores/postgres/server/save-dump.ts";
import { EXIT } from "../support/errors.ts";
import { oneLine, terminalText } from "../support/text/escape.ts";
import { count } from "../support/text/words.ts";

const EXCLUSIVE = `This target has \`exclusive: true\`, which says that nobody else uses this app during a sweep.
All that the app writes then counts as the run's, and is undone. Any other writer stops the trials, and keeps its rows.
If other people use this app, remove \`exclusive: true\`.
`;

export async function mark(options: { config?: string; target?: string; yes?: boolean }): Promise<number> {
  const chosen = chooseTarget(await loadProject(options.config), options.target);
  const target = isCopy(chosen) ? sourceOf(chosen) : chosen;
  if (target.isolation === "throwaway") {
    say(`The target "${target.name}" gets a new database for each run, so it needs no mark. --target chooses another.`);
    return EXIT.clean;
  }
  const database = await openDatabase(target);
  try {
    const marking = await readMarking(database);
    say(await describe(database, target));
    if (target.isolation === "exclusive") say(EXCLUSIVE);
    if (marking.state === "marked" && appsOf(target).every((app) => marking.apps.includes(app))) {
      say("It is already marked as a sandbox for this app.");
      return EXIT.clean;
    }
    if (!options.yes && !(await askOrOfferCopy(database, target))) return EXIT.refused;
    await writeMark(database, target);
    say(
      `Marked as a sandbox. \`gauntlet sweep --target ${target.name}\` may now ${isCopy(target) ? "copy" : "write to"} it.`,
    );
    return EXIT.clean;
  } finally {
    await database.close();
  }
}

async function describe({ pool, url }: Database, target: Target): Promise<string> {
  const { role, size, tables, largest, connections } = await readOverview(pool);
  const sizes = largest.map(({ name, rows }) => (rows < 0 ? name : `${name} (about ${count(rows, "row")})`));
  const effect =
    target.isolation === "exclusive"
      ? "writes to it, then undoes all that the app wrote meanwhile"
      : "writes to it, then takes back its own rows";
  const facts = {
    Database: `${describeDatabase(url)}, as ${role}`,
    Holds: `${count(tables, "table")}, ${size}`,
    Largest: sizes.join(", ") || "none",
    "In use by": count(connections, "other connection"),
    App: `on ${appOriginOf(target)}`,
    "A sweep": isCopy(target) ? "only reads it, to make a private copy" : effect,
  };
  const lines = Object.entries(facts).map(([label, fact]) => `  ${label.padEnd(10)} ${oneLine(fact)}`);
  return `Target "${target.name}"\n${lines.join("\n")}\n`;
}

/** True when the user wants the mark. No answer is a no. */
async function askOrOfferCopy(database: Database, target: Target): Promise<boolean> {
  const input = createInterface({ input: process.stdin, terminal: false });
  const answers = input[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<boolean | "unanswered"> => {
    process.stdout.write(`${question} [y/N] `);
    const { done, value } = await answers.next();
    if (done || !process.stdin.isTTY) process.stdout.write("\n");
    return done ? "unanswered" : /^y(es)?$/i.test(value.trim());
  };
  try {
    const isSandbox = await ask("Is this a sandbox, and not production? Mark it?");
    if (isSandbox === true) return true;
    say(isSandbox === false ? "Not marked." : "Not marked, because nobody answered. In a script, pass --yes.");
    if (isSandbox === false && (await ask("Dump it to a file instead, to sweep a throwaway copy?")) === true) {
      say(describeCopy(await saveDump(database.url, target), target));
    }
    return false;
  } finally {
    input.close();
  }
}

function describeCopy(file: string, { app }: Target): string {
  return `
Saved ${file}. It holds real data, so keep it out of version control. Add this to the config's targets:

    copy: {
      app: { command: ${JSON.stringify(app.command ?? "npm start")} },
      database: { dump: ${JSON.stringify(file)} },
    },

Then sweep with --target copy.`;
}

function say(text: string): void {
  console.log(terminalText(text));
}
