/** `gauntlet restore`: finishes the clean-up of a run that was killed. It needs the database, but not the app. */

import { lockDatabase } from "../app/guard/lock.ts";
import { requireMarkedDatabase } from "../app/guard/mark.ts";
import { openDatabase } from "../app/open-database.ts";
import type { Restore } from "../model/result.ts";
import { loadProject } from "../project/load-project.ts";
import { chooseTarget, type Target } from "../project/target.ts";
import { recoverStateFolders } from "../stores/folders/state-folders.ts";
import { removeOwnFiles } from "../stores/own-files.ts";
import { recoverJournal } from "../stores/postgres/restore/recover.ts";
import { describeLeftovers, mergeRestores, settleRestore } from "../stores/restores.ts";
import { EXIT } from "../support/errors.ts";
import { Teardown } from "../support/process/teardown.ts";
import { oneLine } from "../support/text/escape.ts";

const VERDICTS: Record<Restore["status"], string> = {
  exact: "is restored exactly",
  owned: "is restored: what the run owned has been taken back",
  incomplete: "is NOT fully restored",
};

export async function restore(options: { config?: string; target?: string }): Promise<number> {
  const target = chooseTarget(await loadProject(options.config), options.target, { needsApp: false });
  // A throwaway database has gone with its run.
  const database = target.isolation === "throwaway" ? null : await recoverDatabase(target);
  const folders = await recoverStateFolders(target, database);

  const name = `"${oneLine(target.name)}"`;
  if (!database && !folders) {
    console.log(`Nothing to restore: no killed run has left anything on the target ${name}.`);
    return EXIT.clean;
  }
  const outcome = mergeRestores([database, folders]);
  console.log(`The target ${name} ${VERDICTS[outcome.status]}.`);
  if (outcome.left.length > 0) console.log(`Left:\n${describeLeftovers(outcome, Number.POSITIVE_INFINITY)}`);
  return outcome.status === "incomplete" ? EXIT.restoreIncomplete : EXIT.clean;
}

async function recoverDatabase(target: Target): Promise<Restore | null> {
  const teardown = new Teardown();
  try {
    const database = await openDatabase(target);
    teardown.add(database.close);
    await requireMarkedDatabase(database, target);
    teardown.add((await lockDatabase(database.url)).release);
    await removeOwnFiles(target, database.pool);
    return await settleRestore(recoverJournal({ ...database, target }));
  } finally {
    await teardown.run();
  }
}
