import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { appEnvironment } from "../../harness/app/environment.ts";
import { openDatabase } from "../../harness/app/open-database.ts";
import { findBinaries } from "../../harness/stores/postgres/server/find-binaries.ts";
import { observed } from "../record/observed.ts";
import { makeProject } from "../support/project.ts";

const DEMANDS = {
  PGSSLMODE: "verify-full",
  PGSSLROOTCERT: "system",
  PGSSLNEGOTIATION: "direct",
  PGSSLCERTMODE: "require",
  PGSSLCERT: "/nowhere/client.crt",
  PGREQUIRESSL: "1",
  PGCHANNELBINDING: "require",
  PGGSSENCMODE: "require",
  PGREQUIREAUTH: "password",
  PGTARGETSESSIONATTRS: "standby",
};

test("demands that are meant for a remote server break neither the loading, nor the proxy, nor the app", async () => {
  for (const [name, value] of Object.entries(DEMANDS)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { root } = makeProject({ "schema.sql": "create table notes as select 7 as id" });
  const target = {
    name: "local",
    root,
    isolation: "throwaway",
    app: { command: "true" },
    database: { dump: "schema.sql" },
  };
  const database = await openDatabase(target);
  onTestFinished(database.close);
  const watch = await observed(target);
  const env = await appEnvironment(target, database.url, await watch.instrument("app", database.url));

  await execa(join(findBinaries().folder, "psql"), ["-Xc", "select id from notes"], { env });
  const script = 'const pool = new (require("pg").Pool)(); pool.query("table notes").then(() => pool.end())';
  await execa("node", ["-e", script], { env, cwd: root });
  expect(watch.of("sql").map(({ text }) => text)).toEqual(["select id from notes", "table notes"]);
});
