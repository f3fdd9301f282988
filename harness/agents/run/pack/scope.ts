/**
 * What a builder may change: the files in its scope, less everything that judges it.
 * The pack and its `protect` list are always out of reach. Tests are recognised by name or by use, and since that is
 * a guess, a slice can hand one over with `may_edit`.
 */
import { posix } from "node:path";
import picomatch from "picomatch";
import { PACK_FOLDER, type Pack, pathsNamedBy } from "./read-pack.ts";
import type { AcceptanceTest, Slice } from "./schema.ts";

const TEST_BY_CONVENTION = /(^|\/)(tests?|specs?|__tests__|__snapshots__)\/|[._](test|spec)\.[^/]+$|(^|\/)test_[^/]+$/;
const TEST_BY_NAME = /(^|[^a-z])(tests?|specs?|checks?|verify|accept(ance)?|expected)([^a-z]|$)/i;
const INTERPRETER = /^((ba|da|z)?sh|node|tsx|python[\d.]*|ruby|perl|php)$/;
const RUNNER_FILES = new Map([
  ["npm", "package.json"],
  ["pnpm", "package.json"],
  ["yarn", "package.json"],
  ["make", "Makefile"],
]);

/** An entry is a file, a folder with all that is in it, or a glob. */
export function pathMatcher(entries: readonly string[]): (path: string) => boolean {
  const globs = entries.filter((entry) => entry.includes("*")).flatMap((entry) => [entry, `${entry}/**`]);
  const matchesGlob = picomatch(globs, { dot: true });
  return (path) => matchesGlob(path) || entries.some((entry) => entry === "." || `${path}/`.startsWith(`${entry}/`));
}

/** With no assertion on its output, a script's exit code is the whole verdict, so the script is the test. */
export function filesThatDecide({ command, cwd, expect }: AcceptanceTest): string[] {
  const [program = "", ...rest] = command;
  const name = posix.basename(program);
  const script = INTERPRETER.test(name) ? rest.find((argument) => !argument.startsWith("-")) : program;
  const deciding = [RUNNER_FILES.get(name), Object.keys(expect).length === 0 ? script : undefined];
  return [
    ...deciding.flatMap((file) => (file ? [posix.join(cwd, file)] : [])),
    ...pathsNamedBy(command, cwd).filter((path) => TEST_BY_NAME.test(posix.basename(path))),
  ];
}

export interface Reach {
  /** Why a file belongs to the judge, if it does. A test that is new is the builder's own. */
  guards(path: string, isNew: boolean): string | undefined;
  /** Why the builder may not make this change, if it may not. */
  forbids(path: string, isNew: boolean): string | undefined;
}

export function reachOf(pack: Pack, slice: Slice): Reach {
  const references = pack.contract["critic-protocol"].qualitative?.criteria.map(({ reference }) => reference) ?? [];
  const isPack = pathMatcher([PACK_FOLDER, ...pack.files]);
  const isProtected = pathMatcher(["**/node_modules", ...pack.contract["acceptance-tests"].protect, ...references]);
  const deciding = new Set(pack.tests.flatMap(filesThatDecide));
  const handedOver = pathMatcher(slice.builder.may_edit);
  const inScope = pathMatcher(slice.builder.scope);

  const guards: Reach["guards"] = (path, isNew) => {
    if (isPack(path)) return "is part of the pack";
    if (isProtected(path)) return "is protected";
    const isTest = deciding.has(path) || TEST_BY_CONVENTION.test(path);
    return isTest && !isNew && !handedOver(path) ? "is a test, and is not listed under builder.may_edit" : undefined;
  };
  return {
    guards,
    forbids: (path, isNew) => guards(path, isNew) ?? (inScope(path) ? undefined : "is outside the scope"),
  };
}
