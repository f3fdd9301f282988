import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { isAlive, PATIENTLY, SOLVE, scenario } from "./scenario.ts";

test("a second driver is refused; a killed one leaves no agent, and its worktree is resumed", async () => {
  const s = scenario({ roles: { builder: `[ $N = 1 ] && { ${SOLVE}; echo $$ > $NOTES/pid; sleep 600; }` } });
  const first = s.run();
  await expect.poll(() => s.note("pid"), PATIENTLY).not.toBe("");
  expect(await s.run()).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("already running") });
  expect((await s.gauntlet(["pack", "status"])).stdout).toContain("building");
  first.kill("SIGKILL");
  await first;
  await expect.poll(() => isAlive(s.note("pid")), PATIENTLY).toBe(false);

  const resumed = await s.run();
  expect(resumed.exitCode, resumed.all).toBe(0);
  expect(s.read("src/answer")).toBe("42\n");
});

test("a driver that is killed in every state, and just after the merge, lands the work once", async () => {
  const s = scenario();
  const moments = [
    "baseline",
    "builder assigned",
    "work is at",
    "acceptance answer",
    "critic assigned",
    "the critic passed",
    "final answer",
    "verifier assigned",
  ];
  for (const moment of moments) {
    const driver = s.run();
    driver.stderr.on("data", (text) => String(text).includes(moment) && driver.kill("SIGKILL"));
    await driver;
    const worktree = /^PWD=(.*)$/m.exec(s.note("builder.answer.1.env"))?.[1];
    // As a reboot would.
    if (worktree && moment === "critic assigned")
      rmSync(dirname(worktree), { recursive: true, force: true, maxRetries: 5 });
  }
  const realGit = which.sync("git");
  s.install("git", `#!/bin/sh\n"${realGit}" "$@" || exit\ncase "$*" in *--ff-only*) kill -9 $PPID;; esac\n`);
  await s.run();
  rmSync(join(s.notes, "git"));

  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(s.git("rev-list", "--count", "HEAD")).toBe("2");
  expect(s.read(".gauntlet/product-passport.md")).toContain("Changed: src/answer");
  expect(s.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("uncommitted work is never touched, whether it was there before the run or appears during it", async () => {
  const s = scenario({ roles: { verifier: "[ $N = 1 ] && echo mine > $ROOT/src/answer" } });
  s.git("config", "merge.autostash", "true");
  writeFileSync(join(s.root, "draft"), "mine");
  expect(await s.run()).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("Uncommitted: draft") });
  s.commit();

  expect((await s.run()).exitCode).toBe(1);
  expect([s.read("src/answer"), s.blocker().class]).toEqual(["mine\n", "BLOCKED_ACCESS"]);

  s.git("checkout", "-q", "src/answer");
  s.write("draft", "committed meanwhile");
  s.commit();
  await s.gauntlet(["pack", "retry"]);
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect([s.read("draft"), s.read("src/answer"), s.turns("verifier.answer")]).toEqual([
    "committed meanwhile",
    "42\n",
    2,
  ]);
});
