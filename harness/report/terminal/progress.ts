/** Live progress. It goes to stderr, so that stdout holds only the summary or the JSON. */
import type { Writable } from "node:stream";
import cliTruncate from "cli-truncate";
import yoctoSpinner from "yocto-spinner";
import type { Progress } from "../../model/progress.ts";
import { oneLine } from "../../support/text/escape.ts";

type Output = Writable & { isTTY?: boolean; columns?: number };

export function startProgress(output: Output = process.stderr): Progress {
  const isLive = output.isTTY && process.env.TERM !== "dumb" && !process.env.CI;
  // The sweep handles Ctrl-C itself: the spinner's own handler would exit before the restore.
  let spinner = isLive ? yoctoSpinner({ stream: output, handleSignals: false }) : undefined;
  return {
    say(message) {
      if (!spinner) return;
      spinner.text = cliTruncate(oneLine(message), (output.columns || 80) - 3);
      spinner.start();
    },
    done(line) {
      const wasSpinning = spinner?.isSpinning;
      spinner?.stop();
      output.write(`${oneLine(line)}\n`);
      if (wasSpinning) spinner?.start();
    },
    stop() {
      spinner?.stop();
      spinner = undefined;
    },
  };
}
