import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO } from "../support/project.ts";
import { ENV_PASSWORD, ticketApp } from "./ticket-app.ts";

test("the tutorial's files and commands lead from a bare app to a confirmed race", { tags: ["slow"] }, async () => {
  const app = ticketApp();
  const printed = new Map<string, string>();
  const blocks = readFileSync(join(REPO, "docs/tutorial.md"), "utf8").matchAll(/^```(sh|ts)\n(.*?)^```/gms);
  for (const [, language, text] of blocks) {
    if (language === "ts") app.write(/^\/\/ (\S+)/.exec(text)[1], text);
    for (const [, command, expected = 0] of text.matchAll(/^npx gauntlet (.+?)(?: +# exits (\d))?$/gm)) {
      const { exitCode, all } = await app.gauntlet(command.split(" "));
      expect(exitCode, `${command}\n${all}`).toBe(Number(expected));
      printed.set(command, all);
      // The app writes nothing late, and the wait for that is most of a sweep's time.
      if (command === "init")
        app.write(
          "gauntlet.config.ts",
          app.read("gauntlet.config.ts").replace("local: {", "$& settle: { lateWriteMs: 50 },"),
        );
    }
  }
  expect(printed.size).toBe(8);
  expect([...printed.values(), app.read("gauntlet.config.ts")].join()).not.toContain(ENV_PASSWORD);

  const page = printed.get("report --no-open").trim();
  const result = JSON.parse(readFileSync(page.replace("report.html", "result.json"), "utf8"));
  expect(result.findings).toContainEqual(
    expect.objectContaining({ class: "confirmed", kind: "race", step: "Book the last seat" }),
  );
  const drafted = result.stations.flatMap(({ checks }) => checks).filter(({ strength }) => strength === "invariant");
  // `show_id` has a foreign key, so a check of it could never fail. The database starts with no ticket to learn from.
  expect(drafted.map(({ name }) => name).sort()).toEqual([
    "shows.ticket_count counts its tickets",
    "tickets.user_id points at a row of users",
  ]);
  for (const check of drafted) expect(check.caught, check.name).toBeGreaterThan(0);

  const first = JSON.parse(
    (await app.gauntlet(["sweep", "--journey", "first-visit", "--depth", "surface", "--json", "--no-audit"])).stdout,
  );
  expect(first.steps[1].changes).toContainEqual(expect.objectContaining({ table: "users", inserted: 1 }));
});
