import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { makeProject, REPO, scratchFolder } from "../support/project.ts";

test.each([
  ["nightly.yml", "sweep"],
  ["sharded.yml", "merge"],
])("%s pushes the ledger and the repros, and nothing else", async (file, job) => {
  const { steps } = parse(readFileSync(join(REPO, "examples/workflows", file), "utf8")).jobs[job];
  const commitStep = steps.at(-1).run;
  const remote = scratchFolder();
  const project = makeProject({ "app.js": "" });
  const bash = (script: string) => execa("bash", ["-ec", script], { cwd: project.root, env: { REMOTE: remote } });
  await bash(`
    git init --bare --initial-branch main "$REMOTE"
    git init --initial-branch main
    git add app.js
    git -c user.name=test -c user.email=test@example.test commit --message Start
    git remote add origin "$REMOTE"
    git push --set-upstream origin main`);

  project.write("app.js", "// changed by the run");
  project.write("AUDIT.md", "# Audit\n");
  await bash(commitStep);
  project.write("repros/F-001-abcdef.yaml", "format: 1\n");
  await bash(commitStep);
  await bash(commitStep);

  const { stdout } = await bash(`git -C "$REMOTE" log --format= --name-only main`);
  expect(stdout.split("\n")).toEqual(["repros/F-001-abcdef.yaml", "AUDIT.md", "app.js"]);
});

test.each(["nightly.yml", "sharded.yml"])("in %s, a signal to a step's process reaches Gauntlet", async (file) => {
  const { jobs } = parse(readFileSync(join(REPO, "examples/workflows", file), "utf8"));
  const scripts = Object.values(jobs).flatMap(({ steps }) => steps.map(({ run }) => run ?? ""));
  const commands = scripts.filter((script) => /gauntlet (sweep|restore|merge)/.test(script));
  expect(commands).toHaveLength(file === "nightly.yml" ? 3 : 2);
  const root = scratchFolder();
  mkdirSync(join(root, "node_modules/.bin"), { recursive: true });
  writeFileSync(join(root, "node_modules/.bin/gauntlet"), "#!/bin/sh\necho $$\n", { mode: 0o755 });
  for (const command of commands) {
    // The runner gives bash a file. With -c, bash would exec a lone command by itself.
    writeFileSync(join(root, "step.sh"), command);
    const step = execa("bash", ["-e", "step.sh"], { cwd: root });
    expect(Number((await step).stdout)).toBe(step.pid);
  }
});
