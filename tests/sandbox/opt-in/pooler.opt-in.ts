import { chmodSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { serverUser } from "../../../harness/stores/postgres/server/data-folder.ts";
import { runSql } from "../../../harness/stores/postgres/server/db.ts";
import { freePort, isListening } from "../../../harness/support/process/ports.ts";
import { startProcess } from "../../../harness/support/process/start-process.ts";
import { keyedValue } from "../../../harness/support/text/fingerprint.ts";
import { makeProject } from "../../support/project.ts";
import { dumpOf, markedDatabase } from "../existing.ts";
import { notesProject, open, PATIENTLY, targetOf } from "../notes-app.ts";

/** The same database, through PgBouncer in transaction mode. */
async function pooled(url) {
  const address = new URL(url);
  const port = await freePort();
  const { root } = makeProject({
    users: `"${address.username}" "${address.password}"\n`,
    "pooler.ini": `[databases]\n* = host=127.0.0.1 port=${address.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1
listen_port = ${port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n`,
  });
  chmodSync(root, 0o755);
  onTestFinished(startProcess({ command: "pgbouncer pooler.ini", cwd: root, user: await serverUser() }).stop);
  await expect.poll(() => isListening(port), PATIENTLY).toBe(true);
  address.port = String(port);
  return address.href;
}

test("behind a transaction pooler the mark and the lock hold, and neither lock nor setting leaks", async () => {
  const direct = await markedDatabase();
  const url = await pooled(direct.url);
  const before = await dumpOf(direct.url);
  const target = targetOf(notesProject().root, { database: { url, exclusive: true } });

  const { sandbox, post } = await open(target);
  const answered = await sandbox.journal.noteRequest({ writes: true });
  await post("/notes");
  await answered({ created: true, keys: [keyedValue("notes", "2")] });
  await sandbox.confirmDatabase();
  await expect(open(target)).rejects.toThrow("Another sweep holds");
  expect(await sandbox.close()).toEqual({ status: "exact", left: [] });

  expect(await dumpOf(direct.url)).toBe(before);
  expect((await direct.pool.query("select from pg_locks where locktype = 'advisory'")).rowCount).toBe(0);
  // Sleeping side by side, these queries visit every backend that the pooler keeps.
  const leaked = `select name from pg_settings, (select pg_sleep(0.2)) pause
                  where source = 'session' and name not in ('application_name', 'client_encoding')`;
  expect((await Promise.all(Array.from({ length: 20 }, () => runSql(url, leaked)))).flat()).toEqual([]);
});
