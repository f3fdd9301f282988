import { rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import flaws from "../../fixtures/credits/flaws.json";
import { CLI } from "../support/project.ts";
import { trialsIn } from "./points.ts";

const app = process.env.CREDITS_APP ?? expect.unreachable("Run this with `npm run test:redis`.");
const TIMEOUT_MS = 600_000;

async function sweep(flaw: string, ...flags: string[]) {
  for (const left of ["AUDIT.md", "repros"]) rmSync(join(app, left), { recursive: true, force: true });
  const args = [CLI, "sweep", "--spec", "e2e/wallet.spec.ts", "--seed", "1", "--json", ...flags];
  const { stdout, stderr, exitCode } = await execa(process.execPath, args, {
    cwd: app,
    env: { FLAW: flaw },
    reject: false,
  });
  expect(stdout, stderr).not.toBe("");
  const results = [JSON.parse(stdout)].flat();
  return { exitCode, findings: results.flatMap(({ findings }) => findings), trials: results.flatMap(trialsIn) };
}

test("the sound app's unchanged specs give no finding", { timeout: TIMEOUT_MS }, async () => {
  const { exitCode, findings, trials } = await sweep("");
  expect({ exitCode, findings }).toEqual({ exitCode: 0, findings: [] });
  expect(trials).toContain("Top up job-twice held added-nothing");
});

test.each(flaws)("they find $name", { timeout: TIMEOUT_MS }, async ({ name, test, steps: [step], trial }) => {
  const { exitCode, findings, trials } = await sweep(name, "--grep", test, "--step", step);
  expect({ exitCode, findings }).toMatchObject({ exitCode: 1, findings: [{ class: "confirmed", step }] });
  expect(trials).toContainEqual(expect.stringContaining(`${step} ${trial} broken`));
});
