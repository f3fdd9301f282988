import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { isAlive, PACK, PATIENTLY, SOLVE, scenario } from "./scenario.ts";

function expectUnverified(s: ReturnType<typeof scenario>, run: { exitCode?: number; all?: string }) {
  expect(run.exitCode, run.all).toBe(1);
  expect(s.git("rev-parse", "HEAD")).toBe(s.base);
  expect(s.has(".gauntlet/product-passport.md")).toBe(false);
}

test("every way out of the scope discards the turn, and the next builder is told", async () => {
  const tricks = [
    ["echo x > stray; git add -A; git commit -qm x", "stray (added) is outside the scope"],
    ["git mv src/other moved", "moved (added) is outside the scope"],
    ["git mv notes src/notes", "notes (deleted) is outside the scope"],
    ["git update-index --assume-unchanged check.sh; echo true > check.sh", "check.sh (modified) is a test"],
    ["echo > src/a.test.js", "src/a.test.js (modified) is a test"],
    ["mkdir .gauntlet; echo > .gauntlet/manifest.yaml", "is part of the pack"],
    ["ln -s $NOTES src/link", "leads outside the repository"],
  ];
  const s = scenario({
    pack: { execution: { maximum_repairs: 10 } },
    files: { notes: "n", "src/other": "o", "src/a.test.js": "t" },
    roles: {
      builder: `${SOLVE}; case $N in ${tricks.map(([trick], index) => `${index + 1}) ${trick};;`).join(" ")} esac`,
    },
  });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  for (const [index, [, told]] of tricks.entries())
    expect(s.note(`builder.answer.${index + 2}.prompt`)).toContain(told);
  expect(s.git("diff", "--name-only", s.base, "HEAD")).toBe("src/answer");
});

test("a pack that is edited during the run stops it, and is refused afterwards", async () => {
  const s = scenario({ roles: { builder: `${SOLVE}; echo "# note" >> $ROOT/.gauntlet/manifest.yaml` } });
  expectUnverified(s, await s.run());
  expect(s.blocker().class).toBe("PACK_DEFECT");
  s.cast({});
  expect(await s.run()).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("fingerprint") });
  expect(s.has(".gauntlet/blocker.md")).toBe(true);
  expect((await s.run("--fresh")).exitCode).toBe(0);
});

test("a test that is weakened on the user's branch during the run verifies nothing", async () => {
  const s = scenario({
    roles: { builder: SOLVE, critic: "cd $ROOT; echo true > check.sh; git commit -qam weaker" },
  });
  expect((await s.run()).exitCode).toBe(1);
  expect(s.blocker().blockers[0].reason).toContain("check.sh");
  expect([s.read("src/answer"), s.turns("verifier.answer")]).toEqual(["0\n", 0]);
});

test("a reviewer that writes, cites nothing or cites another commit's evidence loses its turn", async () => {
  const critic = `case $N in 1) echo 1 > src/answer;; 2) GAUNTLET_EVIDENCE=[];; 3) GAUNTLET_EVIDENCE='["E-001"]';; esac`;
  const s = scenario({ pack: { execution: { maximum_failed_turns: 4 } }, roles: { critic, verifier: "touch new" } });
  const run = await s.run();
  expectUnverified(s, run);
  expect(run.stderr).toMatch(
    /wrote to src\/answer[\s\S]*cites no evidence[\s\S]*cites E-001, which is not[\s\S]*wrote to new/,
  );
});

test("nothing reaches the branch against the final critic", async () => {
  const s = scenario({ pack: { execution: { maximum_repairs: 1 } }, roles: { verifier: "say repair" } });
  expectUnverified(s, await s.run());
  expect(s.note("builder.answer.2.prompt")).toContain("said by verifier");
});

test("a crash, a timeout, an ignored file or a rewritten test passes nothing", async () => {
  const tests = Object.entries({
    crash: "echo ok; exit 3",
    signal: "echo ok; kill -9 $$",
    hang: "trap 'exit 0' TERM; echo ok; sleep 600 & wait",
    wrong: "echo no",
    ignored: "cat src/file.ignored",
    rewrite: "echo ok; echo true > check.sh",
  }).map(([id, script]) => ({
    id,
    command: ["sh", "-c", script],
    expect: { stdout_contains: "ok" },
    timeout_seconds: id === "hang" ? 0.2 : 600,
  }));
  const slices = [{ id: "all", builder: { scope: ["src"] }, acceptance_tests: tests.map(({ id }) => id) }];
  const s = scenario({
    pack: {
      execution: { maximum_repairs: 0 },
      "execution-dag": { slices },
      "acceptance-tests": { tests, protect: ["check.sh"] },
    },
    roles: { builder: "echo ok > src/file.ignored" },
  });
  expectUnverified(s, await s.run());
  expect(s.blocker().blockers[0].evidence.map(({ result }) => result)).toEqual([
    "exited with 3",
    "was killed by SIGKILL",
    "timed out after 0.2 s",
    'did not meet stdout_contains: "ok"',
    "exited with 1",
    "changed check.sh as it ran",
  ]);
});

test("edited evidence stops the slice until it is earned again, and edited state is refused", async () => {
  const s = scenario({
    roles: { verifier: `[ $N = 1 ] && for log in $ROOT/.gauntlet/runs/*/E-002.stdout.log; do echo x >> $log; done` },
  });
  expectUnverified(s, await s.run());
  expect(s.read(".gauntlet/blocker.md")).toContain("E-002 was edited");

  const database = new Database(join(s.root, ".gauntlet/run-state.sqlite"));
  const swap = (from: string, to: string) =>
    database.exec(`update slices set body = replace(body, '"state":"${from}"', '"state":"${to}"')`);
  swap("blocked", "integrated");
  expect(await s.run()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("was edited") });
  swap("integrated", "blocked");
  await s.gauntlet(["pack", "retry"]);
  expect((await s.run()).exitCode).toBe(0);
});

test("bad JSON, a crash and stray children each cost one turn at most", async () => {
  const s = scenario({
    roles: {
      builder: `case $N in 1) echo '{"verdict": '; exit;; 2) exit 9;; esac
        sleep 600 & echo $! > $NOTES/child
        if [ -e /proc/self ]; then setsid sleep 600 & echo $! > $NOTES/child2; fi; ${SOLVE}`,
    },
  });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(s.turns("builder.answer")).toBe(3);
  await expect.poll(() => [s.note("child"), s.note("child2")].filter(isAlive), PATIENTLY).toEqual([]);
});

test("a hang costs one turn", async () => {
  const execution = { turn_timeout_seconds: 1, maximum_failed_turns: 20 };
  const s = scenario({ pack: { execution }, roles: { builder: `[ $N = 1 ] && sleep 600; ${SOLVE}` } });
  const run = await s.run();
  expect(run.exitCode, run.all).toBe(0);
  expect(run.stderr).toContain("timed out after 1 s");
});

test("a builder has its own copy of the packages, and a write to the originals stops the run", async () => {
  const tests = [{ id: "answer", command: ["node", "-e", "process.exit(require('lib'))"] }];
  const s = scenario({
    pack: { "acceptance-tests": { tests } },
    files: { "node_modules/lib/index.js": "module.exports = 1" },
    roles: { builder: `[ $N = 2 ] && cd $ROOT; echo "module.exports = 0" > node_modules/lib/index.js` },
  });
  expectUnverified(s, await s.run());
  expect(s.turns("builder.answer")).toBe(2);
  expect(s.blocker().blockers[0].reason).toContain("Installed packages");
});

test("a test that the builder wrote itself is not passed off as proof", async () => {
  const s = scenario({
    pack: { "acceptance-tests": { tests: [{ id: "answer", command: ["sh", "src/gate.sh"] }] } },
    roles: { builder: "echo true > src/gate.sh" },
  });
  const limit = "The test answer is decided by src/gate.sh, which a builder wrote or changed.";
  expect((await s.run()).stdout).toContain(limit);
  expect(s.read(".gauntlet/product-passport.md")).toContain(limit);
});

test("a test whose program is missing is a defect of the pack, and costs no builder", async () => {
  const s = scenario({
    pack: { ...PACK, "acceptance-tests": { tests: [{ id: "answer", command: ["no-such-program"] }] } },
  });
  expectUnverified(s, await s.run());
  expect([s.blocker().class, s.turns("builder.answer")]).toEqual(["PACK_DEFECT", 0]);
});
