/** A wait for a journey's own code, which nothing else bounds. It says what it is waiting for, and in the end gives up. */
import { sayDuration } from "../findings/wording.ts";

const DEFAULT_LIMIT_MS = 120_000;
const SAY_EVERY_MS = 20_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Wait {
  /** `The step "Pay"` */
  what: string;
  /** Infinity, for a person who may take their time, gives a wait that is silent and never ends. */
  limitMs: number | undefined;
  /** The routes of the requests that have no answer yet. */
  unanswered(): string[];
  say(line: string): void;
  giveUp(reason: Error): void;
}

/** Gives the function that ends the wait. */
export function startWait({ what, limitMs = DEFAULT_LIMIT_MS, unanswered, say, giveUp }: Wait): () => void {
  if (!Number.isFinite(limitMs)) return () => {};
  const state = (waitedMs: number): string => {
    const routes = [...new Set(unanswered())].join(", ");
    const awaited = routes ? `Not answered yet: ${routes}.` : "No request is under way, so it waits in its own code.";
    return `${what} has not ended after ${sayDuration(waitedMs)}. ${awaited}`;
  };

  let reminders = 0;
  const reminder = setInterval(() => say(state(++reminders * SAY_EVERY_MS)), SAY_EVERY_MS);
  const limit = setTimeout(
    () => {
      clearInterval(reminder);
      giveUp(new Error(`${state(limitMs)} If it needs longer, raise \`settle.stepTimeoutMs\`.`));
    },
    Math.min(limitMs, LONGEST_TIMER_MS),
  );
  return () => {
    clearInterval(reminder);
    clearTimeout(limit);
  };
}
