import { stripVTControlCharacters } from "node:util";
import { placeIn } from "../../project/places.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import { KnownFailure, SELECTOR_TROUBLE } from "../failure.ts";
import type { SpecError } from "./protocol.ts";

/** A timeout comes as two errors, of which the second says what was waited for. */
const SHOWN_ERRORS = 2;

export function specFailure(errors: SpecError[], root: string): KnownFailure {
  const shown = errors.slice(0, SHOWN_ERRORS);
  const text = oneLine(
    stripVTControlCharacters(
      shown.map(({ message = "" }) => message.replace(/^(\w*Error: |\w+\.apply: )+/, "")).join(" "),
    ),
  );
  const isExpectation = /\bexpect(\.\w+)?\(/.test(text) && !SELECTOR_TROUBLE.test(text);
  // Without "at", the lines are taken as they stand. Playwright has mapped them to the source already.
  const place = placeIn(root, shown.map(({ stack = "" }) => stack.replace(/^\s*at /gm, "")).join("\n"));
  return new KnownFailure({
    kind: isExpectation ? "expectation" : "rig",
    message: `The spec failed: ${clip(text, 400) || "it threw."}${place ? ` (${place})` : ""}`,
  });
}
