import type { Control } from "../findings/finding.ts";
import { count } from "../support/text/words.ts";
import type { CheckOutcome } from "./outcome.ts";
import { controlShadow } from "./shadow-control.ts";
import type { StationCheck } from "./stations/station-check.ts";

/** Is a broken check itself to be trusted? `heldBefore` says that it held on an earlier state. */
export async function controlOf(
  check: StationCheck["check"],
  outcome: CheckOutcome,
  heldBefore: boolean,
): Promise<Control> {
  if (check.kind === "learned") {
    const { question } = outcome;
    return question
      ? {
          verdict: "may-be-intended",
          explanation: "The rule was learned from the app's rows, and may have exceptions.",
          question,
        }
      : {
          verdict: "cleared",
          explanation: "The app keeps this rule elsewhere, and no innocent reading fits these rows.",
        };
  }
  if (check.kind === "shadow" || check.kind === "breakdown") {
    const { status, explanation } = await controlShadow(check, outcome);
    return { verdict: status === "faulty" ? "rig" : status, explanation };
  }
  if (check.kind === "corpus")
    return { verdict: "cleared", explanation: "The answers were scored against the file's labels." };
  if (heldBefore) return { verdict: "cleared", explanation: "The same invariant held on an earlier state." };
  const rightRows = outcome.rows - outcome.wrong;
  if (rightRows > 0)
    return { verdict: "cleared", explanation: `The same invariant holds on ${count(rightRows, "other row")}.` };
  return {
    verdict: "unsettled",
    explanation:
      "The invariant has held on no row, so it may be wrong itself. A seeded row that is known to be right would settle it.",
  };
}
