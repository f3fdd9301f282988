/** The restore of a throwaway or exclusive database: a move to the baseline, and then a look at what is really there. */
import pg from "pg";
import type { Leftover } from "../../../model/result.ts";
import { GauntletError } from "../../../support/errors.ts";
import { describeSchemaChanges, withoutPublic } from "../journal/schema.ts";
import { type Baseline, readSequences } from "../journal/store.ts";
import { isContention, type Queryable, transaction } from "../journal/transaction.ts";
import type { Watcher } from "../journal/watcher.ts";
import { isHash, readDigests } from "./digests.ts";
import { move } from "./move.ts";
import { Views } from "./views.ts";

/** Returns whatever differs from the baseline afterwards. */
export async function restoreWhole(watcher: Watcher, baseline: Baseline, path: number[]): Promise<Leftover[]> {
  const route = { unsealed: [], from: path, to: [], layout: baseline.layout, sequences: baseline.sequences };
  const obstacle = await obstacleTo(move(watcher, route));
  const stuck = obstacle && (await obstacleTo(move(watcher, { ...route, layout: null })));
  await obstacleTo(new Views(watcher).refreshTowards(baseline.digests));

  let left: Leftover[] = [];
  const inspect = async (client: Queryable): Promise<void> => {
    left = await findDifferences(client, watcher, baseline);
  };
  const reason = stuck ?? obstacle;
  if (reason === null) {
    // An app that is still running may have written since, so the look is taken inside one more move.
    await move(watcher, { ...route, from: [], inspect });
    return left;
  }
  await watcher.catchUp();
  await transaction(watcher.pool, { purpose: "verify the restore", shared: false }, inspect);
  return [...left, { table: "the database", key: "", reason }];
}

/** Why the database refused a move, or null. A lost connection or a lock is thrown: a later try may succeed. */
async function obstacleTo(moving: Promise<unknown>): Promise<string | null> {
  try {
    await moving;
    return null;
  } catch (error) {
    if (error instanceof GauntletError && !isContention(error.cause)) return error.explanation.seen;
    if (error instanceof pg.DatabaseError && !/^(08|53|57|58)/.test(error.code ?? "")) return error.message;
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
