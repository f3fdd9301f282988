/** What a request and its job did in a clean run, in the form that the scheduler reads. */

import type { SqlEvent } from "../../model/events.ts";
import { wasInFlight } from "../../record/attribution/causes.ts";
import { shapeOf } from "../../record/sql/hold-point.ts";
import type { Attempt, Replayer } from "../replayer.ts";
import type { Solo } from "./scheduler.ts";

/** `nth` counts the attempt's requests from 0. */
export function requestSolo(attempt: Attempt, replayer: Replayer, nth = 0): Solo {
  const { at = 0, durationMs = 0 } = attempt.answers[nth]?.event ?? {};
  const statements = statementsIn(attempt, replayer).filter(
    (one) => one.process === "app" && wasInFlight({ at, durationMs }, one.at, 0),
  );
  return { statements, written: attempt.effect.map(({ table }) => table), at, durationMs };
}

/** A worker's statements, and the app's own after its answer. */
export function jobSolo(attempt: Attempt, replayer: Replayer): Solo {
  const request = requestSolo(attempt, replayer);
  const statements = statementsIn(attempt, replayer).filter((one) => !request.statements.includes(one));
  const durationMs = (statements.at(-1)?.at ?? request.at) - request.at;
  return { statements, written: replayer.pace.workload.late.flat(), at: request.at, durationMs };
}

/** Without the polls that the journey saw, unless they found something this time. */
function statementsIn({ events }: Attempt, { options }: Replayer): SqlEvent[] {
  const polls = new Set(
    options.journeyRun.steps.flatMap((step) =>
      step.events.flatMap((one) => (one.kind === "sql" && one.background ? one.text : [])),
    ),
  );
  const pollShapes = new Set([...polls].map(shapeOf));
  const statements = events.filter((event) => event.kind === "sql").toSorted((left, right) => left.at - right.at);
  const working = new Set(
    statements.filter(({ text, rows }) => rows || !pollShapes.has(shapeOf(text))).map(({ transaction }) => transaction),
  );
  return statements.filter(({ transaction }) => working.has(transaction));
}
