/** The journal as a store. */
import type { Restore } from "../../model/result.ts";
import { mergeRestores, settleRestore } from "../restores.ts";
import type { Store } from "../store.ts";
import type { Journal, JournalCheckpoint } from "./journal/journal.ts";

/** `confirmLock` throws if another sweep holds the database by now. Nothing is undone without it. */
export function journalStore(journal: Journal, confirmLock: () => Promise<void>): Store<JournalCheckpoint> {
  return {
    snapshot: () => journal.checkpoint(),
    rewind: (to) => confirmLock().then(() => journal.rewind(to)),
    changes: (from, rowLimit) => journal.changes({ from, rowLimit }),
    async restore(): Promise<Restore> {
      return mergeRestores([await settleRestore(confirmLock().then(() => journal.restore()))]);
    },
  };
}
