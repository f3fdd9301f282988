import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { library } from "../support/library.ts";
import { REPO } from "../support/project.ts";

const read = (path: string) => readFileSync(join(REPO, path), "utf8");

test("the config, journey and station of the look-up pages sweep a real app", { tags: ["slow"] }, async () => {
  const pages = ["config", "journeys", "stations"].map((page) => read(`docs/${page}.md`)).join("");
  const files = Object.fromEntries(
    [...pages.matchAll(/```ts\n\/\/ (\S+)\n(.*?)```/gs)].map(([, path, code]) => [path, code]),
  );
  expect(Object.keys(files)).toEqual(["gauntlet.config.ts", "journeys/visit.ts", "stations/lending.ts"]);

  const result = await library(files).sweep(["--station", "lending"]);
  expect(result).toMatchObject({
    status: 0,
    stations: { 0: { strength: "shadow", crowd: { actions: { borrow: 500 } } } },
  });
  expect(result.coverage.notWalked).toContainEqual(expect.objectContaining({ what: "the supplier's feed" }));
});
