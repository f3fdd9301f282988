/**
 * What every prompt carries, whatever its writer left out. This works on the stream of passages, so a reader who
 * follows a reply live gets the same text as one who waits for the end.
 */
import type { Brief } from "../brief/brief.ts";
import { closingParagraphs } from "../wording/contracts.ts";
import { standingNotes } from "../wording/notes.ts";
import { type Passage, passagesOf, type Section } from "./sections.ts";

function endOf(section: Section | null, brief: Brief): Passage[] {
  if (section === "prompt") return passagesOf(section, closingParagraphs(brief));
  if (section === "notes") return passagesOf(section, standingNotes(brief));
  return [];
}

export async function* withGuarantees(
  passages: AsyncIterable<Passage> | Iterable<Passage>,
  brief: Brief,
): AsyncGenerator<Passage> {
  const { projectBar } = brief;
  if (projectBar) yield* [...passagesOf("bar", [projectBar.bar]), ...passagesOf("why", [projectBar.why])];

  const seen = new Set<Section | null>();
  let open: Section | null = null;
  for await (const passage of passages) {
    if (projectBar && (passage.section === "bar" || passage.section === "why")) continue;
    if (passage.section !== open) yield* endOf(open, brief);
    open = passage.section;
    seen.add(open);
    yield passage;
  }
  yield* endOf(open, brief);
  if (seen.has("prompt") && !seen.has("notes")) yield* endOf("notes", brief);
}
