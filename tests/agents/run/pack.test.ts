import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readPack } from "../../../harness/agents/run/pack/read-pack.ts";
import { reachOf } from "../../../harness/agents/run/pack/scope.ts";
import { UsageError } from "../../../harness/support/errors.ts";
import { makeProject, REPO } from "../../support/project.ts";

const SMALLEST = `objective: { outcome: The answer is 42 }
execution-dag: { slices: [{ id: answer, builder: { scope: [src] }, acceptance_tests: [answer] }] }
acceptance-tests: { tests: [{ id: answer, command: [sh, check.sh] }] }
`;
const project = makeProject();

function read(manifest: string, files: Record<string, string> = {}) {
  for (const [name, text] of Object.entries({ "manifest.yaml": manifest, ...files }))
    project.write(`.gauntlet/${name}`, text);
  return readPack(project.root);
}

test("the packs in the docs and in the compiler's prompt are valid", () => {
  const docs = ["docs/agents/run.md", "docs/agents/pack.md"]
    .map((path) => readFileSync(join(REPO, path), "utf8"))
    .join("\n");
  const examples = [...docs.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) =>
    text.includes("objective:") ? text : SMALLEST + text,
  );
  expect(examples.length).toBeGreaterThan(3);
  for (const text of [...examples, readFileSync(join(REPO, "harness/agents/run/pack/reference.yaml"), "utf8")]) {
    expect(read(text).slices).not.toEqual([]);
  }
});

test("a BOM and CRLF change nothing, and arguments keep their spelling", () => {
  expect(read(`\ufeff${SMALLEST.replaceAll("\n", "\r\n")}`)).toEqual(read(SMALLEST));
  expect(read(SMALLEST.replace("sh, check.sh", "true, 1.10, 007, null")).tests[0].command).toEqual([
    "true",
    "1.10",
    "007",
    "null",
  ]);
});

test.each([
  [
    `${SMALLEST}execution:\n  maximum_parallel_builders: 9`,
    "manifest.yaml:5: execution.maximum_parallel_builders must be a whole number from 1 to 8",
  ],
  [
    `${SMALLEST}execution:\n  maximum_turn: 9`,
    'manifest.yaml:5: execution.maximum_turn is not a known key. Did you mean "maximum_turns"?',
  ],
  [`${SMALLEST}objective: again`, "manifest.yaml:4: Map keys must be unique"],
  [`${SMALLEST}format: 2`, "Upgrade Gauntlet"],
  [`${SMALLEST}files: [objective.yaml]`, "manifest.yaml:4: objective.yaml gives the section"],
  [`${SMALLEST}files: [experiments.yaml]`, "manifest.yaml:4: experiments.yaml does not exist"],
  [SMALLEST.replace("[answer]", "[anser]"), 'manifest.yaml:2: execution-dag.slices[0].acceptance_tests names "anser"'],
  [SMALLEST.replace("[answer]", "[]"), "nothing would be checked"],
  [SMALLEST.replace("builder", "depends_on: [answer], builder"), "forms a cycle: answer → answer"],
  [SMALLEST.replace("[src]", "[src/../..]"), "must be a path inside the repository"],
  [
    SMALLEST.replace("[sh, check.sh]", "sh check.sh"),
    "manifest.yaml:3: acceptance-tests.tests[0].command must be a list",
  ],
  [SMALLEST.replace("sh, check.sh", "npm test"), "command needs a comma between its words"],
  [SMALLEST.replace("is 42", "is 42, really"), "manifest.yaml:1: a comma inside { } ends a value"],
  [SMALLEST.replace("[src]", "src"), "scope must be a list, so put it in [ ]"],
  [`${SMALLEST}execution:\n  # maximum_turns: 9`, "manifest.yaml:4: execution is empty"],
  [`${SMALLEST.replace("[src]", "[]")}${"\n".repeat(9)}execution: 1`, /^\S+:2: .*\n\S+:13: /],
  [SMALLEST.replace(/^.*\n/, ""), "objective is missing"],
  [SMALLEST.replace(": ", ":\u00a0"), "manifest.yaml:1: has a no-break space"],
  ["", "manifest.yaml:1: must be a mapping"],
])("a bad pack is named by file and line (%#)", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("anchors and merge keys work", () => {
  const text = SMALLEST.replace("[answer]", "[answer, again]").replace(
    /\[(\{ id: answer, command.*\})\]/,
    "[&first $1, { <<: *first, id: again }]",
  );
  expect(read(text).tests[1]).toMatchObject({ id: "again", command: ["sh", "check.sh"] });
});

test("a manifest that is nearly where it was looked for is pointed out", () => {
  read(SMALLEST, { "other.yml": SMALLEST });
  expect(() => readPack(project.root, ".gauntlet/other.yaml")).toThrow(/--manifest \S*other\.yml/);
  expect(() => readPack(project.root, ".gauntlet")).toThrow(/--manifest \S*manifest\.yaml/);
});

test("a section may stand in its own file, and its errors point there", () => {
  const manifest = SMALLEST.replace(/^.*/, "files: [objective.yaml]");
  const bare = read(manifest, { "objective.yaml": "outcome: Done" });
  const wrapped = read(manifest, { "objective.yaml": "objective:\n  outcome: Done" });
  expect(wrapped.contract).toEqual(bare.contract);
  expect(wrapped.fingerprint).not.toBe(bare.fingerprint);
  expect(() => read(manifest, { "objective.yaml": "outcome: Done\nconstraints: none" })).toThrow("objective.yaml:2:");
});

test("a damaged pack is read or refused, and never crashes the reader", () => {
  const noise = fc.oneof(
    fc.string({ maxLength: 4 }),
    fc.constantFrom("\n", "*a", "&a ", "[", "}", ": ", "!!set ", "\nfiles: ", "__proto__"),
  );
  const property = fc.property(fc.nat(SMALLEST.length), fc.nat(12), noise, (at, cut, inserted) => {
    try {
      read(SMALLEST.slice(0, at) + inserted + SMALLEST.slice(at + cut));
    } catch (error) {
      expect(error).toBeInstanceOf(UsageError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test.each([
  ["[src]", "[sh, check.sh]", "src2/a", false],
  ["[./src/]", "[sh, check.sh]", "src/.hidden/a", true],
  ['["src/*.js"]', "[sh, check.sh]", "src/a.ts", false],
  ['["app/[id]"]', "[sh, check.sh]", "app/[id]/page.tsx", true],
  ["[.]", "[sh, gate.sh]", "gate.sh", false],
  ["[.]", '[sh, -c, "sh ./verify.sh && true"]', "verify.sh", false],
  ["[.]", "[npm, test]", "package.json", false],
  ["[.], may_edit: [package.json]", "[npm, test]", "package.json", true],
  ["[.], may_edit: [.]", "[npm, test]", "web/node_modules/a/index.js", false],
  ["[src]", "[grep, 42, src/checkout.js]", "src/checkout.js", true],
  ["[src]", "[node, src/main.js], expect: { stdout_equals: 42 }", "src/main.js", true],
])("with the scope %s and the test %s, %s is editable: %s", (scope, command, path, allowed) => {
  const pack = read(SMALLEST.replace("[src]", scope).replace("[sh, check.sh]", command));
  expect(reachOf(pack, pack.slices[0]).forbids(path, false) === undefined).toBe(allowed);
});
