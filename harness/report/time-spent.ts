/** Says where a run's time went, largest share first. */
import { sayDuration } from "../findings/wording.ts";
import type { Result } from "../model/result.ts";
import { ACTIVITIES, type Activity } from "../model/time-spent.ts";
import { count } from "../support/text/words.ts";

const NAMES: Record<Activity, string> = {
  startUp: "start-up",
  restarts: "restarts",
  rewinds: "rewinds",
  app: "the app",
  waits: "waits",
  browser: "the browser",
  gauntlet: "checks and Gauntlet's own work",
};
const IN_BRIEF = 3;
/** A run restarts the app once or twice anyway, to confirm a finding or to replay a repro. */
const USUAL_RESTARTS = 2;
const AVOID_RESTARTS = "An `app.reset` command that empties the app's memory would avoid";

export function sayTimeSpent({ time }: Result): { text: string; brief?: string } {
  if (!time) return { text: "" };
  const { whole, restarts, restartsForMemory } = time;
  const nameOf = (activity: Activity): string =>
    activity === "restarts" ? count(restarts, "restart") : NAMES[activity];
  const shares = ACTIVITIES.filter((activity) => whole[activity] > 0)
    .toSorted((left, right) => whole[right] - whole[left])
    .map((activity) => `${nameOf(activity)} ${sayDuration(whole[activity])}`);
  const advice = restartsForMemory > USUAL_RESTARTS ? `. ${AVOID_RESTARTS} ${restartsForMemory} of the restarts.` : "";
  return { text: shares.join(", ") + advice, brief: `mostly ${shares.slice(0, IN_BRIEF).join(", ")}${advice}` };
}
