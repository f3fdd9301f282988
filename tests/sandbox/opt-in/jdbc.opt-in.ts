import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../../harness/app/open-database.ts";
import { Refusal } from "../../../harness/support/errors.ts";
import { startTestPostgres } from "../../support/postgres.ts";
import { makeProject } from "../../support/project.ts";
import { SCHEMA, targetOf } from "../notes-app.ts";

/** Runs one statement on the database whose address it is given, in base64. */
const PROGRAM = `
  public class Run {
    public static void main(String[] args) throws Exception {
      var url = java.net.URI.create(new String(java.util.Base64.getDecoder().decode(args[0])));
      var login = (url.getUserInfo() + ":none").split(":");
      var address = "jdbc:postgresql://" + url.getHost() + ":" + url.getPort() + url.getPath();
      java.sql.DriverManager.getConnection(address, login[0], login[1]).createStatement().execute(args[1]);
    }
  }`;

const setUpWith = (setup) => openDatabase(targetOf(makeProject({ "Run.java": PROGRAM }).root, { database: { setup } }));

test("JDBC reaches the throwaway", async () => {
  const database = await setUpWith(`java Run.java "$(printf %s "$DATABASE_URL" | base64 -w0)" "${SCHEMA}"`);
  onTestFinished(() => database.close());
  expect((await database.pool.query("select from notes")).rowCount).toBe(1);
});

test("JDBC is stopped at an address that no file shows", async () => {
  const postgres = await startTestPostgres();
  onTestFinished(() => postgres.stop());
  const mine = await postgres.createDatabase({ sql: SCHEMA });
  const hidden = Buffer.from(mine.url).toString("base64");
  await expect(setUpWith(`java Run.java ${hidden} "delete from notes"`)).rejects.toThrow(Refusal);
  expect((await mine.pool.query("select from notes")).rowCount).toBe(1);
});
