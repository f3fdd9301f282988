/** The HTML comments by which Gauntlet knows its own part of the ledger. They do not show when it is rendered. */
import { z } from "zod";
import { UsageError } from "../../support/errors.ts";
import { LEDGER_FILE } from "./ledger-file.ts";
import type { Outline } from "./outline.ts";

export const LEDGER_FORMAT = 2;
export const FORMAT_MARKER = `<!-- gauntlet ledger format ${LEDGER_FORMAT} -->`;

export const FORMAT_PATTERN = /^\s*<!-- gauntlet ledger format (\d+) -->/;
const FINDING_PATTERN = /^\s*<!-- gauntlet finding /;

const findingMarker = z.object({
  fingerprint: z.string(),
  /** The fingerprints that the entry had before, which its repro may still hold. */
  formerly: z.array(z.string()).optional(),
  target: z.string(),
  journey: z.string().nullable(),
  repro: z.string().optional(),
  /** It is suspected, and has a question. Without this, "suspected" in its heading is format 1's word for unconfirmed. */
  asks: z.boolean().optional(),
  /** A checksum of the headline that Gauntlet put after the tags. One that no longer matches is a person's. */
  titled: z.string().optional(),
  /** A checksum of each field as Gauntlet wrote it. A field that no longer matches was edited, and is left alone. */
  wrote: z.string().default(""),
});
export type FindingMarker = z.infer<typeof findingMarker>;

/** The lines that state the ledger's format. One from a newer Gauntlet is refused. */
export function formatsOf({ lines, code }: Outline): { line: number; format: number }[] {
  const formats = lines.flatMap((text, line) => {
    const stated = code.has(line) ? undefined : FORMAT_PATTERN.exec(text)?.[1];
    return stated === undefined ? [] : [{ line, format: Number(stated) }];
  });
  const newer = formats.find(({ format }) => format > LEDGER_FORMAT);
  if (newer === undefined) return formats;
  throw new UsageError({
    seen: `${LEDGER_FILE} is in format ${newer.format}, and this Gauntlet knows format ${LEDGER_FORMAT}.`,
    fix: "Upgrade gauntlet-harness.",
  });
}

export function isFindingMarker(line: string): boolean {
  return FINDING_PATTERN.test(line);
}

export function writeMarker(marker: FindingMarker): string {
  // Without angle brackets, no name can end the comment.
  const json = JSON.stringify(marker).replaceAll("<", "\\u003c").replaceAll(">", "\\u003e");
  return `<!-- gauntlet finding ${json} -->`;
}

export function readMarker(line: string, lineIndex: number): FindingMarker {
  try {
    return findingMarker.parse(JSON.parse(line.slice(line.indexOf("{"), line.indexOf("-->"))));
  } catch (cause) {
    throw new UsageError(
      {
        seen: `${LEDGER_FILE}:${lineIndex + 1} has a damaged "gauntlet finding" comment.`,
        why: "It holds the fingerprint by which that finding is known across runs.",
        fix: "Restore the line from version control, or delete it to make the finding yours.",
      },
      { cause },
    );
  }
}
