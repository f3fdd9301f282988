import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { journeyOf, sweepable } from "../support/library.ts";

test("a visitor gets a form token of their own, and then closes the actor's ticket", async () => {
  const result = await sweepable({
    "server.mjs": readFileSync(join(import.meta.dirname, "desk-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf(`
      const submit = async (form) => {
        const page = await (await request.get("/")).text();
        const [, action, csrf] = [...page.matchAll(/action="(.*?)".*?value="(.*?)"/g)].at(-1);
        await request.post(action, { form: { csrf, ...form } });
      };
      await step("Open", () => submit({ email: actor.email }));
      await step("Close", () => submit({}));`),
  }).sweep(["--step", "Close"]);
  expect(result.findings).toMatchObject([{ step: "Close", class: "confirmed", kind: "wrong-person" }]);
  const trials = result.stations.flatMap((station) => station.trials);
  expect(trials.filter(({ reason }) => reason === "no-second-actor")).toEqual([]);
});
