import { expect, test } from "vitest";
import { sweep } from "../../harness/index.ts";
import { configWith, journeyOf, sweepable } from "../support/library.ts";

/** No row leads from a review's job to the review. */
const SERVER = `
  import http from "node:http";
  import pg from "pg";
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
  for (const table of ["reviews", "digests", "payments"])
    await pool.query("create table if not exists " + table + " (id serial primary key)");
  const add = (table) => pool.query("insert into " + table + " default values").catch(() => {});
  http.createServer(async ({ url }, response) => {
    if (url === "/pay") await add("payments");
    if (url === "/review") await add("reviews").then(() => setTimeout(() => add("digests"), 400));
    response.end("fine");
  }).listen(process.env.PORT, "127.0.0.1");`;

const JOURNEY = journeyOf(`
  await step("Review", () => request.post("/review"));
  await step("Pay", () => request.post("/pay"));`);

const shop = (files = {}) =>
  sweepable({
    "gauntlet.config.ts": configWith("", 700),
    "server.mjs": SERVER,
    "journeys/visit.ts": JOURNEY,
    ...files,
  });

test("a job that ran after the next step goes to the step whose request sets it off", async () => {
  const { steps, stations } = await shop().sweep();
  expect(steps.map(({ changes }) => changes.map(({ table }) => table))).toEqual([["reviews", "digests"], ["payments"]]);
  expect(steps.map(({ lateWrites }) => lateWrites)).toMatchObject([[{ tables: ["digests"], certain: true }], []]);
  expect(steps.map(({ events }) => JSON.stringify(events).includes("digests"))).toEqual([true, false]);
  expect(stations.find(({ name }) => name === "digests").steps).toEqual(["Review"]);
});

test("money goes before a station that ranks higher, and the steps that the budget cut are named", async () => {
  const station = `
    import { defineStation, invariant } from "gauntlet-harness";
    export default defineStation("reviews", { tables: ["reviews"],
      checks: [invariant("there is none", { over: "select count(*)::int as n from reviews", holds: ({ n }) => n === 0 })] });`;
  const { stations, coverage } = await shop({ "stations/reviews.ts": station }).sweep(["--budget", "1s"]);
  expect(stations[0].name).toBe("reviews");
  expect(coverage.notWalked.flatMap(({ cutStep }) => cutStep ?? [])).toEqual(["Pay", "Review"]);
});

test("a function in place of `progress` is refused with the right shape", async () => {
  await expect(sweep({ journey: "visit", progress: console.log })).rejects.toThrow("{ say() {}, done: console.log");
});
