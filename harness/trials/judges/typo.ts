/**
 * Anybody mistypes, so a server error for that is one that users meet. Some apps refuse everything with a 500, though,
 * or say in one what was wrong. It is a crash where the app has a proper way to refuse the field, and logs an error
 * that it does not tell the user.
 */
import { isServerError } from "../../model/route.ts";
import { wasRefused } from "../../record/http/exchange.ts";
import { essenceOf } from "../../record/requests/cells.ts";
import { quoteData } from "../../secrets/quoted-rows.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import type { Attempt } from "../replayer.ts";
import type { Evidence, Judgement } from "../trial.ts";
import { judgeRefusal } from "./edited.ts";

/** How languages print an exception: its type, and then its message. */
const EXCEPTION = /(?:Error|Exception|DoesNotExist|panic)\b[:( ]+(.{8,})/;
const MAX_LOG_CHARS = 200;

/** Its one clean run has the field empty. */
export function judgeTypo(evidence: Evidence): Judgement {
  const { attempt, serials } = evidence;
  const refusal = judgeRefusal(evidence) ?? { verdict: "held", reason: "value-harmless" };
  const [answer] = attempt.answers;
  const [empty] = (serials[0] as Attempt).answers;
  if (!answer || !isServerError(answer.event) || !empty || !wasRefused(empty) || isServerError(empty.event))
    return refusal;
  const logged = attempt.events.flatMap((event) =>
    event.kind === "log" && event.process !== "postgres" && EXCEPTION.test(event.text) ? event.text : [],
  );
  const isTold = (line: string): boolean =>
    essenceOf(answer.answer).includes(essenceOf(EXCEPTION.exec(line)?.[1] ?? ""));
  const [line] = logged;
  if (line === undefined || logged.some(isTold)) return refusal;
  const reality =
    "A value that no row has gets a server error, although an empty one is properly refused. " +
    `The app logged ${quoteData(JSON.stringify(clip(oneLine(line), MAX_LOG_CHARS)))}.`;
  return {
    verdict: "broken",
    reason: "typo-gave-error",
    symptom: { reality, samples: [], tables: [], leadsWithHarm: true },
  };
}
