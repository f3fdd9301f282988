/** The sandbox's promises, through the real command. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startTestPostgres } from "../support/postgres.ts";
import { openMarket } from "./market.ts";
import { SCHEMA } from "./market-app.ts";
import { INSTALLED, PATIENTLY } from "./programs.ts";

const CLEAN = { status: "owned", left: [] };

/** Starts a sweep, and waits until it stands still after the actor's purchase. */
async function pauseSweep(market) {
  const paused = join(market.root, "paused");
  rmSync(paused, { force: true });
  const running = market.sweep("pause");
  onTestFinished(() => void running.kill("SIGKILL"));
  await expect.poll(() => existsSync(paused) && market.read("paused"), PATIENTLY).toBeTruthy();
  return { running, sale: Number(market.read("paused")) };
}

async function resultOf(sweep, exitCode) {
  const ended = await sweep;
  expect(ended.exitCode, ended.stderr).toBe(exitCode);
  return JSON.parse(ended.stdout);
}

test("an unmarked database is refused untouched, and once marked is swept among a stranger's purchases", async () => {
  const market = await openMarket({ marked: false });
  const before = await market.dump();
  expect(await market.sweep("shop")).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("gauntlet mark") });
  expect(await market.dump()).toEqual(before);

  expect((await market.gauntlet(["mark", "--target", "develop", "--yes"])).exitCode).toBe(0);
  const expectOnlyTheirs = market.startStranger();
  const { restore, steps } = await resultOf(market.sweep("shop"), 0);
  expect(restore).toEqual(CLEAN);
  expect(steps[1].changes).toMatchObject([
    { table: "goods", updated: 1 },
    { table: "sales", inserted: 1 },
  ]);
  await expectOnlyTheirs();
});

test("a global step is refused, and the steps before it are undone", async () => {
  const market = await openMarket();
  const expectOnlyTheirs = market.startStranger();
  expect(await market.sweep("global")).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("Close the day") });
  await expectOnlyTheirs();
});

test("a stranger's edit and remark keep the actor's sale, with the stock that it took, and their files stay", async () => {
  const market = await openMarket();
  const { running, sale } = await pauseSweep(market);
  await market.post("/label", { sale, text: "edited" });
  await market.post("/remark", { sale, text: "theirs" });
  await market.post("/upload", { who: 1, content: "theirs" });
  market.write("uploads/old", "edited");
  market.write("resume", "");

  const { restore } = await resultOf(running, 0);
  const file = expect.stringContaining("uploads/");
  expect(restore.left.map(({ table }) => table).sort()).toEqual([file, file, "goods", "people", "remarks", "sales"]);
  expect(market.uploads()).toEqual(["edited", "theirs"]);
  expect(await market.values("select label, body from sales join remarks on about = sales.id")).toEqual([
    "edited",
    "theirs",
  ]);
  expect(await market.values("select stock from goods")).toEqual([99_998]);
});

test("a second sweep is refused while one runs, and Ctrl-C restores", async () => {
  const market = await openMarket();
  const expectOnlyTheirs = market.startStranger();
  const { running } = await pauseSweep(market);
  expect(await market.sweep("shop")).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("Another sweep") });
  expect(await market.values("select id from people order by 1")).toEqual([1, 2]);

  running.kill("SIGINT");
  expect((await resultOf(running, 2)).restore).toEqual(CLEAN);
  await expectOnlyTheirs();
});

test("after kill -9, in the middle of a request too, `restore` or the next sweep finishes the job", async () => {
  const market = await openMarket();
  const expectOnlyTheirs = market.startStranger();
  const hanging = market.sweep("hang");
  await expect.poll(() => market.values("select left(body, 10) from remarks"), PATIENTLY).toEqual(["unanswered"]);
  hanging.kill("SIGKILL");
  await hanging;
  expect(await market.values(INSTALLED)).not.toEqual([]);
  expect((await market.gauntlet(["restore", "--target", "develop"])).exitCode).toBe(0);
  expect(await market.values("select id from people")).toEqual([1]);

  const { running } = await pauseSweep(market);
  running.kill("SIGKILL");
  await running;
  const next = market.sweep("shop");
  expect((await resultOf(next, 0)).restore).toEqual(CLEAN);
  expect((await next).stderr).toContain("a run that was killed");
  await expectOnlyTheirs();
});

test("a plain owner's exclusive database dumps the same after trials", async () => {
  const market = await openMarket({ exclusive: true });
  const before = await market.dump();
  const { restore, stations } = await resultOf(market.sweep("shop", "all"), 0);
  expect(stations.flatMap(({ trials }) => trials)).not.toEqual([]);
  expect(restore).toEqual({ status: "exact", left: [] });
  expect(await market.dump()).toEqual(before);
});

test("what cannot be undone is named, with exit 4", async () => {
  const market = await openMarket({ exclusive: true });
  const { restore } = await resultOf(market.sweep("drop"), 4);
  expect(restore.status).toBe("incomplete");
  expect(JSON.stringify(restore.left)).toContain("email");
  expect(await market.values("select id from sales")).toEqual([1]);
});

test("an app on another server is stopped at its sign-up, though traffic hides it from the probe", async () => {
  const elsewhere = await startTestPostgres();
  onTestFinished(() => elsewhere.stop());
  const used = await elsewhere.createDatabase({ sql: SCHEMA });
  const market = await openMarket({ appUses: used.url });
  await market.keepBusy();
  expect(await market.sweep("shop")).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("nothing of it") });
  expect((await used.pool.query("select id from sales")).rows).toEqual([{ id: 1 }]);
});

test("a login that writes nothing is not refused, but a run in which no write showed is not green", async () => {
  const market = await openMarket();
  const { doubts } = await resultOf(market.sweep("login"), 2);
  expect(doubts).toEqual([expect.stringContaining("1 write request, and none showed")]);
});
