/**
 * What a journey's steps wrote when a finding was recorded. A bug also goes away when its feature does, so a repro
 * passes only while the steps still do their work. A fix may move a write to another step, drop one of two alike, or
 * turn away a request that was sent before.
 */
import type { RequestEvent } from "../../model/events.ts";
import type { StepResult } from "../../model/result.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { TableChange } from "../../model/tables.ts";

/** By the step's title: `insert orders`, `update products`, `delete carts`. */
export type Writes = Record<string, string[]>;

type Step = Pick<StepResult, "title" | "changes" | "events">;

export interface LostWrite {
  step: string;
  write: string;
}

const tableOf = (write: string): string => write.slice(write.indexOf(" ") + 1);

export function tablesIn(writes: Writes): string[] {
  return Object.values(writes).flat().map(tableOf);
}

function writesIn(changes: TableChange[]): string[] {
  return changes.flatMap(({ table, inserted, updated, deleted }) =>
    Object.entries({ insert: inserted, update: updated, delete: deleted }).flatMap(([verb, rows]) =>
      rows > 0 ? `${verb} ${table}` : [],
    ),
  );
}

/** A cache or a session is written on some runs only. So scratch tables count only where they are all that a write request did. */
export function writesOf(steps: readonly Step[], scratch: readonly string[] = []): Writes {
  const entries = steps.map((step): [string, string[]] => {
    const lasting = step.changes.filter(({ table }) => !scratch.includes(table));
    return [step.title, writesIn(lasting.length === 0 && requestsOf(step).length > 0 ? step.changes : lasting)];
  });
  return Object.fromEntries(entries.filter(([, writes]) => writes.length > 0));
}

function requestsOf({ events }: Step): string[] {
  const requests = events.filter((event): event is RequestEvent => event.kind === "request" && !event.background);
  return requests.filter(isWriteRequest).map(({ method, url, body }) => `${method} ${url} ${body}`);
}

function onlyRepeats(step: Step, steps: readonly Step[]): boolean {
  const earlier = steps.slice(0, steps.indexOf(step)).flatMap(requestsOf);
  const requests = requestsOf(step);
  return requests.length > 0 && requests.every((request) => earlier.includes(request));
}

/** `matters` says which tables count. A step that the journey no longer has is the journey's own change. */
export function lostWrite(
  recorded: Writes,
  steps: readonly Step[],
  matters: (table: string) => boolean = () => true,
): LostWrite | undefined {
  const inJourney = new Set(steps.flatMap(({ changes }) => writesIn(changes)));
  for (const [title, all] of Object.entries(recorded)) {
    const step = steps.find((candidate) => candidate.title === title);
    if (!step || onlyRepeats(step, steps)) continue;
    const writes = all.filter((write) => matters(tableOf(write)));
    const tables = step.changes.map(({ table }) => table);
    const stillWorks = writes.some((write) => tables.includes(tableOf(write)));
    // A row that was deleted may now be marked as deleted.
    const isMade = (write: string): boolean =>
      inJourney.has(write) || inJourney.has(write.replace(/^delete/, "update"));
    const write = stillWorks ? writes.find((one) => !isMade(one)) : writes[0];
    if (write) return { step: title, write };
  }
  return undefined;
}

export function sayLostWrite({ step, write }: LostWrite): string {
  return `The step "${step}" no longer does its "${write}", so the bug may only be switched off.`;
}
