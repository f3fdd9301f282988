/** The program behind a fix's `sweep` test. Its arguments are the bar as JSON, and then the sweep's command. */
import { EXIT, messageOf } from "../../support/errors.ts";
import { oneLine } from "../../support/text/escape.ts";
import { sweepResult } from "./survey.ts";
import { shortfallsOf } from "./sweep-bar.ts";

const [bar = "", ...sweep] = process.argv.slice(2);
try {
  const shortfalls = shortfallsOf(await sweepResult(sweep, process.cwd()), JSON.parse(bar));
  console.log(shortfalls.map(({ text }) => oneLine(text)).join("\n") || "The finding is gone, and nothing is new.");
  process.exitCode = shortfalls.length > 0 ? EXIT.finding : EXIT.clean;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = EXIT.inconclusive;
}
