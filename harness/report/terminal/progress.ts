/** Live progress. It goes to stderr, so that stdout holds only the summary or the JSON. */
import type { Writable } from "node:stream";
import cliTruncate from "cli-truncate";
import yoctoSpinner from "yocto-spinner";
import { sayDuration } from "../../findings/wording.ts";
import type { Progress } from "../../model/progress.ts";
import { oneLine } from "../../support/text/escape.ts";

type Output = Writable & { isTTY?: boolean; columns?: number };

/** Where nothing spins, as in CI, a line says this often what the run is doing. */
const MAX_SILENCE_MS = 10_000;

/** After `stop`, the next message starts it again. */
export function startProgress(output: Output = process.stderr): Progress {
  const isLive = output.isTTY && process.env.TERM !== "dumb" && !process.env.CI;
  return isLive ? spinningProgress(output) : loggedProgress(output);
}

function spinningProgress(output: Output): Progress {
  // The sweep handles Ctrl-C itself: the spinner's own handler would exit before the restore.
  const spinner = yoctoSpinner({ stream: output, handleSignals: false });
  return {
    say(message) {
      spinner.text = cliTruncate(oneLine(message), (output.columns || 80) - 3);
      spinner.start();
    },
    done(line) {
      const wasSpinning = spinner.isSpinning;
      spinner.stop();
      output.write(`${oneLine(line)}\n`);
      if (wasSpinning) spinner.start();
    },
    stop() {
      spinner.stop();
    },
  };
}

function loggedProgress(output: Output): Progress {
  const startedAt = Date.now();
  let doing = "Starting";
  let timer: NodeJS.Timeout | undefined;
  const waitAgain = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => write(`[${sayDuration(Date.now() - startedAt)}] ${doing}`), MAX_SILENCE_MS).unref();
  };
  const write = (line: string): void => {
    output.write(`${oneLine(line)}\n`);
    if (timer) waitAgain();
  };
  waitAgain();
  return {
    say(message) {
      doing = message;
      if (!timer) waitAgain();
    },
    done: write,
    stop() {
      clearTimeout(timer);
      timer = undefined;
    },
  };
}
