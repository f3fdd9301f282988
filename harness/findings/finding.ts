import { createHash } from "node:crypto";
import type { Finding } from "../model/result.ts";

type Essentials = Pick<Finding, "kind" | "claim" | "reality">;

const SEVERITY_OF: Record<Finding["kind"], Finding["severity"]> = {
  mismatch: "silent-wrong",
  invariant: "corrupting",
  race: "corrupting",
  duplicate: "corrupting",
  "torn-write": "corrupting",
  "wrong-person": "corrupting",
  "wrong-time": "corrupting",
  unsaved: "silent-wrong",
  wiped: "corrupting",
  mangled: "corrupting",
  "shifted-day": "silent-wrong",
  "stale-form": "corrupting",
  "bad-value": "corrupting",
  "trusted-price": "corrupting",
  "hidden-error": "silent-wrong",
  crash: "crashing",
  corpus: "degrading",
  rig: "degrading",
};

/**
 * A finding starts out unconfirmed and unnumbered. `identity` is what makes it the same defect in another run, so it
 * holds no seed, count or row.
 */
export function draftFinding(identity: string[], details: Essentials & Partial<Finding>): Finding {
  return {
    id: "",
    fingerprint: fingerprintOf(identity),
    class: "unconfirmed",
    severity: SEVERITY_OF[details.kind],
    status: "new",
    station: null,
    step: null,
    check: null,
    blast: "Not known.",
    control: "",
    recurrence: { tries: 0, seen: 0 },
    samples: [],
    ...details,
  };
}

export function fingerprintOf(identity: string[]): string {
  return createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 10);
}

/** A fault of the test's own making. `control` says how that is known, and what to do. */
export function rigFinding(details: Pick<Finding, "claim" | "reality" | "control"> & Partial<Finding>): Finding {
  const identity = ["rig", details.station ?? "", details.step ?? "", details.check ?? "", details.claim];
  return draftFinding(identity, { kind: "rig", class: "rig", blast: "The app is not to blame.", ...details });
}

/** What a control says about a finding that came back. */
export type Control =
  | { verdict: "cleared" | "unsettled" | "rig"; explanation: string }
  /** The rig is cleared, and the app may mean it. */
  | { verdict: "may-be-intended"; explanation: string; question: string };

/** A finding is confirmed when it comes back and a control clears the rig. */
export function triage(finding: Finding, control: Control, recurrence: Finding["recurrence"]): Finding {
  if (control.verdict === "rig") return { ...finding, recurrence, class: "rig", control: control.explanation };
  if (recurrence.seen === 0) {
    const tried =
      recurrence.tries === 0 ? "It could not be tried again here." : "It did not come back when it was tried again.";
    const explanation =
      control.verdict === "cleared" ? "Seeing it a second time would settle it." : control.explanation;
    return { ...finding, recurrence, class: "unconfirmed", control: `${tried} ${explanation}` };
  }
  if (control.verdict === "may-be-intended")
    return { ...finding, recurrence, class: "suspected", control: control.explanation, question: control.question };
  return {
    ...finding,
    recurrence,
    class: control.verdict === "cleared" ? "confirmed" : "unconfirmed",
    control: control.explanation,
  };
}
