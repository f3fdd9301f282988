/** A shared server's log holds everybody's errors, and only their timing says whose they are. */
import type { HistoryEvent } from "../model/events.ts";
import { isWriteRequest } from "../model/route.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import { appErrorsIn } from "./app-errors.ts";

/** How long after a request its error may reach a followed log, and after a write, that of the job which it queued. */
const LOG_LAG_MS = 250;
const JOB_LAG_MS = 750;

/** The fingerprints of the logged errors that came with one of the run's requests, and of those that came with none. */
export function loggedErrors(steps: PlayedStep[]): { withRequests: Set<string>; alone: Set<string> } {
  const requests = steps
    .flatMap(({ calls }) => calls.map(({ event }) => event))
    .filter(({ asset, background }) => !asset && !background);
  const followsRequest = ({ at }: HistoryEvent): boolean =>
    requests.some(
      (request) =>
        at >= request.at && at <= request.at + request.durationMs + (isWriteRequest(request) ? JOB_LAG_MS : LOG_LAG_MS),
    );
  const logged = steps.flatMap(({ events }) => events).filter((event) => event.kind === "log" && event.error);
  const fingerprintsOf = (events: HistoryEvent[]): Set<string> =>
    new Set(appErrorsIn({ events, calls: [], told: "" }).map(({ fingerprint }) => fingerprint));
  return {
    withRequests: fingerprintsOf(logged.filter(followsRequest)),
    alone: fingerprintsOf(logged.filter((event) => !followsRequest(event))),
  };
}
