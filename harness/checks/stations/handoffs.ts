import { parentsOf } from "../../model/references.ts";
import type { Handoff } from "../../model/result.ts";
import type { TableShape } from "../../model/tables.ts";
import type { PlayedStep } from "../../record/attribution/played-step.ts";
import { uniqueBy } from "../../support/group.ts";
import type { Registry } from "./registry.ts";

/** One station hands off to another when a step writes them in turn, or writes rows that build on the other's. */
export function handoffsOf(steps: PlayedStep[], registry: Registry, shapes: Map<string, TableShape>): Handoff[] {
  const written = new Set<string>();
  const handoffs = steps.flatMap((step) => {
    const inOrder = step.commits.flatMap(({ tables }) => tables);
    const inTurn = inOrder.slice(1).map((table, index): [string, string] => [inOrder[index] as string, table]);
    const builtOn = step.changes.flatMap(({ table, inserted }) =>
      (inserted > 0 ? parentsOf(table, shapes) : [])
        .filter((parent) => written.has(parent))
        .map((parent): [string, string] => [parent, table]),
    );
    for (const table of inOrder) written.add(table);

    return uniqueBy([...inTurn, ...builtOn], String).flatMap(([source, destination]) => {
      const [from, to] = [source, destination].map((table) => registry.ownersOf(table)[0]?.name);
      return from && to && from !== to ? [{ from, to, step: step.title, tried: false }] : [];
    });
  });
  return uniqueBy(handoffs, ({ from, to }) => `${from}\n${to}`);
}
