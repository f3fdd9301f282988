/** `database.copyOf` beside the two programs that it is built on. */
import { writeMark } from "../../../harness/app/guard/mark.ts";
import { openDatabase } from "../../../harness/app/open-database.ts";
import { type Figure, slowDown } from "../figure.ts";
import { type Lab, targetOf } from "../lab.ts";
import { confirm } from "../measure.ts";
import { dumpAndRestore } from "./rewind.ts";

const SOURCE_MB = 1_000;

/** Gauntlet's time also has the start of a server, the roles and ANALYZE. */
export async function* copy(lab: Lab): AsyncGenerator<Figure> {
  const megabytes = lab.size(SOURCE_MB);
  const source = await lab.notebookDatabase(megabytes);
  const target = { ...targetOf("throwaway"), database: { copyOf: source.url } };
  await writeMark({ ...source, close: async () => {} }, target);

  const { dumpMs, restoreMs } = await dumpAndRestore(lab, source.url);
  const startedAt = performance.now();
  const made = await openDatabase(target);
  const gauntletMs = performance.now() - startedAt;
  lab.teardown.add(made.close);

  const [copied, original] = await Promise.all(
    [made, source].map(({ pool }) => pool.query("select count(*) from archive")),
  );
  confirm(copied?.rows[0].count === original?.rows[0].count, "the copy has every row");
  const work = `A copy of ${megabytes} MB`;
  yield slowDown({ work, gauntletMs, peer: "pg_dump and pg_restore", peerMs: dumpMs + restoreMs }, 1.5);
}
