import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FEES, library, SURFACE, stationOf } from "../support/library.ts";

test("on the second night the new finding leads, points into the source, and replays after --no-audit", async () => {
  const project = library({ "stations/lending.ts": stationOf([FEES]) });
  await project.sweep(SURFACE, { BUG: "short-fee" });
  const bugs = { BUG: "short-fee,swallow" };
  const night = await project.sweep([...SURFACE, "--fail-on", "new", "--no-audit"], bugs);
  const fresh = night.findings.find(({ status }) => status === "new");
  expect(night.status).toBe(1);
  expect(night.report("report.html")).toContain("1 new, 1 known");
  expect(night.report("report.html").match(/<details class="card finding.*?>/g)).toEqual([
    expect.stringContaining('id="F-002" open'),
    expect.stringContaining('id="F-001">'),
  ]);

  const { file = "", line = 0 } = fresh?.source?.[0] ?? {};
  expect(project.read(file).split("\n")[line - 1]).toContain("last_loan_at");

  expect(readdirSync(join(project.root, "repros"))).toHaveLength(1);
  const [, command = ""] = /class="command">gauntlet (.*?)</.exec(night.report("report.html")) ?? [];
  expect((await project.gauntlet(command.split(" "), bugs)).exitCode).toBe(1);
});
