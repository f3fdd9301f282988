import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Result } from "../../harness/model/result.ts";
import { makeProject } from "./project.ts";

export const configWith = (target = "", lateWriteMs = 50) => `
  import { defineConfig } from "gauntlet-harness";
  export default defineConfig({ targets: { local: {
    app: { command: "node server.mjs" }, database: {}, settle: { lateWriteMs: ${lateWriteMs} }, ${target}
  } } });`;

export const journeyOf = (body: string) => `
  import { defineJourney } from "gauntlet-harness";
  export default defineJourney("visit", async ({ step, page, request, actor, db, crowd }) => { ${body} });`;

export const JOIN = `await step("Join", async () => {
  await page.goto("/");
  await page.getByLabel("Email").fill(actor.email);
  await page.getByRole("button", { name: "Join" }).click();
});`;
export const BORROW = `await step("Borrow", () => page.getByRole("button", { name: "Borrow" }).click(), { once: true });`;

export const FEES = `shadow("fees", {
  actual: "select id, fee_cents from loans", key: ["id"], from: "select id, days from loans",
  derive: ({ id, days }) => ({ id, fee_cents: days <= 7 ? days * 10 : 70 + (days - 7) * 25 }),
  examples: [
    { source: "fees", from: { id: 1, days: 2 }, expect: { id: 1, fee_cents: 20 } },
    { source: "fees", from: { id: 1, days: 9 }, expect: { id: 1, fee_cents: 120 } },
  ],
})`;
export const SHELF = `invariant("copies are on the shelf or lent", {
  over: "select id, copies, on_shelf, (select count(*)::int from loans) as lent from books",
  holds: (book) => book.on_shelf + book.lent === book.copies,
})`;
export const crowdOf = (joining = `request.post("/join", { form: { email: actor.email } })`) => `deep: {
  actors: 5, volume: 60, join: ({ request, actor }) => ${joining},
  actions: { borrow: action(fc.integer({ min: 1, max: 30 }), ({ request }, days) => request.post("/borrow", { form: { days } }), { idempotent: true }) },
}`;

export const stationOf = (checks: string[], rest = "") => `
  import { action, defineStation, fc, invariant, shadow } from "gauntlet-harness";
  export default defineStation("lending", { tables: ["loans", "books"], stakes: "high", checks: [${checks}], ${rest} });`;

/** A project whose `sweep` runs the real command and gives its result. */
export function sweepable(files: Record<string, string>) {
  const project = makeProject({ "gauntlet.config.ts": configWith(), ...files });
  async function sweep(flags: string[] = [], env: Record<string, string> = {}) {
    const run = await project.gauntlet(["sweep", "--journey", "visit", "--seed", "7", "--json", ...flags], env);
    if (run.stdout === "") throw new Error(`Exit ${run.exitCode}, and no result:\n${run.stderr}`);
    const result: Result = JSON.parse(run.stdout);
    return {
      ...result,
      stderr: run.stderr,
      status: run.exitCode,
      report: (name: string) => project.read(`reports/${result.run}/${name}`),
    };
  }
  return { ...project, sweep };
}

export function library(files: Record<string, string> = {}) {
  const server = readFileSync(join(import.meta.dirname, "library-app.js"), "utf8");
  return sweepable({ "server.mjs": server, "journeys/visit.ts": journeyOf(JOIN + BORROW), ...files });
}

export const SURFACE = ["--depth", "surface"];
