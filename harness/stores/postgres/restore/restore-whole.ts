/** The restore of a throwaway or exclusive database: a move to the baseline, and then a look at what is really there. */
import pg from "pg";
import type { Leftover } from "../../../model/result.ts";
import { GauntletError } from "../../../support/errors.ts";
import { OtherWriter, refuseOtherWork } from "../exclusive/other-work.ts";
import { describeSchemaChanges, withoutPublic } from "../journal/schema.ts";
import { type Baseline, readSequences } from "../journal/store.ts";
import { isContention, type Queryable, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { isHash, readDigests } from "./digests.ts";
import { move } from "./move.ts";
import { Views } from "./views.ts";

/**
 * Returns whatever differs from the baseline afterwards. On an exclusive database it throws an OtherWriter rather than
 * undo somebody else's work, and throws the database's error if no row could go back, so that the journal is kept.
 */
export async function restoreWhole(watcher: Watcher, baseline: Baseline, path: number[]): Promise<Leftover[]> {
  const isExclusive = watcher.settings.isolation === "exclusive";
  const guard = async (client: Queryable): Promise<void> => {
    if (isExclusive) await refuseOtherWork(client, baseline.layout.objects, watcher.layout.objects);
  };
  const route = { unsealed: [], from: path, to: [], layout: baseline.layout, sequences: baseline.sequences, guard };
  const obstacle = await obstacleTo(move(watcher, route));
  const stuck = obstacle && (await obstacleTo(move(watcher, { ...route, layout: null })));
  if (isExclusive && stuck instanceof pg.DatabaseError) throw stuck;
  await obstacleTo(new Views(watcher).refreshTowards(baseline.digests));

  let left: Leftover[] = [];
  const inspect = async (client: Queryable): Promise<void> => {
    left = await findDifferences(client, watcher, baseline);
  };
  const failure = stuck ?? obstacle;
  if (failure === null) {
    // An app that is still running may have written since, so the look is taken inside one more move.
    await move(watcher, { ...route, from: [], inspect });
    return left;
  }
  await watcher.catchUp();
  await transaction(watcher.pool, { purpose: "verify the restore", shared: false }, inspect);
  const reason = failure instanceof GauntletError ? failure.explanation.seen : failure.message;
  return [...left, { table: "the database", key: "", reason }];
}

/** Why the database refused a move, or null. A lost connection or a lock is thrown: a later try may succeed. */
async function obstacleTo(moving: Promise<unknown>): Promise<Error | null> {
  try {
    await moving;
    return null;
  } catch (error) {
    if (error instanceof OtherWriter) throw error;
    if (error instanceof GauntletError && !isContention(error.cause)) return error;
    if (error instanceof pg.DatabaseError && !/^(08|53|57|58)/.test(error.code ?? "")) return error;
    throw error;
  }
}

async function findDifferences(client: Queryable, watcher: Watcher, baseline: Baseline): Promise<Leftover[]> {
  const sequences = await readSequences(client);
  const known = watcher.tables.filter((table) => table.sqlName in baseline.digests);
  const digests = await readDigests(client, known, baseline.digests);

  const left: Leftover[] = [];
  const note = (table: string, reason: string): void => void left.push({ table, key: "", reason });
  for (const { subject, words } of describeSchemaChanges(baseline.layout.objects, watcher.layout.objects)) {
    note(subject, `A change to the schema could not be undone: ${words}.`);
  }
  const blind = new Set(watcher.layout.relations.filter((relation) => relation.blind).map(({ sqlName }) => sqlName));
  for (const { sqlName, name, kind } of watcher.tables) {
    if (!(sqlName in digests)) continue;
    if (digests[sqlName] !== baseline.digests[sqlName]) {
      note(
        name,
        kind === "m" ? "It was refreshed, and its old contents are gone." : "Its rows differ from before the run.",
      );
    } else if (blind.has(sqlName) && !isHash(digests[sqlName])) {
      note(name, "The journal may have missed writes to it, and it is too large to have been hashed.");
    }
  }
  for (const [name, state] of Object.entries(sequences)) {
    const was = baseline.sequences[name];
    if (was && was.join() !== state.join())
      note(withoutPublic(name), `The sequence is at ${state[0]}, and was at ${was[0]}.`);
  }
  return left;
}
