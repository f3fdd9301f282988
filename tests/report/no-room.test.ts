import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLedger } from "../../harness/findings/audit/read-ledger.ts";
import { requireRoomForReports } from "../../harness/report/run-folders.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";
import { UsageError } from "../../harness/support/errors.ts";
import { publish } from "../../harness/sweep/publish.ts";
import { scratchFolder } from "../support/project.ts";
import { aFinding, aResult } from "./sample-result.ts";

function published(root: string, findings, pictures = new Map()) {
  const place = { project: { root, config: {} }, secrets: new Secrets() };
  return publish(place, aResult({ findings }), { audit: true, failOn: "any", reproducibles: [], pictures });
}

test("the test for room leaves nothing behind, and refuses a file in the folder's place", async () => {
  const [free, taken] = [scratchFolder(), scratchFolder()];
  await requireRoomForReports(free);
  expect(readdirSync(join(free, "reports"))).toEqual([".gitignore"]);
  writeFileSync(join(taken, "reports"), "");
  await expect(requireRoomForReports(taken)).rejects.toThrow(UsageError);
});

test("a run whose reports folder has gone keeps its findings, and is no pass without them", async () => {
  const root = scratchFolder();
  writeFileSync(join(root, "reports"), "");
  expect(await published(root, [])).toMatchObject({
    exitCode: 2,
    run: "",
    doubts: [expect.stringContaining("reports")],
  });
  expect(await published(root, [aFinding()])).toMatchObject({ exitCode: 1, findings: [{ id: "F-001" }] });
  expect(await readLedger(root)).toHaveLength(1);
});

test("so does a run that can write only some of its reports", async () => {
  const pictures = new Map([["result.json/001.jpg", Buffer.alloc(1)]]);
  expect(await published(scratchFolder(), [], pictures)).toMatchObject({ exitCode: 2, run: "" });
});
