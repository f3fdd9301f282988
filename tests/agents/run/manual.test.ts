import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../../harness/agents/run/digest.ts";
import { CHECK, scenario } from "./scenario.ts";

test("the manual path keeps the driver's rules", async () => {
  const s = scenario();
  const pack = (...args: string[]) => s.gauntlet(["pack", ...args]);
  const assign = async (role: string) => JSON.parse((await pack("assign", "answer", "--role", role)).stdout);
  const pass = ({ token, evidence }) =>
    pack("transition", "answer", "--token", token, "--verdict", "pass", "--evidence", ...evidence);

  await pack("init", ".gauntlet/manifest.yaml");
  expect((await pack("next")).stdout).toBe("gauntlet pack assign answer --role builder");
  expect((await pack("assign", "answer", "--role", "verifier")).exitCode).toBe(64);
  const builder = await assign("builder");
  expect(builder.prompt).not.toContain(builder.token);
  expect((await pack("next")).stdout).toBe("gauntlet pack transition answer --token TOKEN --verdict complete");
  writeFileSync(join(builder.cwd, "src/answer"), "42\n");
  await pack("transition", "answer", "--token", builder.token, "--verdict", "complete");
  await pack("execute", "answer");

  const critic = await assign("critic");
  expect((await pass({ ...critic, token: builder.token })).exitCode).toBe(64);
  expect((await pass(critic)).exitCode).toBe(0);
  await pack("execute", "answer");
  await pass(await assign("verifier"));
  expect(s.git("rev-parse", "HEAD")).toBe(s.base);
  expect((await pack("execute", "answer")).stdout).toMatch(/^PASSED/);
  expect([s.read("src/answer"), s.has(".gauntlet/product-passport.md")]).toEqual(["42\n", true]);
});

test("a token expires", async () => {
  const s = scenario({ pack: { execution: { token_lifetime_seconds: 0.1 } } });
  await s.gauntlet(["pack", "init"]);
  const { token, expiresAt } = JSON.parse((await s.gauntlet(["pack", "assign", "answer", "--role", "builder"])).stdout);
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(expiresAt));
  const late = await s.gauntlet(["pack", "transition", "answer", "--verdict", "complete"], { GAUNTLET_TOKEN: token });
  expect(late).toMatchObject({ exitCode: 64, stderr: expect.stringContaining("expired") });
});

test("verified work waits for the release secret, which no agent or test inherits", async () => {
  const secret = "open sesame";
  const s = scenario({
    pack: { "stop-policy": { release_authority: { secret_sha256: sha256(secret) } } },
    files: { "check.sh": `env >> $NOTES/test.env; ${CHECK}` },
    env: { GAUNTLET_RELEASE_SECRET: secret, UNDER_ANOTHER_NAME: secret },
  });
  expect((await s.run()).exitCode).toBe(1);
  expect(s.blocker()).toMatchObject({ class: "BLOCKED_AUTHORITY", human_dependency: "authority" });
  expect(s.git("rev-parse", "HEAD")).toBe(s.base);
  for (const name of ["builder.answer.1", "critic.answer.1", "verifier.answer.1", "escalation.1", "test"]) {
    expect(s.note(`${name}.env`)).toContain("NOTES=");
    expect(s.note(`${name}.env`)).not.toContain(secret);
  }

  expect((await s.gauntlet(["pack", "authorize-release"], { GAUNTLET_RELEASE_SECRET: "guess" })).exitCode).toBe(64);
  await s.gauntlet(["pack", "retry"]);
  expect((await s.run()).exitCode).toBe(1);
  expect((await s.gauntlet(["pack", "authorize-release"])).exitCode).toBe(0);
  expect((await s.run()).exitCode).toBe(0);
  expect(s.read(".gauntlet/product-passport.md")).toContain("Release was authorized");
});
