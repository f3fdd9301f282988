import { once } from "node:events";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { request } from "playwright";
import { describe, expect, onTestFinished, test } from "vitest";
import { answerOf, p95 } from "../../harness/checks/corpus/score.ts";
import { plantFaults } from "../../harness/checks/plant-faults.ts";
import { runCheck } from "../../harness/checks/run-check.ts";
import { corpus } from "../../harness/project/check.ts";
import { loadProject } from "../../harness/project/load-project.ts";
import { parseCorpus } from "../../harness/project/read-corpus.ts";
import { UsageError } from "../../harness/support/errors.ts";
import { makeProject, REPO } from "../support/project.ts";
import { useDatabases } from "./environment.ts";

const createDatabase = useDatabases();
const FILE = `format: 1
labels: model-labelled
cases:
  - { name: one, input: { n: 1 }, label: odd }
  - { name: two, input: { n: 2 }, label: even }
  - { name: three, input: { n: 3 }, label: odd }
  - { name: half, input: { n: 0.5 }, label: null }
`;

test("an answer is the same however its accents are encoded, and not without them", () => {
  const answer = (form: string) => answerOf({ ["é".normalize(form)]: ["Café 한".normalize(form)], f: 1 });
  expect(answer("NFD")).toBe(answer("NFC"));
  expect(answerOf("Café")).not.toBe(answerOf("Cafe"));
  expect(JSON.parse(answerOf("\n\u0303"))).toBe("\n\u0303");
});

test("the scanner passes on prepared photos and fails on whole frames", async () => {
  const { environment, url } = await createDatabase();
  const { root, stations } = await loadProject(join(REPO, "fixtures/scanner/gauntlet.config.ts"));
  const options = { cwd: root, env: { DATABASE_URL: url, PORT: "0" } };
  await execa(process.execPath, ["setup.js"], options);
  const server = execa(process.execPath, ["server.js"], { ...options, reject: false });
  onTestFinished(() => void server.kill());
  const api = await request.newContext({ baseURL: String(await once(server.stdout, "data")).trim() });
  onTestFinished(() => api.dispose());

  const scanner = { ...environment, root, context: { request: api } };
  const [cropped, whole] = await Promise.all(stations[0].checks.map((check) => runCheck(check, scanner)));
  expect(cropped).toMatchObject({ verdict: "held", rows: 12, summary: "9 of 10 accepted (90%), 0 false accepts" });
  expect(cropped.notes).toEqual([
    expect.stringMatching(/^Score: 9 of 10 .* p95 [\d.]+ ms/),
    'Constant baseline (always "Harbour"): 3 of 10 accepted (30%), 9 false accepts.',
    expect.stringMatching(/^Random baseline/),
    'Labels (model-labelled): 3 × "Harbour", 3 × "Tower", 2 × "Orchard", 2 × "Quarry", 2 × decline.',
    expect.stringMatching(/^Timed: one request/),
    "Preparation that the real path does not get: each photo is cropped to the box in its case.",
  ]);
  expect(whole).toMatchObject({ verdict: "broken", wrong: 6, summary: "40% accepted, below the gate of 75%" });
});

test("each gate can fail, and gates that prove nothing are unverified", async () => {
  const { root } = makeProject({ "cases.yaml": FILE });
  const environment = { ...(await createDatabase()).environment, root };
  const parity = ({ n }) => (n % 2 ? "odd" : "even");
  const check = (gates, answer = parity, cases = "cases.yaml") =>
    corpus("parity", { cases, gates, answer, timed: "the call", prepared: [] });
  const run = (...options) => runCheck(check(...options), environment);

  expect(await run({ minAcceptRate: 1 })).toMatchObject({ verdict: "held" });
  expect(await run({ maxFalseAccepts: 0 })).toMatchObject({ verdict: "broken", samples: [{ key: { case: "half" } }] });
  expect(await run({ maxP95Ms: 0 })).toMatchObject({ verdict: "broken", summary: expect.stringContaining("p95") });
  expect((await run({ minAcceptRate: 0.6 })).reason).toMatch(/constant answer would pass/);
  expect((await run({ maxFalseAccepts: 0 }, () => null)).reason).toMatch(/without one right answer/);
  expect((await run({}, parity, "gone.yaml")).reason).toMatch(/gone.yaml cannot be read/);
  const planting = await plantFaults(check({ minAcceptRate: 1 }), environment, { where: "memory", tables: [] });
  expect(planting).toMatchObject({ planted: 3, caught: 2 });
});

test("p95 is the nearest rank", () => {
  expect(p95(Array.from({ length: 40 }, (_, index) => 40 - index))).toBe(38);
});

describe("the file of cases", () => {
  test("reads the same with a BOM and CRLF", () => {
    expect(parseCorpus(`\ufeff${FILE.replaceAll("\n", "\r\n")}`, "c.yaml")).toEqual(parseCorpus(FILE, "c.yaml"));
  });

  test.each([
    [/c.yaml:1: It has format 2/, FILE.replace("format: 1", "format: 2")],
    [/c.yaml:1: format: Start the file/, FILE.replace("format: 1\n", "")],
    [/c.yaml:5: .*"lable"/, FILE.replace("label: even", "lable: even")],
    [/c.yaml:5: cases.1.label: Give the right answer/, FILE.replace(", label: even", "")],
    [/c.yaml:6: Two cases are named "one"/, FILE.replace("three", "one")],
    [/c.yaml:4: Tabs/, FILE.replace("  - { name: one", "\t- { name: one")],
    [/c.yaml:1: It must hold the keys/, ""],
  ])("is refused with %s", (message, text) => {
    expect(() => parseCorpus(text, "c.yaml")).toThrow(message);
  });

  test("is read or refused, however it is damaged", () => {
    const noise = fc.string({ unit: fc.constantFrom(...'{}[]:,-&*!?|#"\n a<'), maxLength: 6 });
    const property = fc.property(fc.nat(FILE.length), fc.nat(9), noise, (at, cut, text) => {
      try {
        expect(parseCorpus(FILE.slice(0, at) + text + FILE.slice(at + cut), "c.yaml").format).toBe(1);
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
