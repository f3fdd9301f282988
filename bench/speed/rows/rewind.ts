/** The journal beside the usual ways to put a database back: a template clone, and pg_restore. */
import { join } from "node:path";
import type pg from "pg";
import type { Isolation } from "../../../harness/model/result.ts";
import { openJournal } from "../../../harness/stores/postgres/open-journal.ts";
import { connect, runSql } from "../../../harness/stores/postgres/server/db.ts";
import { amount, type Figure, slowDown, speedUp } from "../figure.ts";
import { type Lab, targetOf } from "../lab.ts";
import { confirm, inTurn, median, repeat, timeMs } from "../measure.ts";

const [SMALL_MB, LARGE_MB] = [10, 500];
const TRIAL_ROWS = 200;
const REWINDS_PER_ROUND = 25;
/** What is still called flat, given the noise in a few milliseconds. */
const FLAT = 1.25;
/** The peers' copy of the database. */
const COPY = "copy";

interface Contenders {
  /** Each makes a trial of this many rows, and gives the time that it took to undo. */
  journal(rows: number): Promise<number>;
  clone(rows: number): Promise<number>;
}

export async function* rewind(lab: Lab): AsyncGenerator<Figure> {
  const small = yield* rewindAt(lab, SMALL_MB, 15);
  const large = yield* rewindAt(lab, lab.size(LARGE_MB), 40);
  const bySize = await inTurn(4 * REWINDS_PER_ROUND, { small, large });
  const work = "That rewind at the larger size";
  yield slowDown({ work, gauntletMs: bySize.large, peer: "at the smaller", peerMs: bySize.small }, FLAT);

  const exclusive = await contendersAt(lab, SMALL_MB, "exclusive");
  const byKind = await inTurn(4 * REWINDS_PER_ROUND, { small, exclusive: () => exclusive.journal(TRIAL_ROWS) });
  const onExisting = `That rewind at ${SMALL_MB} MB, on an existing database`;
  yield slowDown({ work: onExisting, gauntletMs: byKind.exclusive, peer: "on a throwaway", peerMs: byKind.small });

  const long = await repeat(lab.size(1_000), small);
  const tenth = long.length / 10;
  const [peerMs, gauntletMs] = [median(long.slice(0, tenth)), median(long.slice(-tenth))];
  yield slowDown(
    { work: `The last tenth of ${amount(long.length)} rewinds`, gauntletMs, peer: "the first", peerMs },
    FLAT,
  );
}

async function* rewindAt(lab: Lab, megabytes: number, target: number): AsyncGenerator<Figure, () => Promise<number>> {
  const { journal, clone } = await contendersAt(lab, megabytes);
  const once = (): Promise<number> => journal(TRIAL_ROWS);
  const ms = await inTurn(5, {
    journal: async () => median(await repeat(REWINDS_PER_ROUND, once)),
    clone: () => clone(TRIAL_ROWS),
  });
  const work = `Rewind a ${TRIAL_ROWS}-row trial at ${megabytes} MB`;
  yield speedUp({ work, gauntletMs: ms.journal, peer: "template clone", peerMs: ms.clone }, target);
  const { restoreMs } = await dumpAndRestore(lab, lab.urlOf(COPY));
  yield {
    ...speedUp({ work: "The same", gauntletMs: ms.journal, peer: "pg_restore", peerMs: restoreMs }),
    gauntlet: "",
  };
  return once;
}

export async function* largeRewind(lab: Lab): AsyncGenerator<Figure> {
  const rows = lab.size(50_000);
  for (const megabytes of [SMALL_MB, lab.size(LARGE_MB)]) {
    const { journal, clone } = await contendersAt(lab, megabytes);
    const ms = await inTurn(5, { journal: () => journal(rows), clone: () => clone(rows) });
    const work = `Rewind a ${amount(rows)}-row trial at ${megabytes} MB`;
    yield slowDown({ work, gauntletMs: ms.journal, peer: "template clone", peerMs: ms.clone }, 1.5);
  }
}

export async function* snapshot(lab: Lab): AsyncGenerator<Figure> {
  const megabytes = lab.size(LARGE_MB);
  const { pool, url } = await lab.notebookDatabase(megabytes);
  const ms = await inTurn(3, {
    journal: () =>
      timeMs(async () => {
        const journal = await openJournal({ pool, url, target: targetOf("exclusive") });
        await makeTrial(pool, TRIAL_ROWS);
        confirm((await journal.restore()).status === "exact", "the restore is exact");
      }),
    dump: async () => {
      const { dumpMs, restoreMs } = await dumpAndRestore(lab, url);
      return dumpMs + restoreMs;
    },
  });
  const work = `Snapshot and verified restore at ${megabytes} MB`;
  yield speedUp({ work, gauntletMs: ms.journal, peer: "pg_dump and pg_restore", peerMs: ms.dump }, 10);
}

async function contendersAt(lab: Lab, megabytes: number, isolation: Isolation = "throwaway"): Promise<Contenders> {
  const { name, pool, url } = await lab.notebookDatabase(megabytes);
  const template = `${name}_template`;
  await runSql(lab.postgres.url, `create database ${template} template ${name} strategy file_copy`);
  const reset = await lab.fastestReset(template, COPY);
  const app = await connect(url);
  lab.teardown.add(() => app.end());
  const journal = await openJournal({ pool, url, target: targetOf(isolation) });
  const start = await journal.checkpoint();
  return {
    async journal(rows) {
      await makeTrial(app, rows);
      const ms = await timeMs(() => journal.rewind(start));
      confirm((await app.query("select from notes limit 1")).rowCount === 0, "the rewind takes the notes away");
      return ms;
    },
    async clone(rows) {
      // Dropping a database forces a checkpoint, which must not be charged with the journal's dirty pages.
      await runSql(lab.postgres.url, "checkpoint");
      await makeTrial(await connect(lab.urlOf(COPY)), rows);
      return lab.timeReset(reset);
    },
  };
}

/** Four rows in five are new, and the others are changes to the database's largest table. */
async function makeTrial(app: pg.Client | pg.Pool, rows: number): Promise<void> {
  await app.query(`insert into notes (user_id, body) select 1, 'Note ' || n from generate_series(1, ${rows * 0.8}) n;
    update archive set amount = amount + 1 where id <= ${rows * 0.2}`);
}

/** Both at their fastest: no compression, and two jobs. */
export async function dumpAndRestore(lab: Lab, url: string): Promise<{ dumpMs: number; restoreMs: number }> {
  const dump = join(await lab.folder(), "dump");
  const dumpMs = await timeMs(() => lab.client("pg_dump", "-Fd", "-Z0", "-j2", "--no-sync", "-f", dump, url));
  await runSql(lab.postgres.url, "create database restored");
  const restoreMs = await timeMs(() => lab.client("pg_restore", "-j2", "-d", lab.urlOf("restored"), dump));
  await runSql(lab.postgres.url, "drop database restored");
  return { dumpMs, restoreMs };
}
