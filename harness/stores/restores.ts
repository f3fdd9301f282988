/** A run has one verdict on its restore, however many things had to be put back. */

import type { Restore } from "../model/result.ts";
import { EXIT, type ExitCode, GauntletError, messageOf } from "../support/errors.ts";
import { within } from "../support/process/within.ts";
import { oneLine } from "../support/text/escape.ts";
import { count } from "../support/text/words.ts";

const WORST_FIRST = ["incomplete", "owned"] as const;
const DEADLINE_MINUTES = 15;
const LEFTOVERS_SHOWN = 30;

export function mergeRestores(restores: (Restore | null)[]): Restore {
  return {
    status: WORST_FIRST.find((status) => restores.some((restore) => restore?.status === status)) ?? "exact",
    left: restores.flatMap((restore) => restore?.left ?? []),
  };
}

/** Gives a database restore its deadline, and turns a failure into a verdict. */
export async function settleRestore(work: Promise<Restore | null>): Promise<Restore | null> {
  try {
    const restore = await within(DEADLINE_MINUTES * 60_000, work);
    if (restore === undefined) throw new Error(`the restore took more than ${DEADLINE_MINUTES} minutes`);
    return restore;
  } catch (error) {
    const reason = `${oneLine(messageOf(error))} (\`gauntlet restore\` tries again)`;
    return { status: "incomplete", left: [{ table: "the database", key: "", reason }] };
  }
}

export function describeLeftovers({ left }: Restore, limit: number = LEFTOVERS_SHOWN): string {
  const lines = left
    .slice(0, limit)
    .map(({ table, key, reason }) => oneLine(`${[table, key].join(" ").trim()}: ${reason}`));
  if (left.length > lines.length) lines.push(`and ${count(left.length - lines.length, "more", "more")}`);
  return lines.map((line) => `  ${line}`).join("\n");
}

/** For a restore that fell short before there was a result to carry it. */
export class IncompleteRestore extends GauntletError {
  readonly exitCode: ExitCode = EXIT.restoreIncomplete;

  constructor(seen: string, restore: Restore, options?: ErrorOptions) {
    const why = `This was not put back:\n${describeLeftovers(restore)}`;
    super(
      { seen, why, fix: "Run `gauntlet restore` on this target, and repair by hand what it still lists." },
      options,
    );
  }
}
