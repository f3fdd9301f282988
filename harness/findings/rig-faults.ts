/** Ways in which the test itself makes sound data look wrong. */

import type { NameHints } from "../model/name-hints.ts";
import type { Sample } from "../model/result.ts";
import { isWriteRequest } from "../model/route.ts";
import type { TableChange } from "../model/tables.ts";
import type { PlayedStep } from "../record/attribution/played-step.ts";
import { groupBy } from "../support/group.ts";

/** Two actors that were given one name, when the wrong rows go by that name. */
export function actorCollision(
  changes: TableChange[],
  samples: Sample[],
  isIdentity: (text: string) => boolean,
  hints: NameHints,
): string | undefined {
  const disputed = new Set(
    samples.flatMap(({ key, expected, actual }) => Object.values({ ...expected, ...actual, ...key })),
  );
  for (const { table, rows } of changes) {
    const inserted = rows.flatMap(({ before, after }) => (after && !before ? [after] : []));
    const people = inserted.filter((row) => Object.values(row).some((value) => isIdentity(value ?? "")));
    for (const column of Object.keys(people[0] ?? {})) {
      for (const [name, alike] of groupBy(people, (row) => row[column])) {
        // The same actor twice is the app's doing: every actor has an identity of their own.
        if (!name || alike.length < 2 || isIdentity(name) || !disputed.has(name)) continue;
        if (!hints.suggests("identity", column)) continue;
        return `${alike.length} actors share the ${column} "${name}" in ${table}, and the wrong rows go by it. Give each actor its own, such as actor.name.`;
      }
    }
  }
  return undefined;
}

/** A world step that settles a round which an earlier one had settled already. */
export function replayedRound(steps: PlayedStep[], title: string | null, hints: NameHints): string | undefined {
  const index = steps.findIndex((step) => step.title === title);
  const step = steps[index];
  const deeds = step?.options.by === "world" && !step.options.once ? deedsOf(step) : "";
  const numbered = [...deeds.matchAll(/(\p{L}+)(?=\D{0,6}\d)/gu)].map(([word]) => word);
  if (!numbered.some((word) => hints.suggests("period", word))) return undefined;
  const earlier = steps.slice(0, index).find((candidate) => deedsOf(candidate) === deeds);
  return (
    earlier &&
    `The step repeats "${earlier.title}" exactly, on a round that was settled. If the app must bear that, mark the first step \`once\`.`
  );
}

function deedsOf({ calls, queries }: PlayedStep): string {
  const requests = calls
    .filter(({ event }) => isWriteRequest(event))
    .map(({ event }) => `${new URL(event.url).pathname}${new URL(event.url).search} ${event.body ?? ""}`);
  return [...requests, ...queries.filter(({ writes }) => writes).map(({ text }) => text)].join("\n");
}
