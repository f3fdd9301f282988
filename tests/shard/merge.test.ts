import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { IN_ANOTHER_SHARD } from "../../harness/checks/stations/rank.ts";
import { combine } from "../../harness/sweep/shard/combine.ts";
import { merge } from "../../harness/sweep/shard/merge.ts";
import { readShardFile } from "../../harness/sweep/shard/shard-file.ts";
import { COUNTER_APP } from "../package/counter-app.ts";
import { makeProject } from "../support/project.ts";

const [FIRST, SECOND] = ["reports/shards/shard-1-of-2.json", "reports/shards/shard-2-of-2.json"];
const machines = [makeProject(COUNTER_APP), makeProject(COUNTER_APP)];
let first: string;
let second: string;

// The flaw shows only to the crowd at `deposits`, which falls to the first shard.
beforeAll(async () => {
  const runs = await Promise.all(
    machines.map((machine, place) => machine.gauntlet(["sweep", "--shard", `${place + 1}/2`], { FLAW: "1" })),
  );
  expect(
    runs.map(({ exitCode }) => exitCode),
    runs.map(({ all }) => all).join("\n"),
  ).toEqual([1, 0]);
  [first, second] = [machines[0].read(FIRST), machines[1].read(SECOND)];
});

function edited(text: string, edit: (file) => void) {
  const file = JSON.parse(text);
  edit(file);
  return JSON.stringify(file);
}

test("a shard writes neither the ledger nor a repro", () => {
  for (const { root } of machines)
    expect(["AUDIT.md", "repros"].filter((name) => existsSync(join(root, name)))).toEqual([]);
});

test("a merge gives one report, one ledger update and a repro that replays on another machine", async () => {
  const project = makeProject({ ...COUNTER_APP, "in/a/shard-1-of-2.json": first, "in/b/shard-2-of-2.json": second });
  const run = await project.gauntlet(["merge", "in", "--json"]);
  expect(run.exitCode, run.all).toBe(1);
  const result = JSON.parse(run.stdout);
  expect(result.shard).toBeUndefined();
  expect(result.doubts).toEqual([]);
  expect(result.findings).toMatchObject([{ id: "F-001", class: "confirmed", station: "deposits" }]);
  expect(
    Object.fromEntries(result.stations.map(({ name, depth, checks }) => [name, [depth, checks[0].verdict]])),
  ).toEqual({
    deposits: ["deep", "broken"],
    notes: ["deep", "held"],
  });
  expect(JSON.stringify(result.coverage)).not.toContain(IN_ANOTHER_SHARD);
  expect(project.read(`reports/${result.run}/report.html`)).toContain("F-001");
  expect(project.read("AUDIT.md").match(/: exit \d/g)).toEqual([": exit 1"]);
  expect(project.read(result.findings[0].repro)).toContain("bigint");
  expect((await project.gauntlet(["replay", "F-001"], { FLAW: "1" })).exitCode).toBe(1);
});

describe("what is not one whole sweep", () => {
  const mergeOf = (files: Record<string, string>) => {
    const project = makeProject({ ...COUNTER_APP, ...files });
    return { root: project.root, merging: merge({ paths: [], config: project.root }) };
  };

  test.each([
    ["is missing", () => ({})],
    ["did not finish", () => ({ [FIRST]: edited(first, (file) => file.parts.pop()) })],
  ])("a shard that %s is no pass", async (fate, files) => {
    const [result] = await mergeOf({ ...files(), [SECOND]: second }).merging;
    expect(result).toMatchObject({ exitCode: 2, findings: [] });
    expect(result.doubts[0]).toContain(`Shard 1/2 ${fate}`);
  });

  test("a missing shard loses no finding, and closes none", async () => {
    const passed = { id: "F-009", fingerprint: "abcdef", outcome: "passed" };
    const [result] = await mergeOf({ [FIRST]: edited(first, (file) => file.parts[0].result.replays.push(passed)) })
      .merging;
    expect(result).toMatchObject({ exitCode: 1, replays: [{ outcome: "not-run" }] });
  });

  test("no shard at all is no pass", async () => {
    await expect(mergeOf({}).merging).rejects.toMatchObject({ exitCode: 2 });
  });

  const other = (change: object) => () => ({ [SECOND]: edited(second, (file) => Object.assign(file.sweep, change)) });
  test.each([
    ["a doubled shard", () => ({ [SECOND]: first }), "are both shard 1/2"],
    ["another seed", other({ seed: 5 }), "--seed: none against 5"],
    ["another split", other({ total: 3 }), "number of shards: 2 against 3"],
    ["another commit", other({ commit: "abc" }), "git commit"],
    ["another night", other({ ciRun: "yesterday" }), "CI run"],
    [
      "another project",
      () => ({ "stations/notes.ts": `${COUNTER_APP["stations/notes.ts"]}\n// more` }),
      "another config",
    ],
    ["a file that was cut short", () => ({ [SECOND]: second.slice(0, 99) }), "is not a shard's file"],
    ["a newer format", () => ({ [SECOND]: '{"format":3}' }), "Upgrade"],
    [
      "a picture outside its folder",
      () => ({ [SECOND]: edited(second, (file) => Object.assign(file.parts[0].pictures, { "../x.jpg": "" })) }),
      "is not a shard's file",
    ],
  ])("%s is refused, and nothing is written", async (_, files, message) => {
    const { root, merging } = mergeOf({ [FIRST]: first, [SECOND]: second, ...files() });
    await expect(merging).rejects.toMatchObject({ exitCode: 64, message: expect.stringContaining(message) });
    expect(existsSync(join(root, "AUDIT.md"))).toBe(false);
  });
});

describe("parts that disagree", () => {
  const combinedAfter = async (edit: (results) => void) => {
    const files = await Promise.all(
      [FIRST, SECOND].map((path, place) => readShardFile(join(machines[place].root, path))),
    );
    const parts = files.map((file) => file.parts[0]);
    edit(parts.map(({ result }) => result));
    return combine(parts).result;
  };
  const noteCheck = (result) => result.stations.find(({ name }) => name === "notes").checks[0];

  test("a check with no rows in one part is verified by the other", async () => {
    const result = await combinedAfter(([one]) => Object.assign(noteCheck(one), { verdict: "unverified", rows: 0 }));
    expect([noteCheck(result).verdict, result.doubts]).toEqual(["held", []]);
  });

  test("a check that threw after it had held stays unverified", async () => {
    const result = await combinedAfter(([, two]) =>
      Object.assign(noteCheck(two), { verdict: "unverified", reason: "It threw." }),
    );
    expect(result.doubts).toEqual(['"a note has words" at notes is unverified. It threw.']);
  });

  test("a station that each left to the other is a doubt, and one that its owner ranked lower is a gap", async () => {
    const skipped = (why: string) =>
      combinedAfter(([, two]) => two.coverage.notWalked.push({ what: "A deep pass of notes", why }));
    expect((await skipped(IN_ANOTHER_SHARD)).doubts).toEqual([expect.stringContaining("notes fell to no shard")]);
    const ranked = await skipped("It ranks below the top 5.");
    expect(ranked.doubts).toEqual([]);
    expect(ranked.coverage.notWalked).toContainEqual({
      what: "A deep pass of notes",
      why: "It ranks below the top 5.",
    });
  });

  test("the merged run is no older than any part", async () => {
    const startedAt = "2999-01-01T00:00:00.000Z";
    expect((await combinedAfter(([, two]) => Object.assign(two, { startedAt }))).startedAt).toBe(startedAt);
  });

  test("the worst restore wins", async () => {
    const restore = { status: "incomplete", left: [{ table: "notes", key: "id=1", reason: "locked" }] };
    expect((await combinedAfter(([, two]) => Object.assign(two, { restore }))).restore).toEqual(restore);
  });
});
