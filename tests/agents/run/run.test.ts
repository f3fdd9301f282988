import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { launchTestBrowser } from "../../support/browser.ts";
import { dag, SOLVE, scenario } from "./scenario.ts";

const PASSPORT = ".gauntlet/product-passport.md";

test("the smallest pack passes, after a repair that was shown the failing output", async () => {
  const s = scenario({ roles: { builder: "echo $((40 + N)) > src/answer" } });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(run.stdout).toMatch(/^PASSED/);
  expect(s.note("builder.answer.2.prompt")).toContain("the answer is 41");
  expect(s.note("critic.answer.1.prompt")).not.toContain("said by builder");
  expect(s.read("src/answer")).toBe("42\n");
  expect(s.read(PASSPORT)).toContain(`1 clean-room run of commit \`${s.git("rev-parse", "HEAD")}\``);
  expect(s.git("status", "--porcelain", "-uall")).toBe("?? .gauntlet/manifest.yaml");
  expect(s.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(s.git("branch")).toBe("* main");

  expect((await s.run()).exitCode).toBe(0);
  expect([s.turns("builder.answer"), s.turns("critic.answer"), s.turns("verifier.answer")]).toEqual([2, 1, 1]);

  // The old evidence says nothing about a later commit.
  s.write("src/answer", "7\n");
  s.commit();
  s.cast({ builder: "true" });
  expect((await s.run()).exitCode).toBe(1);
  expect(s.has(PASSPORT)).toBe(false);
  expect(s.git("status", "--porcelain")).toBe("");
});

test("a dependent slice starts from its dependency, and cannot break it", async () => {
  const s = scenario({
    pack: dag({ second: { test: "test -f src/second", after: ["first"] }, first: { test: "test -f src/first" } }),
    roles: {
      builder: `ls src > "$TURN.$N.saw"; touch src/first src/$GAUNTLET_SLICE; [ $GAUNTLET_SLICE$N = second1 ] && rm src/first`,
    },
  });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(s.note("builder.second.1.saw")).toContain("first");
  expect(s.note("builder.second.2.prompt")).toMatch(/Final verification failed.*first exited with 1/);
  expect(s.git("ls-files", "src").split("\n")).toEqual(["src/answer", "src/first", "src/second"]);
});

test("builders run side by side up to the limit, and a later one is replayed or told of its conflict", async () => {
  const holds = (id: string) => ({ test: `test -f src/${id}` });
  const s = scenario({
    pack: {
      execution: { maximum_parallel_builders: 3 },
      ...dag({ a: holds("a"), b: holds("b"), c: holds("c"), d: holds("d") }),
    },
    roles: {
      builder: `case $GAUNTLET_SLICE in
        a) await $NOTES/builder.b; await $NOTES/builder.c; echo a > src/answer;;
        b) await $ROOT/src/a;;
        c) await $ROOT/src/a; echo c > src/answer;;
        d) ls src > $NOTES/d-saw;;
      esac; touch src/$GAUNTLET_SLICE`,
    },
  });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(run.stderr).toContain("[b] replayed onto");
  expect(s.note("builder.c.2.prompt")).toMatch(/conflicts[\s\S]*\+c/);
  expect(s.note("d-saw")).toMatch(/^a$/m);
  expect(s.git("rev-list", "--count", "HEAD")).toBe("5");
});

test("a blocked slice leaves independent ones alone, and can be retried", async () => {
  const s = scenario({
    pack: dag({
      stuck: { test: "test -f src/stuck" },
      waits: { test: "true", after: ["stuck"] },
      free: { test: "test -f src/free" },
    }),
    roles: {
      builder: `[ $GAUNTLET_SLICE = stuck ] && say blocked '"human_dependency": "credentials"'; touch src/free`,
      escalation: `say blocked '"question": "May I have the key?"'`,
    },
  });
  const run = await s.run();
  expect([run.exitCode, run.stdout.split(":")[0]]).toEqual([1, "PARTIAL"]);
  expect(s.blocker()).toMatchObject({
    class: "BLOCKED_ACCESS",
    human_dependency: "credentials",
    question: "May I have the key?",
    integrated: ["free"],
    not_started: [{ slice: "waits", waits_for: ["stuck"] }],
  });
  expect([s.has("src/free"), s.has(PASSPORT)]).toEqual([true, false]);

  s.cast({ builder: "touch src/stuck" });
  expect((await s.gauntlet(["pack", "retry", "stuck"])).exitCode).toBe(0);
  expect((await s.run()).exitCode).toBe(0);
  expect(s.has(".gauntlet/blocker.md")).toBe(false);
  expect(s.read(PASSPORT)).toContain("The test waits passed before any change");
});

test.each([
  ["STAGNANT", {}, "true", 3],
  ["REPAIRABLE", { maximum_repairs: 1 }, "echo $N > src/answer", 2],
  ["BLOCKED_AUTHORITY", { maximum_turns: 1 }, SOLVE, 1],
  ["BLOCKED_AUTHORITY", { maximum_cost_usd: 1 }, `echo $N > src/answer; say complete '"cost_usd": 0.6'`, 2],
])("a bound stops the run as %s: %j", async (failureClass, execution, builder, turns) => {
  const escalation = `say blocked '"human_dependency": "taste", "question": "Which would you like?"'`;
  const s = scenario({ pack: { execution }, roles: { builder, escalation } });
  expect((await s.run()).stdout).toMatch(/^BLOCKED/);
  const dependency = failureClass === "BLOCKED_AUTHORITY" ? "spending" : "none";
  expect(s.blocker()).toMatchObject({ class: failureClass, human_dependency: dependency, question: "" });
  expect(s.turns("builder.answer")).toBe(turns);
  expect(s.git("rev-parse", "HEAD")).toBe(s.base);
});

test("the time bound cuts a turn short", async () => {
  const s = scenario({ pack: { execution: { maximum_minutes: 0.01 } }, roles: { builder: "sleep 600" } });
  await s.run();
  expect(s.blocker().blockers[0].reason).toContain("maximum_minutes");
});

test("experiments decide by their rules, and only what they gate is stopped", async () => {
  const ids = ["fits", "unclear", "crashes", "unmapped", "doubtful"];
  const experiment = (id: string, script: string) => ({
    id,
    slices: [id],
    command: ["sh", "-c", script],
    hypotheses: [
      { id: "comma", when: { stdout_contains: "," }, guidance: "Use commas." },
      { id: "tab", when: { stdout_contains: "tab" } },
    ],
  });
  const s = scenario({
    pack: {
      ...dag(Object.fromEntries(ids.map((id) => [id, { test: "true" }]))),
      experiments: [
        experiment("fits", "echo a,b"),
        experiment("unclear", "echo tab,b"),
        experiment("crashes", "echo a,b; kill -9 $$"),
      ],
      uncertainties: [{ id: "doubt", question: "Which?", critical: true, slices: ["doubtful"] }],
      "semantic-mappings": [{ source: "tax", status: "unknown", slices: ["unmapped"] }],
    },
  });
  await s.run();
  expect(s.note("builder.fits.1.prompt")).toContain("Use commas.");
  expect(s.blocker().blockers.map((blocker) => `${blocker.class} ${blocker.reason}`)).toEqual([
    "BLOCKED_SEMANTICS The experiment unclear is INCONCLUSIVE.",
    "BLOCKED_SEMANTICS The experiment crashes is INCONCLUSIVE.",
    'BLOCKED_SEMANTICS The required mapping of "tax" is unknown.',
    "BLOCKED_SEMANTICS No experiment settled the critical uncertainty doubt: Which?",
  ]);
});

test("judges see both orders, and a panel that follows the letter sends the slice back", async () => {
  const criteria = [
    { id: "best", question: "Which is better?", command: ["cat", "src/answer"], reference: "reference.txt" },
  ];
  const s = scenario({
    pack: { "critic-protocol": { qualitative: { judges: 3, criteria } } },
    files: { "reference.txt": "41\n" },
    roles: {
      judge: `cat A.txt >> $NOTES/first; ls -A > $NOTES/folder
        if [ $N -le 3 ] || grep -q 42 A.txt; then say complete '"choice": "A"'; else say complete '"choice": "B"'; fi`,
    },
  });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(new Set(s.note("first").split("\n").slice(0, 2))).toEqual(new Set(["41", "42"]));
  expect(s.note("folder")).toBe("A.txt\nB.txt\n");
  expect(s.note("judge.1.prompt")).not.toMatch(/candidate|reference/);
  expect(s.note("builder.answer.2.prompt")).toContain("best INCONCLUSIVE");
  expect(s.read(PASSPORT)).toContain("best WON: 3 of 3");
});

test("the progress page is live, has real times, and keeps text as text", async () => {
  const outcome = "<img src=x onerror=alert(1)> | 42";
  const s = scenario({
    pack: { objective: { outcome } },
    roles: { builder: `cp $ROOT/.gauntlet/progress.html $NOTES/live; ${SOLVE}` },
  });
  const before = new Date().toISOString();
  await s.run();
  expect(s.note("live")).toMatch(/http-equiv="refresh"[\s\S]*>building</);
  expect(s.read(PASSPORT)).toContain("\\<img src=x onerror=alert(1)\\> \\| 42");

  const browser = await launchTestBrowser();
  try {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(join(s.root, ".gauntlet/progress.html")).href);
    expect(await page.locator("h1").textContent()).toBe(outcome);
    expect(await page.locator(".state").allTextContents()).toEqual(["PASSED", "integrated"]);
    const times = await page.locator("time").evaluateAll((all) => all.map((time) => time.getAttribute("datetime")));
    expect(times.length).toBeGreaterThan(8);
    expect(times.filter((time) => time < before || time > new Date().toISOString())).toEqual([]);
  } finally {
    await browser.close();
  }
});
