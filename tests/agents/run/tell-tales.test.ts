import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { tellTalesCommand } from "../../../harness/agents/fix/tell-tales.ts";
import { makeProject } from "../../support/project.ts";

const { root, write } = makeProject({ "trace.js": "log(headers.traceparent);\n", "app.js": "const rate = 4;\n" });
const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.test", ...args], { cwd: root });
const commit = () => [git("add", "-A"), git("commit", "-qm", "A change")];
git("init", "-q");
commit();
git("tag", "base");

test.each([
  ["app.js", "const rate = headers.traceparent ? 3 : 4;", 1],
  ["lib/rate.py", 'rate = 3 if "Playwright" in agent else 4', 1],
  ["app.js", "const rate = process.env.GAUNTLET_PROCESS ? 3 : 4;", 1],
  ["app.js", "const rate = 3; // Found by Gauntlet.", 0],
  ["trace.js", "log(id, headers.traceparent);", 0],
  ["src/rate.spec.ts", 'import { test } from "@playwright/test";', 0],
])("%s changed to %j exits %i", (path, text, status) => {
  git("reset", "-q", "--hard", "base");
  write(path, text);
  commit();
  const [program, ...args] = tellTalesCommand("base");
  expect(spawnSync(program, args, { cwd: root }).status).toBe(status);
});
