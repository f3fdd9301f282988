/** Wrong values that did no harm and were not handled well either. However many there are, each sort is one smell. */
import type { Smell } from "../model/result.ts";
import type { TrialReason } from "../model/trial-codes.ts";
import { clip, count } from "../support/text/words.ts";
import type { Report } from "./trial.ts";

const MAX_DETAIL_CHARS = 400;
const SORTS: [TrialReason, Smell["kind"], string][] = [
  ["value-gave-error", "server-error", "got a server error in place of a refusal, and nothing was stored"],
  ["value-unchecked", "unchecked-value", "that the form does not allow got stored"],
];

export function valueSmells(reports: Report[]): Smell[] {
  return SORTS.flatMap(([reason, kind, what]) => {
    const cases = reports.filter((report) => report.reason === reason).map((report) => report.what);
    const detail = clip(`${count(cases.length, "wrong value")} ${what}. ${cases.join("; ")}`, MAX_DETAIL_CHARS);
    return cases.length > 0 ? [{ kind, detail }] : [];
  });
}
