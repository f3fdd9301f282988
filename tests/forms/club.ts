import { readFileSync } from "node:fs";
import { join } from "node:path";
import { journeyOf, sweepable } from "../support/library.ts";

export const BY_API = `
  const save = (title, data) => step(title, async () => {
    await request.patch("/me", { data });
    await request.get("/me");
  }, { trials: false });
  await save("phone", { phone: "Ask at the desk" });
  await save("town", { town: "Bradford" });
  await save("motto", { motto: "Never give up" });
  await step("rename", async () => {
    const court = await (await request.get("/court")).json();
    await request.put("/court", { data: { ...court, name: "Number One" } });
  });
  const query = "mutation takeBalls($count: Int!) { takeBalls(count: $count) }";
  await step("take", () => request.post("/graphql", { data: { query, variables: { count: 3 } } }));
  await step("signed", () => request.post("/signed", { data: { amount: 20 }, headers: { "x-signature": "abc" } }));`;

export const IN_BROWSER = `await step("book", async () => {
  await page.goto("/");
  await page.getByLabel("Day").fill("2040-05-06");
  await page.getByRole("button").click();
  await page.getByText("Booked").waitFor();
});`;

export const club = (journey: string) =>
  sweepable({
    "server.mjs": readFileSync(join(import.meta.dirname, "club-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf(journey),
    "stations/members.ts": `import { defineStation, invariant } from "gauntlet-harness";
      export default defineStation("members", { tables: ["members"], checks: [
        invariant("no debt", { over: "select id, credit from members", holds: ({ credit }) => credit >= 0 }),
      ] });`,
  });

export const foundIn = ({ findings }) => findings.map((one) => `${one.step}: ${one.class} ${one.kind}`).sort();
