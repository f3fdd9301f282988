/** Coverage is worked out from what happened, with a denominator wherever there is one. */

import { weakestOf } from "../checks/stations/strength.ts";
import type { RequestEvent } from "../model/events.ts";
import type { Coverage, Gap, StationResult, Strength } from "../model/result.ts";
import { matchesRoute, routeOf, routePerOperation } from "../model/route.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import { operationOf } from "../record/http/operation.ts";
import { uniqueBy } from "../support/group.ts";

export interface RouteSources {
  steps: PlayedStep[];
  /** The routes that stations name. */
  declared: string[];
  walkedByCrowds: Set<string>;
  isIdentity(text: string): boolean;
}

export function routeCoverage({ steps, declared, walkedByCrowds, isIdentity }: RouteSources): Coverage["routes"] {
  const requests: RequestEvent[] = steps
    .flatMap(({ calls }) => calls.map(({ event }) => event))
    .filter(({ asset, background }) => !asset && !background);
  const sent = [...requests, ...[...walkedByCrowds].map((route) => ({ route }))];
  const walked = new Set(sent.flatMap(({ route }) => routePerOperation(route)));
  const forms = steps.flatMap(({ seen }) => seen.forms).filter((url) => url.startsWith("http"));
  const offered = forms.map((url) => {
    const operation = operationOf({ method: "POST", url, headers: {}, body: Buffer.alloc(0) });
    return routeOf("POST", url, isIdentity, operation?.names);
  });
  // A form's address may not show its operation, and then any operation on its path counts.
  const wasPosted = (form: string): boolean => [...walked].some((route) => `${route} `.startsWith(`${form} `));
  const notWalked = [
    ...declared.filter((pattern) => !sent.some((request) => matchesRoute(pattern, request))),
    ...offered.filter((form) => !wasPosted(form)),
  ];
  return { walked: [...walked].sort(), notWalked: uniqueBy(notWalked, (route) => route.replace(/:\w+/g, ":")).sort() };
}

/** Roads that a step went around, or that the proxy closed. */
export function bypassedRoads(steps: PlayedStep[]): Gap[] {
  const gaps = steps.flatMap(({ title, options, queries, events }): Gap[] => {
    const blocked = events.flatMap((event) =>
      event.kind === "browser" && event.type === "blocked"
        ? [{ what: `A request in "${title}"`, why: event.text }]
        : [],
    );
    if (options.bypasses) return [{ what: options.bypasses, why: `"${title}" bypasses it.` }, ...blocked];
    const isDirect = queries.some(({ writes }) => writes);
    return isDirect
      ? [
          { what: `The app's own way to the rows of "${title}"`, why: "The step writes to the database directly." },
          ...blocked,
        ]
      : blocked;
  });
  return uniqueBy(gaps, ({ what, why }) => `${what} ${why}`);
}

export function weakestReached(stations: StationResult[]): Strength {
  return weakestOf(stations.filter(({ depth }) => depth !== "unreached").map(({ weakest }) => weakest));
}
