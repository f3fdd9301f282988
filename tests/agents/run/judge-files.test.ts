// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source files
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { judgeFiles } from "../../../harness/agents/fix/judge-files.ts";
import { pathMatcher } from "../../../harness/agents/run/pack/scope.ts";
import { makeProject } from "../../support/project.ts";

test("the judge is all that the config, journeys and stations reach, and none of the app", () => {
  const judge = {
    "web/gauntlet.config.ts":
      'import "./targets.js"; export default { setup: "psql -f schema.sql", command: "node server.js" };',
    "web/targets.ts": "",
    "web/tsconfig.json": '{ "compilerOptions": { "baseUrl": ".", "paths": { "~/*": ["lib/*"] } } }',
    "web/journeys/buy.ts":
      'import type { Row } from "../app/types.ts";\nconst page = await import(`../pages/${name}.ts`);',
    "web/pages/cart.ts": "",
    "web/stations/orders.ts": `import { total } from "../lib/total"; import "~/aliased"; import "@shop/rules"; import "pg";
      import "node:fs"; read(new URL("../corpus/labels.yaml", import.meta.url)); const source = "pricing.md, Totals";`,
    "web/lib/total.ts": 'export * from "./deep/index.ts"; const old = require("./old.cjs");',
    "web/lib/deep/index.ts": 'import "../total";',
    "web/lib/old.cjs": "",
    "web/lib/aliased.ts": "",
    "web/corpus/labels.yaml": "",
    "docs/pricing.md": "",
    "packages/rules/package.json": '{ "name": "@shop/rules", "exports": { "import": "./main.js" } }',
    "packages/rules/main.js": "",
  };
  const app = { "web/server.js": "", "web/schema.sql": "", "web/app/types.ts": "", "web/lib/cart.ts": "" };
  const { root } = makeProject({ ...judge, ...app });
  mkdirSync(join(root, "node_modules/@shop"));
  symlinkSync("../../packages/rules", join(root, "node_modules/@shop/rules"));

  const isJudge = pathMatcher(judgeFiles(root, "web/gauntlet.config.ts", Object.keys({ ...judge, ...app })));
  const couldBeAdded = [
    "web/lib/total.js",
    "web/lib/package.json",
    "web/stations/new.ts",
    "web/shadows/new.ts",
    "web/repros/F-002.yaml",
  ];
  expect([...Object.keys(judge), ...couldBeAdded, "web/AUDIT.md"].filter((path) => !isJudge(path))).toEqual([]);
  expect(Object.keys(app).filter(isJudge)).toEqual([]);
});
