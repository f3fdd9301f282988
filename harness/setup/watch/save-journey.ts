import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JourneyRun } from "../../journey/journey-run.ts";
import { NameHints } from "../../model/name-hints.ts";
import type { Project } from "../../project/load-project.ts";
import { UsageError } from "../../support/errors.ts";
import { createFile } from "../create-file.ts";
import { journeySource } from "./journey-source.ts";
import type { Turn } from "./moves.ts";

export interface SavedJourney {
  name: string;
  file: string;
  /** The environment variables that it needs. */
  variables: string[];
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,59}$/u;

export function journeyFile(name: string): string {
  return join("journeys", `${name}.ts`);
}

/** Settled before the person starts, so that their work is not lost to a bad name. */
export function chooseName({ root, journeys }: Project, wanted: string | undefined): string {
  const isTaken = (name: string): boolean =>
    journeys.some((journey) => journey.name === name) || existsSync(join(root, journeyFile(name)));
  if (wanted === undefined) {
    let name = "watched";
    for (let number = 2; isTaken(name); number++) name = `watched-${number}`;
    return name;
  }
  if (!NAME.test(wanted)) {
    throw new UsageError({
      seen: `"${wanted}" cannot name a journey's file.`,
      fix: "Use up to 60 letters, digits, - and _.",
    });
  }
  if (!isTaken(wanted)) return wanted;
  throw new UsageError({
    seen: `There is a journey named "${wanted}" already.`,
    why: "It is never overwritten.",
    fix: "Choose another --name.",
  });
}

export async function saveJourney({ rig, steps }: JourneyRun, wanted: string, turns: Turn[]): Promise<SavedJourney> {
  const changes = steps
    .flatMap((step) => step.changes)
    .filter(({ table }) => !new NameHints().suggests("bookkeeping", table));
  const written = changes
    .flatMap(({ rows }) => rows)
    .flatMap(({ before, after }) =>
      Object.entries(after ?? {}).flatMap(([column, value]) =>
        value !== null && before?.[column] !== value ? value.toLowerCase() : [],
      ),
    );
  const stored = new Set(written);
  const evidence = {
    wasStored: (value: string): boolean => stored.has(value.trim().toLowerCase()),
    hasSecret: (text: string): boolean => rig.secrets.redactText(text) !== text,
  };
  // A file of that name may have appeared during the watch.
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? wanted : `${wanted}-${attempt}`;
    const { text, variables } = journeySource(name, turns, rig.sandbox.appUrl, evidence);
    if (await createFile(rig.target.root, journeyFile(name), text)) return { name, file: journeyFile(name), variables };
  }
}
