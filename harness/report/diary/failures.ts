/** What went wrong behind a step while the actor played it. What trials and crowds did later, the actor never met. */

import type { HistoryEvent, SqlError } from "../../model/events.ts";
import type { Finding, StepResult } from "../../model/result.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";

const MET_IN_THE_JOURNEY: readonly Finding["kind"][] = ["hidden-error", "crash", "mismatch", "invariant"];
/** Unique and exclusion conflicts, serialization failures, deadlocks and busy locks: apps expect and handle these. */
const ORDINARY_SQLSTATES = ["23505", "23P01", "40001", "40P01", "55P03"];
const MAX_LENGTH = 200;

export function failuresAt(step: StepResult, findings: readonly Finding[]): string[] {
  const met = findings.filter(
    (finding) =>
      finding.step === step.title &&
      finding.class !== "rig" &&
      MET_IN_THE_JOURNEY.includes(finding.kind) &&
      !finding.actions?.length,
  );
  const described = met.length > 0 ? met.map(describeFinding) : step.events.flatMap(describeEvent);
  return [...new Set(described)].map((text) => clip(oneLine(text).replace(/\.$/, ""), MAX_LENGTH));
}

function describeFinding(finding: Finding): string {
  return `${finding.id}${finding.class === "confirmed" ? "" : `, ${finding.class}`}: ${finding.reality}`;
}

function describeEvent(event: HistoryEvent): string[] {
  if (event.background) return [];
  switch (event.kind) {
    case "sql":
    case "log":
      return event.error && !isOrdinary(event.error) ? [`the database said: ${event.error.message}`] : [];
    case "request":
      return (event.status ?? 0) >= 500 && !event.asset ? [`${event.route} answered ${event.status}`] : [];
    case "outbound":
      return (event.status ?? 500) >= 500 ? [`a call to ${event.provider} failed`] : [];
    case "exit":
      return [`${event.process} exited (${event.status})`];
    default:
      return [];
  }
}

function isOrdinary({ code }: SqlError): boolean {
  return code !== null && ORDINARY_SQLSTATES.includes(code);
}
