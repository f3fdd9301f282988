import { expect, test } from "vitest";
import { marketWith } from "./project.ts";

test("a spec in journeys/ is swept, with its steps, its own queries and its own actor", async () => {
  const market = marketWith({
    "journeys/talk.spec.ts": `
      import { test } from "@playwright/test";
      import pg from "pg";
      test.afterEach(async () => {
        const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
        await pool.query("update shops set tagline = 'Closed'").finally(() => pool.end());
      });
      test("comments", async ({ request }) => {
        const form = { name: "Ann", email: "ann@example.com", password: "Sup3r-secret!" };
        await test.step("Join", () => request.post("http://localhost:3000/join", { form }));
        await request.get("/posts");
        await request.post("/posts/1/comments", { form: { body: "Hello" } });
      });`,
  });
  const [result, ...others] = await market.sweep(["--depth", "surface"]);
  expect(others).toEqual([]);
  expect(result).toMatchObject({ journey: "journeys/talk.spec.ts › comments", exitCode: 0, findings: [] });
  expect(result.actor).toEqual({ name: "Ann", email: "ann@example.com" });
  expect(result.steps.map(({ title, by, changes }) => [title, by, changes.map(({ table }) => table)])).toEqual([
    ["Join", "actor", ["sessions", "shops", "users"]],
    ["POST /posts/:id/comments", "actor", ["comments", "notifications", "posts"]],
    ["Write to the database directly", "world", ["shops"]],
  ]);
  expect(JSON.stringify(result)).not.toContain("Sup3r-secret!");
});
