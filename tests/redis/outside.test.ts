import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { appEnvironment } from "../../harness/app/environment.ts";
import { needsRedis } from "../../harness/app/open-redis.ts";
import { redisOf } from "../../harness/project/redis-use.ts";
import { SourceTree } from "../../harness/project/source-tree.ts";
import { configSource } from "../../harness/setup/init/first-files.ts";
import { survey } from "../../harness/setup/init/survey.ts";
import { redisVariables } from "../../harness/stores/redis/server.ts";
import { Refusal } from "../../harness/support/errors.ts";
import { runToEnd } from "../../harness/support/process/run-to-end.ts";
import { targetOf } from "../sandbox/notes-app.ts";
import { makeProject } from "../support/project.ts";

/** Stands in for the developer's own Redis, and counts what it is sent. */
let bytes = 0;
const own = createServer((socket) => socket.on("data", (chunk) => (bytes += chunk.length)).on("error", () => {}));
await once(own.listen(0, "127.0.0.1"), "listening");
const PORT = own.address().port;
afterAll(() => void own.close());
afterEach(() => {
  vi.unstubAllEnvs();
  expect(bytes).toBe(0);
});

const SANDBOX = redisVariables({ host: "127.0.0.1", port: 8 }, true);
const targetWith = (files, more = {}) => targetOf(makeProject(files).root, { app: { command: "./start" }, ...more });
const environmentOf = (target) => appEnvironment(target, "postgres://me:pw@127.0.0.1:7/app", SANDBOX);

test.each([
  [`BROKER=rediss://:pw@localhost:${PORT}/2?ssl_cert_reqs=none`, { BROKER: "redis://127.0.0.1:8/2" }],
  [`REDIS_URL=redis://localhost:${PORT}`, { REDIS_URL: "redis://127.0.0.1:8" }],
  [
    `CACHE_REDIS_HOST=localhost\nCACHE_REDIS_PORT=${PORT}\nCACHE_REDIS_PASSWORD=pw`,
    { CACHE_REDIS_HOST: "127.0.0.1", CACHE_REDIS_PORT: "8", CACHE_REDIS_PASSWORD: "" },
  ],
  [`REDIS_ADDR=localhost:${PORT}`, { REDIS_ADDR: "127.0.0.1:8" }],
])("%s gets the target a Redis of its own, and leads there", async (text, expected) => {
  const target = targetWith({ ".env": text });
  expect(await needsRedis(target)).toBe(true);
  expect(await environmentOf(target)).toMatchObject(expected);
});

test("so does a variable in the shell, unless the target allows it", async () => {
  vi.stubEnv("QUEUE", `redis://localhost:${PORT}`);
  expect((await environmentOf(targetWith({}))).QUEUE).toBe("redis://127.0.0.1:8");
  const allowed = targetWith({}, { allow: { outsideRedis: true } });
  expect([await needsRedis(allowed), (await environmentOf(allowed)).QUEUE]).toEqual([false, undefined]);
});

test("names that only look alike start no Redis", async () => {
  expect(await needsRedis(targetWith({ ".env": "REDIS_SUPPORT=1\nREDIS_PASSWORD=pw\nSMTP_HOST=localhost" }))).toBe(
    false,
  );
});

test("an address in a command is refused", async () => {
  const target = targetWith({}, { app: { command: `QUEUE=redis://localhost:${PORT} ./start` } });
  await expect(environmentOf(target)).rejects.toThrow(Refusal);
});

test("an address that no file shows is stopped before the first command", async () => {
  const main = `require("net").connect(${PORT}).on("error", (error) => console.log(error.code)).write("*1\\r\\n$4\\r\\nPING\\r\\n")`;
  const target = targetWith({ "main.cjs": main });
  const lines = [];
  const run = { name: "main", command: "node main.cjs", cwd: target.root, timeoutMs: 60_000, fix: "" };
  await runToEnd({ ...run, env: await environmentOf(target), onLine: (line) => lines.push(line) });
  expect(lines).toContain("EACCES");
});

test.each([
  [{ "package.json": '{ "dependencies": { "bullmq": "5" } }' }, true],
  [{ Gemfile: 'gem "sidekiq"' }, true],
  [{ "requirements.txt": "celery[redis]==5.4" }, true],
  [{ ".env.example": "QUEUE_URL=redis://localhost" }, { env: "QUEUE_URL" }],
  [{ Gemfile: '# gem "redis"', "requirements.txt": "redistricting" }, undefined],
])("init reads %j as redis: %j", (files, value) => {
  const tree = new SourceTree(makeProject(files).root);
  expect(redisOf(tree)?.value).toEqual(value);
  expect(/^ +redis: /m.test(configSource(survey(tree)))).toBe(value !== undefined);
});
