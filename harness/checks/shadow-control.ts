/**
 * When a shadow and the app disagree, either may be wrong. The shadow is cleared when the spec's examples walk the
 * same way through `derive` as a disputed row does. Agreeing on other rows proves nothing about this one.
 */

import type { Example, Shadow } from "../project/check.ts";
import type { Row } from "../project/journey.ts";
import { quoteData } from "../secrets/quoted-rows.ts";
import { messageOf } from "../support/errors.ts";
import { count } from "../support/text/words.ts";
import { failedExample, failedExampleTypedAs } from "./examples.ts";
import type { CheckOutcome, ShadowControl } from "./outcome.ts";
import { describeData, describeValue } from "./read/source.ts";
import { isMeasured, type Trace, traceEach, untakenBranch } from "./shadow/branches.ts";
import { derivedRows } from "./shadow/derive.ts";

export { watchBranches } from "./shadow/branches.ts";

export async function controlShadow(shadow: Shadow, outcome: CheckOutcome): Promise<ShadowControl> {
  const failure = failedExample(shadow);
  if (failure) return { status: "faulty", explanation: failure };

  // Any one disputed row proves the bug. The suspects only do so together, since it is not known which is to blame.
  const cases = [...outcome.disputed.map((row) => [row]), outcome.suspects ?? []].filter((rows) => rows.length > 0);
  const firstRow = cases[0]?.[0];
  if (!firstRow) {
    return unsettled(
      "No `from` row could be tied to the wrong rows, so no example can speak for them, and `from` itself may " +
        "leave them out. Let `from` return a row for each, with the key's columns, and add an example for it.",
    );
  }

  const typeFailure = failedExampleTypedAs(shadow, firstRow);
  if (typeFailure) return { status: "faulty", explanation: typeFailure };

  const differing = outcome.columns?.differing ?? [];
  const examples = (shadow.examples ?? []).filter((example) => speaksOf(example, differing));
  if (!examples.some((example) => differing.length === 0 || derivedRows(example.expect).length > 0)) {
    const lack = shadow.examples?.length ? `No example states ${differing.join(" or ")}` : "The shadow has no examples";
    return unsettled(`${lack}. ${askForExample(shadow, firstRow)}`);
  }
  try {
    return compareBranches(shadow, examples, cases);
  } catch (error) {
    return unsettled(
      `\`derive\` is not pure: it threw on a row that it had accepted before: ${quoteData(messageOf(error))}`,
    );
  }
}

/** An example that leaves the disputed columns out vouches for nothing in them. */
function speaksOf(example: Example, differing: string[]): boolean {
  return differing.length === 0 || derivedRows(example.expect).every((row) => differing.some((name) => name in row));
}

function compareBranches(shadow: Shadow, examples: Example[], cases: Row[][]): ShadowControl {
  const deriving = (rows: Row[]) => (): void => {
    for (const row of rows) shadow.derive(row);
  };
  const known = traceEach(examples.map((example) => deriving([example.from])));
  if (!known.every(isMeasured)) {
    return unsettled("The branches of `derive` could not be measured. Define it in one of the project's own files.");
  }

  let firstGap = "";
  for (const rows of cases) {
    const [trace] = traceEach([deriving(rows)]) as [Trace];
    const place = isMeasured(trace) ? untakenBranch(trace, known) : "code that could not be measured";
    if (place === null) {
      const passes = `The shadow passes ${count(examples.length, "example")} from the spec`;
      return { status: "cleared", explanation: `${passes}, and a disputed row takes no branch beyond them.` };
    }
    const subject = rows.length === 1 ? rows[0] : undefined;
    firstGap ||= `The disputed rows take a branch of ${place} that no example takes. ${askForExample(shadow, subject)}`;
  }
  return unsettled(firstGap);
}

/** The key is given apart from the row, which redaction leaves out where it may be somebody's. */
function askForExample(shadow: Shadow, from: Row | undefined): string {
  if (!from) return "An example from the spec for that branch would settle it.";
  const key = [shadow.key].flat().filter((name) => name in from);
  const named = key.length > 0 ? ` (${key.map((name) => `${name} ${describeValue(from[name])}`).join(", ")})` : "";
  return `An example from the spec for a row like ${describeData(from)}${named} would settle it.`;
}

function unsettled(explanation: string): ShadowControl {
  return { status: "unsettled", explanation };
}
