import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { dismissFinding } from "../../harness/findings/audit/dismiss.ts";
import { readLedger } from "../../harness/findings/audit/read-ledger.ts";
import { readReproFile } from "../../harness/findings/repro/repro-file.ts";
import { readResult } from "../../harness/report/read-result.ts";
import { writeReports } from "../../harness/report/write-reports.ts";
import { merge } from "../../harness/sweep/shard/merge.ts";
import { SURFACE } from "../support/library.ts";
import { EVERY_BUG, idsOf, OPEN_IDS, STORED, storedLibrary } from "./stored.ts";

const RUN = "reports/2027-01-02T14-40-40-671Z-visit";

describe("what 0.1.0 stored", () => {
  test("AUDIT.md is read whole, and its upgrade changes only the format and the word for unconfirmed", async () => {
    const project = storedLibrary();
    const before = project.read("AUDIT.md").split("\n");
    const entries = await readLedger(project.root);
    expect(entries.map((entry) => `${entry.id} ${entry.state} ${entry.class}`)).toEqual([
      ...OPEN_IDS.map((id) => `${id} open ${id === "F-003" ? "unconfirmed" : "confirmed"}`),
      "F-001 closed confirmed",
    ]);

    await dismissFinding(project.root, "F-001", "The desk closes at night");
    const after = project.read("AUDIT.md").split("\n");
    expect(before.filter((line) => !after.includes(line))).toEqual([
      "<!-- gauntlet ledger format 1 -->",
      "### F-003 [suspected] [silent-wrong]",
    ]);
    expect(after).toContain("### F-003 [unconfirmed] [silent-wrong]");
    expect((await readLedger(project.root)).slice(0, -1)).toEqual(entries.slice(0, -1));
  });

  test.each(["library", "shop"])("every repro of the %s is read whole", (name) => {
    const root = join(STORED, name);
    for (const file of readdirSync(join(root, "repros"))) {
      const { format: _, ...stored } = parse(readFileSync(join(root, "repros", file), "utf8"));
      expect(readReproFile(root, `repros/${file}`)).toMatchObject(stored);
    }
  });

  test.each(["\r\n", "\r"])("a repro is the same with a byte order mark and %j for line ends", (ending) => {
    const [project, file] = [storedLibrary(), "repros/F-002-ea27743f5e.yaml"];
    const repro = readReproFile(project.root, file);
    project.write(file, `\ufeff${project.read(file).replaceAll("\n", ending)}`);
    expect(readReproFile(project.root, file)).toEqual(repro);
  });

  test("`report` finds its run, and every view can be made from its result.json", async () => {
    const project = storedLibrary();
    const { exitCode, stdout } = await project.gauntlet(["report", "visit", "--no-open"]);
    expect([exitCode, stdout]).toEqual([0, join(project.root, RUN, "report.html")]);

    const result = await readResult(join(project.root, RUN, "result.json"));
    expect(result).toMatchObject(JSON.parse(project.read(`${RUN}/result.json`)));
    await writeReports(join(project.root, RUN), result);
    for (const id of OPEN_IDS)
      for (const view of ["report.html", "junit.xml"]) expect(project.read(`${RUN}/${view}`)).toContain(id);
  });

  test("its shards merge under the same ids, and bring their repros", async () => {
    const project = storedLibrary();
    const [known] = await merge({ paths: [], config: project.root, failOn: "new" });
    expect([known.exitCode, idsOf(known.findings)]).toEqual([0, OPEN_IDS]);

    for (const name of ["AUDIT.md", "repros"]) rmSync(join(project.root, name), { recursive: true });
    const [fresh] = await merge({ paths: [], config: project.root });
    const recipes = fresh.findings.map(({ repro }) => readReproFile(project.root, repro).recipe.how);
    expect(recipes.sort()).toEqual(["crowd", "journey", "journey", "trial", "trial", "trial"]);
  });

  test("a sweep meets every open finding again under its id, and scores the corpus", async () => {
    const project = storedLibrary();
    expect((await project.gauntlet(["dismiss", "F-007", "--why", "Stock is counted at night"])).exitCode).toBe(0);
    const stillOpen = OPEN_IDS.slice(0, -1);
    const result = await project.sweep([...SURFACE, "--fail-on", "new"], EVERY_BUG);
    expect(result.replays.map(({ id, outcome }) => `${id} ${outcome}`).sort()).toEqual(
      stillOpen.map((id) => `${id} reproduced`),
    );
    expect(idsOf(result.findings)).toEqual(expect.arrayContaining(stillOpen));
    expect(await project.idsThatAre("closed")).toEqual(["F-001"]);
    expect(result.stations.flatMap(({ checks }) => checks)).toContainEqual(
      expect.objectContaining({ name: "shelf marks", verdict: "held", rows: 3 }),
    );
  });

  test("a repro exits 1, and 0 once its bug is fixed", async () => {
    const project = storedLibrary();
    expect((await project.gauntlet(["replay", "F-005"], { BUG: "twice" })).exitCode).toBe(1);
    expect((await project.gauntlet(["replay", "F-005"], { BUG: "" })).exitCode).toBe(0);
  });
});
