import fc from "fast-check";
import { expect, test } from "vitest";
import { isLivePaymentKey, refuseLiveKeys } from "../../harness/app/guard/live-keys.ts";
import { Refusal } from "../../harness/support/errors.ts";
import { makeProject } from "../support/project.ts";
import { open, targetOf } from "./notes-app.ts";

// In parts, so that no secret scanner takes it for a real key.
const LIVE = ["sk", "live", "notARealKey123"].join("_");
const scripts = (start) => JSON.stringify({ scripts: { start, deploy: "node --env-file=.env.production x" } });

function refusalFor(files, app = {}) {
  try {
    return refuseLiveKeys(targetOf(makeProject(files).root, { app: { command: "npm start", ...app } }));
  } catch (error) {
    expect(error).toBeInstanceOf(Refusal);
    return error.message;
  }
}

test.each([
  ["app.env", {}, { env: { KEY: LIVE } }],
  ["a command", {}, { command: `KEY=${LIVE} node server.js` }],
  [".env", { ".env": `KEY=${LIVE}` }],
  [".env", { ".env": `\ufeffexport KEY = "${LIVE}" # billing\r\nA=1\r\n` }],
  [".env", { ".env": Buffer.from(`\ufeffKEY=${LIVE}\r\n`, "utf16le") }],
  [".env.development.local", { ".env.development.local": `junk\n\nKEY='${LIVE}'` }],
  [".env.staging", { ".env.staging": `KEY=${LIVE}` }, { env: { NODE_ENV: "staging" } }],
  [".env.production", { ".env.production": `KEY=${LIVE}`, "package.json": scripts("next start") }],
  ["keys.env", { "keys.env": `KEY=${LIVE}`, "package.json": scripts("node --env-file=keys.env server.js") }],
  ["my web/.env", { "my web/.env": `KEY=${LIVE}` }, { command: 'cd "my web" && npm start' }],
])("a live key in %s is refused, and not shown", (source, files, app) => {
  const message = refusalFor(files, app);
  expect(message).toContain(`KEY (in ${source})`);
  expect(message).not.toContain(LIVE);
});

test("comments, test keys and files that are not loaded pass", () => {
  const files = {
    ".env": `# KEY=${LIVE}\nKEY=sk_test_123 # was ${LIVE}\nTASK=task_live_feed`,
    ".env.example": `KEY=${LIVE}`,
    ".env.production": `KEY=${LIVE}`,
    ".env.local/bin/python": "",
    "package.json": scripts("node server.js"),
  };
  expect(refusalFor(files)).toBeUndefined();
});

test("a provider's live mode counts, and other things called live do not", () => {
  expect(isLivePaymentKey("PAYPAL_MODE", "live")).toBe(true);
  expect(isLivePaymentKey("MOLLIE_KEY", "live_abcdefghijklmnop")).toBe(true);
  expect(isLivePaymentKey("STREAM_KEY", "live_abcdefghijklmnop")).toBe(false);
  expect(isLivePaymentKey("NODE_ENV", "production")).toBe(false);
});

test("no other lines in a .env file can hide a live key", () => {
  const project = makeProject();
  const noise = fc.string({ unit: fc.constantFrom("A", "=", '"', "'", "#", " ", "\n", "\r", "\\", "export ") });
  const property = fc.property(noise, noise, (before, after) => {
    project.write(".env", `${before}\nKEY=${LIVE}\n${after}`);
    expect(() => refuseLiveKeys(targetOf(project.root, {}))).toThrow(Refusal);
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test("the refusal comes before anything is started", async () => {
  const { root } = makeProject({ ".env": `KEY=${LIVE}` });
  const progress = () => expect.unreachable();
  await expect(open(targetOf(root, {}), { progress })).rejects.toThrow(Refusal);
});
