import type { Control } from "../findings/finding.ts";
import type { Check } from "../project/check.ts";
import { count } from "../support/text/words.ts";
import type { CheckOutcome } from "./outcome.ts";
import { controlShadow } from "./shadow-control.ts";

/** Is a broken check itself to be trusted? `heldBefore` says that it held on an earlier state. */
export async function controlOf(check: Check, outcome: CheckOutcome, heldBefore: boolean): Promise<Control> {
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
