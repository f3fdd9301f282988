import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize, sep } from "node:path";
import { expect, test } from "vitest";

/** A folder may import only itself and those before it. */
const LAYERS =
  "model support project secrets stores app record findings checks journey trials report sweep setup index.ts agents cli".split(
    " ",
  );

const HARNESS = join(import.meta.dirname, "../harness");
const imports = new Map(
  readdirSync(HARNESS, { recursive: true, encoding: "utf8" })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => {
      const found = readFileSync(join(HARNESS, file), "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]+\.tsx?)"/g);
      return [file, [...found].map(([, path]) => normalize(join(dirname(file), path)))];
    }),
);
const layerOf = (file: string) => LAYERS.indexOf(file.split(sep)[0]);

test("every file is in a known folder, and imports run one way", () => {
  expect([...imports.keys()].filter((file) => layerOf(file) < 0)).toEqual([]);
  const upwards = [...imports].flatMap(([file, targets]) =>
    targets.filter((target) => layerOf(target) > layerOf(file)).map((target) => `${file} → ${target}`),
  );
  expect(upwards).toEqual([]);
});

test("no file imports itself, however indirectly", () => {
  const cycles = [];
  const done = new Set();
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" → "));
    else if (!done.has(file)) for (const target of imports.get(file) ?? []) visit(target, [...path, file]);
    done.add(file);
  };
  for (const file of imports.keys()) visit(file, []);
  expect(cycles).toEqual([]);
  expect([...imports.values()].flat().length).toBeGreaterThan(imports.size);
});
