/** When the app says no to a journey, its own answer is the best explanation that there is. */
import { isWriteRequest } from "../model/route.ts";
import type { Call, PlayedStep } from "../record/attribution/played-step.ts";
import { clip } from "../support/text/words.ts";
import { wordsOf } from "./app-errors.ts";

const ABOUT_ADDRESS = /origin|csrf|cross-site|\bhosts?\b|redirect_uri|callback.?url/i;
const GIVE_ADDRESS =
  "If the app must know its own address, give it in the config, as in `app: { env: ({ url }) => ({ AUTH_URL: url }) }`.";

/** A 4xx, or an error inside a 200. A 5xx is a crash, after which anything may have been written. */
export function wasTurnedDown({ event: { status, error } }: Call): boolean {
  return status !== null && status < 500 && (status >= 400 || error !== undefined);
}

/** A read that gets a 401 or a 404 is routine, so a read counts only when the answer objects to the address. */
export function lastRefusal(steps: PlayedStep[]): Call | undefined {
  const calls = steps.flatMap((step) => step.calls).filter(({ event }) => !event.asset && !event.background);
  const refused = calls.filter(wasTurnedDown);
  return (
    refused.findLast(({ event }) => isWriteRequest(event)) ??
    refused.findLast((call) => call.event.status !== 404 && ABOUT_ADDRESS.test(textOf(call)))
  );
}

export function describeRefusal(call: Call): string {
  return `${call.event.route} answered ${call.event.status}: ${textOf(call) || "(no text)"}`;
}

export function adviceOnRefusal(call: Call): string {
  const mayBeAddress = call.event.status === 403 || ABOUT_ADDRESS.test(textOf(call));
  return mayBeAddress ? GIVE_ADDRESS : "Check what the step sends, and what the app needs to accept it.";
}

function textOf({ event, answer }: Call): string {
  return clip(wordsOf(event.error?.message ?? answer).join(" "), 200);
}
