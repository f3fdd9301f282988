/** Holds a journey's write requests against what the journal saw of them. */

import { wasAcceptedSignUp } from "../app/guard/sign-up.ts";
import { adviceOnRefusal, describeRefusal, wasTurnedDown } from "../findings/refused-request.ts";
import { isWriteRequest } from "../model/route.ts";
import type { Call } from "../record/attribution/played-step.ts";
import { count } from "../support/text/words.ts";
import type { JourneyRun, RecordedStep } from "./journey-run.ts";

function writesOf({ calls }: RecordedStep): Call[] {
  return calls.filter(({ event }) => isWriteRequest(event) && !event.asset);
}

/** Throws a Refusal if the app seems to write to another database. */
export async function confirmDatabase({ rig, actor }: JourneyRun, step: RecordedStep): Promise<void> {
  const writes = writesOf(step);
  if (writes.length === 0) return;
  const signedUp = step.sends.some(({ exchange: { request, event, location } }) => {
    const { url, headers, body } = request;
    const sent = { url, referer: headers.referer, body: body.toString(), status: event.status, location };
    return wasAcceptedSignUp(sent, actor.email);
  });
  await rig.sandbox.confirmDatabase({ signedUp, turnedDown: writes.every(wasTurnedDown) });
}

/** Checks that hold on rows which the app never wrote say nothing of the journey. */
export function unseenWriteDoubts({ steps }: JourneyRun): string[] {
  const sent = steps.flatMap(writesOf).length;
  if (sent === 0 || steps.some(({ commits }) => commits.some(({ direct }) => !direct))) return [];
  const refusal = steps.flatMap(writesOf).findLast(wasTurnedDown);
  if (refusal) return [`The app stored nothing. ${describeRefusal(refusal)}. ${adviceOnRefusal(refusal)}`];
  return [
    `The app took ${count(sent, "write request")}, and none showed in the database. Check that it accepted them, that it uses this database and, on a shared one, that \`database.actors\` is right.`,
  ];
}
