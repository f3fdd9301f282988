/** Says where a run's time went, largest share first. */
import { sayDuration } from "../findings/wording.ts";
import type { Result } from "../model/result.ts";
import { ACTIVITIES, type Activity } from "../model/time-spent.ts";
import { count } from "../support/text/words.ts";

const SPENT: Record<Exclude<Activity, "restarts">, string> = {
  startUp: "starting up",
  rewinds: "on rewinds",
  app: "in the app",
  waits: "waiting for late writes",
  browser: "in the browser",
  gauntlet: "checking rows",
};
const IN_BRIEF = 3;
/** A run restarts the app once or twice anyway, to confirm a finding or to replay a repro. */
const USUAL_RESTARTS = 2;
const AVOID_RESTARTS = "An `app.reset` command that empties the app's memory would avoid";

/** Shorter waits are not worth a change to the config. */
const LONG_WAITS_MS = 30_000;

export function sayTimeSpent({ time, steps }: Result): { text: string; brief?: string } {
  if (!time) return { text: "" };
  const { whole, restarts, restartsForMemory } = time;
  const say = (activity: Activity): string =>
    `${sayDuration(whole[activity])} ${activity === "restarts" ? `on ${count(restarts, "restart")}` : SPENT[activity]}`;
  const spent = ACTIVITIES.filter((activity) => whole[activity] > 0).toSorted(
    (left, right) => whole[right] - whole[left],
  );
  const restMs = spent.slice(IN_BRIEF).reduce((sum, activity) => sum + whole[activity], 0);
  const chief = [...spent.slice(0, IN_BRIEF).map(say), ...(restMs > 0 ? [`${sayDuration(restMs)} on the rest`] : [])];
  const tips = [
    restartsForMemory > USUAL_RESTARTS && `${AVOID_RESTARTS} ${restartsForMemory} of the restarts.`,
    spent[0] === "waits" && whole.waits > LONG_WAITS_MS && howToWaitLess(steps),
  ].filter(Boolean);
  const advice = tips.length > 0 ? `. ${tips.join(" ")}` : "";
  return { text: spent.map(say).join(", ") + advice, brief: chief.join(", ") + advice };
}

/** Nothing when a write's step is uncertain, since its job may then be far slower than it looks. */
function howToWaitLess(steps: Result["steps"]): string | undefined {
  const late = steps.flatMap(({ title, lateWrites }) => lateWrites.map((write) => ({ ...write, title })));
  if (late.some(({ certain }) => !certain)) return undefined;
  const [latest] = late.toSorted((left, right) => right.lagMs - left.lagMs);
  const seen = latest
    ? `The latest write came ${sayDuration(latest.lagMs)} after "${latest.title}"`
    : "No write came late";
  return `${seen}. To wait less, lower \`settle.lateWriteMs\`, but keep it above your slowest job.`;
}
