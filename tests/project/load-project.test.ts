import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { configSchema } from "../../harness/project/config-schema.ts";
import { loadProject } from "../../harness/project/load-project.ts";
import { validate } from "../../harness/project/validate.ts";
import { UsageError } from "../../harness/support/errors.ts";
import { makeProject } from "../support/project.ts";

const TARGETS = `targets: { local: { app: { command: "node app.js" }, database: {} } }`;
const CONFIG = `export default { ${TARGETS} };`;
const IMPORTS = `import { defineJourney, defineStation, invariant } from "gauntlet-harness";\n`;
const JOURNEY = `${IMPORTS}export default defineJourney("checkout", async () => {});`;

const load = (files: Record<string, string>) =>
  loadProject(makeProject({ "gauntlet.config.ts": CONFIG, ...files }).root);
const station = (text: string) => ({ "stations/a.ts": text });
const asSavedOnWindows = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

const MISTAKES: [string, Record<string, string>, RegExp][] = [
  [
    "a misspelt key in the config",
    { "gauntlet.config.ts": CONFIG.replace("command", "comand") },
    /gauntlet\.config\.ts: `targets\.local\.app\.comand`[\s\S]*Did you mean "command"/,
  ],
  [
    "a misspelt option of Playwright's",
    { "gauntlet.config.ts": `export default { ${TARGETS}, browser: { context: { storagestate: "a" } } };` },
    /`browser\.context\.storagestate`[\s\S]*Did you mean "storageState"/,
  ],
  [
    "a misspelt key in a check",
    station(
      `${IMPORTS}export default defineStation("a", { tables: ["a"], checks: [invariant("x", { over: "q", hold() {} })] });`,
    ),
    /stations\/a\.ts: `checks\[0\]\.hold`[\s\S]*Did you mean "holds"/,
  ],
  [
    "a misspelt value",
    station(`${IMPORTS}export default defineStation("a", { tables: ["a"], stakes: "hihg" });`),
    /`stakes` is "hihg"[\s\S]*Did you mean "high"/,
  ],
  ["a syntax error", station("const a = 1;\n\nconst b = {;\n"), /^stations\/a\.ts:3 .*Unexpected token/],
  ["a thrown error", station(`${IMPORTS}\ntype A = 1;\nthrow new Error("no");\n`), /^stations\/a\.ts:4 .*: no/],
  ["an error above an import", station(`\nnope();\n\n\n${IMPORTS}invariant;\n`), /^stations\/a\.ts:2 .*nope/],
  [
    "an error above a re-export",
    station(`f();\nfunction f() {\n  throw new Error("no");\n}\n\nexport { join } from "node:path";\n`),
    /^stations\/a\.ts:3 /,
  ],
  [
    "an error in a helper",
    { ...station(`import "../shadows/sum";`), "shadows/sum.ts": "\n\n\nexport const sum = nope;\n" },
    /^shadows\/sum\.ts:4 /,
  ],
  ["an import that is not there", station(`\n\nimport { a } from "./none";\na();\n`), /^stations\/a\.ts:3 .*none/],
  ["a station that is not exported", station(`${IMPORTS}defineStation("a", {});`), /stations\/a\.ts has no station/],
  ["two journeys of one name", { "journeys/a.ts": JOURNEY, "journeys/b.ts": JOURNEY }, /a\.ts and journeys\/b\.ts/],
];

describe.each([
  ["as typed", (text: string) => text],
  ["with a BOM and CRLF", asSavedOnWindows],
])("%s", (_, save) => {
  const saved = (files: Record<string, string>) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)]));

  test.each(MISTAKES)("%s is a usage error that says where", async (_, files, message) => {
    await expect(load(saved(files))).rejects.toMatchObject({ exitCode: 64, message: expect.stringMatching(message) });
  });

  test.each(["module", "commonjs", undefined])(
    "a package of type %s loads, with an alias from a base tsconfig",
    async (type) => {
      const project = await load(
        saved({
          "package.json": JSON.stringify({ type }),
          "gauntlet.config.ts": CONFIG,
          "tsconfig.json": `{\n// shared\n"extends": "./config/base.json",\n}`,
          "config/base.json": `{ "compilerOptions": { "paths": { "@lib/*": ["../lib/*"] } } }`,
          "lib/names.ts": `export const name: string = "aliased";`,
          "journeys/a.ts": `${IMPORTS}import { name } from "@lib/names";\nexport default defineJourney(name, async () => {});`,
        }),
      );
      expect(project.journeys.map(({ name }) => name)).toEqual(["aliased"]);
    },
  );
});

test.each(["js", "cjs", "cts"])("`module.exports` works in .%s files", async (extension) => {
  const { root } = makeProject({
    [`gauntlet.config.${extension}`]: `module.exports = require("gauntlet-harness").defineConfig({ ${TARGETS} });`,
    [`journeys/a.${extension}`]: `module.exports = require("gauntlet-harness").defineJourney("a", async () => {});`,
  });
  const project = await loadProject(root);
  expect([Object.keys(project.config.targets), project.journeys[0]?.name]).toEqual([["local"], "a"]);
});

test.each([
  [["--journey", "chekout"], /no journey named "chekout"[\s\S]*Did you mean "checkout"/],
  [["--target", "locl"], /no target named "locl"[\s\S]*Did you mean "local"/],
  [["--shard", "0/2"], /counting from 1/],
])("sweep %j exits 64", async (flags, message) => {
  const run = await makeProject({ "gauntlet.config.ts": CONFIG, "journeys/a.ts": JOURNEY }).gauntlet([
    "sweep",
    ...flags,
  ]);
  expect(run).toMatchObject({ exitCode: 64, stdout: "", stderr: expect.stringMatching(message) });
});

describe("a config with one thing changed", () => {
  const sound = () => ({
    targets: {
      local: {
        app: { command: "x", ready: "/", state: ["a"], readyTimeoutMs: 1 },
        database: { url: "postgres://db", actors: "a.b", counters: ["a.c"], exclusive: true },
        providers: { pay: { env: "PAY", command: "y" } },
        mail: { host: "HOST" },
        allow: { origins: ["https://a.test"] },
        settle: { timeoutMs: 5 },
      },
    },
    browser: { name: "firefox", endpoint: "ws://browser" },
    reports: { keep: 2 },
  });
  const pathsIn = (value: unknown): string[][] =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, part]) => [[key], ...pathsIn(part).map((path) => [key, ...path])])
      : [];
  const errorAfter = (path: string[], change: (parent: Record<string, unknown>, key: string) => void) => {
    const config = sound();
    change(
      path.slice(0, -1).reduce((part, key) => part[key], config),
      path.at(-1),
    );
    try {
      return validate(configSchema, config, "c.ts");
    } catch (error) {
      return error;
    }
  };

  test("is accepted or explained, whatever the value", () => {
    const anything = fc.anything({ withBigInt: true, withDate: true, withMap: true, withNullPrototype: true });
    const property = fc.property(fc.constantFrom(...pathsIn(sound())), anything, (path, value) => {
      const error = errorAfter(path, (parent, key) => Object.assign(parent, { [key]: value }));
      if (error === undefined) return;
      expect(error).toBeInstanceOf(UsageError);
      expect(error.message).toMatch(/^c\.ts: `\w+[\s\S]*\nFix: \S/);
      expect(error.message).not.toContain("Invalid input");
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("names the key that was meant, for every misspelt key", () => {
    for (const path of pathsIn(sound()).filter((keys) => !/^(\d|local|pay)$/.test(keys.at(-1)))) {
      const error = errorAfter(path, (parent, key) => {
        parent[`${key}x`] = parent[key];
        delete parent[key];
      });
      expect(error?.message).toContain(`Did you mean "${path.at(-1)}"?`);
    }
  });
});
