/** What happens while the source is being read. pg_dump is kept there by a lock on its last table. */
import { readdirSync } from "node:fs";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../harness/stores/postgres/server/db.ts";
import { until } from "../record/observed.ts";
import { CLI, makeProject, scratchFolder } from "../support/project.ts";
import { copyOf, markedSource, targetFor } from "./source.ts";

const SCHEMA = "create table first (id int); create table last (id int); insert into first values (1);";
const DUMPING =
  "select from pg_stat_activity where application_name like 'gauntlet copy%' and datname = current_database()";

async function heldSource() {
  const source = await markedSource(SCHEMA);
  const holder = await connect(source.url);
  onTestFinished(() => holder.end());
  await holder.query("begin; lock table last");
  const isHeld = async () =>
    expect((await source.pool.query(`${DUMPING} and wait_event = 'relation'`)).rowCount).toBe(1);
  return { ...source, release: () => holder.query("commit"), untilHeld: () => until(isHeld) };
}

test("writers go on, and a migration that would wait for the copy is let through", async () => {
  const source = await heldSource();
  const copying = copyOf(targetFor(source.url));
  await source.untilHeld();
  await source.pool.query("insert into first values (2)");
  await source.pool.query("set lock_timeout = '10s'; alter table first add note text default 'new'");
  await source.release();
  const { rows } = await (await copying).pool.query("table first");
  expect(rows).toEqual([1, 2].map((id) => ({ id, note: "new" })));
});

test("the copies of one run hold the same rows", async () => {
  const source = await markedSource(SCHEMA);
  const target = targetFor(source.url);
  await copyOf(target);
  await source.pool.query("insert into first values (2)");
  expect((await (await copyOf(target)).pool.query("table first")).rows).toEqual([{ id: 1 }]);
});

test("a killed run leaves no dump, no server and no session", async () => {
  const source = await heldSource();
  const config = { targets: { copy: { app: { command: "true" }, database: { copyOf: source.url } } } };
  const { root } = makeProject({ "gauntlet.config.ts": `export default ${JSON.stringify(config)}` });
  const TMPDIR = scratchFolder({ isOpen: true });
  const folders = () => readdirSync(TMPDIR).filter((name) => name.startsWith("gauntlet-"));
  const run = execa(process.execPath, [CLI, "check"], { cwd: root, env: { TMPDIR }, reject: false });
  await source.untilHeld();
  expect(folders()).toHaveLength(2);
  run.kill("SIGKILL");
  await until(() => expect(folders()).toEqual([]));
  await source.release();
  await until(async () => expect((await source.pool.query(DUMPING)).rowCount).toBe(0));
});
