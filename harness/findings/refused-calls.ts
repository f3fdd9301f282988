/** On a copy, Gauntlet refuses the app's calls to other machines. What then fails is no fault of the app's. */
import { type HistoryEvent, REFUSED_CALL } from "../model/events.ts";
import { isServerError } from "../model/route.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";

const NOTICE = new RegExp(`^${REFUSED_CALL} (.+)`);

export function refusedHostsIn(events: HistoryEvent[]): string[] {
  return [...new Set(events.flatMap((event) => (event.kind === "log" && NOTICE.exec(event.text)?.[1]) || []))];
}

export function refusedCallDoubts(steps: PlayedStep[]): string[] {
  return steps.flatMap(({ title, events, calls, failure }) => {
    const hosts = refusedHostsIn(events);
    const wentWrong =
      failure || calls.some(({ event }) => isServerError(event)) || events.some(({ kind }) => kind === "exit");
    if (hosts.length === 0 || !wentWrong) return [];
    return [
      `"${title}" went wrong after the app's call to ${hosts.join(", ")} was refused, as it is on a copy. Declare that service in \`providers\`, or list its host in \`allow.hosts\`.`,
    ];
  });
}
