/** Gathers the config lines that the reasons of a shared restore give, one line for each key. */
import type { Leftover } from "../model/result.ts";
import { append } from "../support/group.ts";

const LINE = /add `(parts|counters|actors|links): [[{] ?("[^`]*") ?[\]}]`/g;

export function claimingLines(left: readonly Leftover[]): string[] {
  const entries = new Map<string, string[]>();
  for (const { reason } of left) {
    for (const [, key = "", entry = ""] of reason.matchAll(LINE)) append(entries, key, entry);
  }
  return [...entries].map(([key, all]) => {
    const list = [...new Set(all)].sort().join(", ");
    return key === "links" ? `links: { ${list} }` : `${key}: [${list}]`;
  });
}
