/** What can be wrong with a pack: its shape, and its references from one section to another. */
import type { z } from "zod";
import { suggest } from "../../../support/text/words.ts";
import { type Contract, contractSchema, type Slice } from "./schema.ts";

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  at: KeyPath;
  message: string;
}

function keysAt(schema: z.core.$ZodType, at: KeyPath): string[] {
  const definition = (schema as z.core.$ZodTypes)._zod.def;
  if ("innerType" in definition) return keysAt(definition.innerType, at);
  if (definition.type === "array") return keysAt(definition.element, at.slice(1));
  if (definition.type !== "object") return [];
  const child = at.length > 0 ? definition.shape[String(at[0])] : undefined;
  return child ? keysAt(child, at.slice(1)) : Object.keys(definition.shape);
}

const SHAPES: Record<string, string> = { object: "a mapping of keys to values", array: "a list", string: "text" };

/** Zod's wording for a wrong type, in YAML's terms. */
export function shapeMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is missing";
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === "" || issue.input === null) return "is empty. Fill it in, or leave it out";
  const isLoneEntry = issue.expected === "array" && typeof issue.input === "string";
  return `must be ${SHAPES[issue.expected] ?? issue.expected}${isLoneEntry ? ", so put it in [ ]" : ""}`;
}

export function shapeProblems(error: z.ZodError): Problem[] {
  return error.issues.flatMap((issue) => {
    if (issue.code !== "unrecognized_keys") return [{ at: issue.path, message: issue.message }];
    const known = keysAt(contractSchema, issue.path);
    return issue.keys.map((key) => ({
      at: [...issue.path, key],
      message: `is not a known key. ${suggest(key, known)}`,
    }));
  });
}

/** Ids become branch and folder names, which some file systems compare without case. */
function repeatedIds(entries: readonly { id: string }[], at: KeyPath): Problem[] {
  const seen = new Set<string>();
  return entries.flatMap(({ id }, index) => {
    const repeated = seen.has(id.toLowerCase());
    seen.add(id.toLowerCase());
    return repeated ? [{ at: [...at, index, "id"], message: `repeats the id "${id}"` }] : [];
  });
}

function unknownIds<Key extends string>(
  entries: readonly Partial<Record<Key, string | string[]>>[],
  at: KeyPath,
  key: Key,
  known: readonly { id: string }[],
): Problem[] {
  const names = new Set(known.map(({ id }) => id));
  return entries.flatMap((entry, index) =>
    ([] as string[])
      .concat(entry[key] ?? [])
      .filter((name) => !names.has(name))
      .map((name) => ({
        at: [...at, index, key],
        message: `names "${name}", which is not declared. ${suggest(name, [...names])}`,
      })),
  );
}

function findCycle(slices: readonly Slice[]): string[] | undefined {
  const dependencies = new Map(slices.map((slice) => [slice.id, slice.depends_on]));
  const cleared = new Set<string>();
  const visit = (ids: Iterable<string>, trail: string[]): string[] | undefined => {
    for (const id of ids) {
      if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
      const cycle = cleared.has(id) ? undefined : visit(dependencies.get(id) ?? [], [...trail, id]);
      if (cycle) return cycle;
      cleared.add(id);
    }
    return undefined;
  };
  return visit(dependencies.keys(), []);
}

export function referenceProblems(contract: Contract): Problem[] {
  const { slices } = contract["execution-dag"];
  const { tests } = contract["acceptance-tests"];
  const { experiments, uncertainties } = contract;
  const criteria = contract["critic-protocol"].qualitative?.criteria ?? [];
  const slicesAt = ["execution-dag", "slices"];
  const testsAt = ["acceptance-tests", "tests"];
  const criteriaAt = ["critic-protocol", "qualitative", "criteria"];

  const problems = [
    ...repeatedIds(slices, slicesAt),
    ...repeatedIds(tests, testsAt),
    ...repeatedIds(criteria, criteriaAt),
    ...repeatedIds(uncertainties, ["uncertainties"]),
    ...repeatedIds(experiments, ["experiments"]),
    ...experiments.flatMap(({ hypotheses }, index) => repeatedIds(hypotheses, ["experiments", index, "hypotheses"])),
    ...unknownIds(slices, slicesAt, "depends_on", slices),
    ...unknownIds(slices, slicesAt, "acceptance_tests", tests),
    ...unknownIds(criteria, criteriaAt, "slices", slices),
    ...unknownIds(uncertainties, ["uncertainties"], "slices", slices),
    ...unknownIds(experiments, ["experiments"], "slices", slices),
    ...unknownIds(experiments, ["experiments"], "resolves", uncertainties),
    ...unknownIds(contract["semantic-mappings"], ["semantic-mappings"], "slices", slices),
  ];

  const used = new Set(slices.flatMap((slice) => slice.acceptance_tests));
  for (const [index, test] of tests.entries()) {
    if (!used.has(test.id))
      problems.push({ at: [...testsAt, index], message: "is in no slice, so it would never run" });
  }
  const cycle = findCycle(slices);
  if (cycle) {
    const index = slices.findIndex((slice) => slice.id === cycle[0]);
    problems.push({ at: [...slicesAt, index, "depends_on"], message: `forms a cycle: ${cycle.join(" → ")}` });
  }
  return problems;
}
