import { afterEach, expect, test, vi } from "vitest";
import { readProjectBar } from "../../../harness/agents/prompt/brief/project-bar.ts";
import { makeProject } from "../../support/project.ts";
import { NO_SETTINGS, startModel } from "./rig.ts";

const project = makeProject({
  "gauntlet.config.ts": `export default { targets: { local: { app: { command: "node app.js" }, database: {} } } };`,
  "journeys/pay.ts": `import { defineJourney } from "gauntlet-harness";
    export default defineJourney("checkout", async () => {});`,
  "repros/F-001.yaml": "format: 1\n",
  "AUDIT.md": `# Audit

## Open findings

### F-001 [confirmed] Totals are a cent short
<!-- gauntlet finding {"fingerprint":"9c1f04","target":"local","journey":"checkout"} -->
- **Where:** orders.total_cents
- **Claim:** A total is the sum of its lines.
- **Reality:** Order 7 holds 11, not 12.

### F-002 [suspected] Typed in with no repro

## Closed findings

### F-003 [confirmed] Long gone
`,
});
const run = (args: string[], url = "") =>
  project.gauntlet(["prompt", ...args], { ...NO_SETTINGS, GAUNTLETX_VLLM_URL: url });
afterEach(() => vi.restoreAllMocks());
const OUT_OF_BOUNDS =
  /out of bounds.*gauntlet\.config\.ts, journeys\/, stations\/, shadows\/, repros\/, AUDIT\.md.*automatic fail/;

test("--finding makes the replay the bar, whatever bar the model prefers", async () => {
  const { exitCode, stdout } = await run(["--raw", "--finding", "f-001"], (await startModel()).url);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^### BAR\n`gauntlet replay F-001` exits 0/);
  expect(stdout).not.toMatch(/Real kart footage|may never be reached/);
  expect(stdout).toContain("> Reality: Order 7 holds 11, not 12.");
  expect(stdout).toContain("`gauntlet sweep --journey checkout --target local --fail-on new` must exit 0");
  expect(stdout).toMatch(OUT_OF_BOUNDS);
});

test("--journey makes the whole sweep the bar", async () => {
  const { stdout } = await run(["--quiet", "--journey", "checkout"]);
  expect(stdout).toContain("The check is `gauntlet sweep --journey checkout`.");
  expect(stdout).toMatch(OUT_OF_BOUNDS);
});

test.each([
  [{ finding: "F-009" }, 'no finding "F-009"'],
  [{ finding: "F-002" }, "no repro"],
  [{ finding: "F-003" }, "is closed"],
  [{ journey: "chekout" }, 'Did you mean "checkout"'],
])("%j cannot be a bar", async (asked, message) => {
  vi.spyOn(process, "cwd").mockReturnValue(project.root);
  await expect(readProjectBar(asked)).rejects.toMatchObject({
    exitCode: 64,
    message: expect.stringContaining(message),
  });
});
