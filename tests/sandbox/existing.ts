import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll } from "vitest";
import { writeMark } from "../../harness/app/guard/mark.ts";
import { startTestPostgres, type TestPostgres } from "../support/postgres.ts";
import { SCHEMA, targetOf } from "./notes-app.ts";

/** The server on which a test file keeps its existing databases. */
export let postgres: TestPostgres;
beforeAll(async () => {
  postgres = await startTestPostgres();
});
afterAll(() => postgres.stop());

export async function markedDatabase({ plainOwner = true, app = {} } = {}) {
  const database = await postgres.createDatabase({ plainOwner, sql: SCHEMA });
  await writeMark(database, targetOf("/", { app }));
  return database;
}

export async function dumpOf(url, ...options) {
  const { stdout } = await execa(join(postgres.bin, "pg_dump"), [...options, url]);
  return stdout.replace(/^\\(un)?restrict .*$/gm, "");
}

export function configFor(target) {
  return `export default ${JSON.stringify({ targets: { develop: target } })};`;
}
