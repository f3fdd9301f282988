/** The page's few words of its own, explained where the reader meets them. */
import type { VNode } from "preact";
import type { Strength } from "../../model/result.ts";
import { StrengthMeter } from "./parts.tsx";

const MEANINGS: Record<Exclude<Strength, "none">, string> = {
  shadow: "A second, independent calculation of the app's numbers, compared with them row by row.",
  breakdown: "A stored total, added up again from its own parts.",
  invariant: "A rule that every row must keep, such as “stock is never negative”.",
  learned: "A rule that Gauntlet saw the app's data keep. It is automatic.",
  property: "What must hold in any app, such as “a repeat adds nothing”. It is automatic, and trials test it.",
};

export function Glossary(): VNode {
  return (
    <div class="card padded" id="glossary">
      <h4>Kinds of check, the strongest first</h4>
      <dl class="facts">
        {Object.entries(MEANINGS).map(([strength, meaning]) => (
          <div key={strength}>
            <dt>
              <StrengthMeter strength={strength as Strength} />
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">
        A journey is the script of one user's clicks. A station is one part of the app, with its tables. A trial sends
        one of the journey's requests again under stress: twice at once, say, or with a write that fails. A planted
        fault is a wrong value that Gauntlet puts in on purpose, to see whether a check notices.
      </p>
    </div>
  );
}
