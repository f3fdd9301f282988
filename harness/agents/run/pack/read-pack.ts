/** Reads a manifest and the section files that it lists into one checked contract with a fingerprint. */
import { readFileSync } from "node:fs";
import { dirname, extname, join, parse, posix, relative, resolve } from "node:path";
import { UsageError } from "../../../support/errors.ts";
import { suggest } from "../../../support/text/words.ts";
import { sha256 } from "../digest.ts";
import { type KeyPath, type Problem, referenceProblems, shapeMessage, shapeProblems } from "./problems.ts";
import { type AcceptanceTest, type Contract, contractSchema, PACK_FORMAT, SECTIONS, type Slice } from "./schema.ts";
import { badPack, isFile, readYamlFile, type YamlFile } from "./yaml-file.ts";

export const PACK_FOLDER = ".gauntlet";
export const DEFAULT_MANIFEST = `${PACK_FOLDER}/manifest.yaml`;
const MAX_PROBLEMS_SHOWN = 20;

export interface Pack {
  /** Paths are relative to the repository. */
  manifest: string;
  files: string[];
  /** Scripts in the pack's folder that its commands name. They reach every checkout, committed or not. */
  scripts: string[];
  fingerprint: string;
  contract: Contract;
  slices: Slice[];
  tests: AcceptanceTest[];
}

interface SectionFile {
  file: YamlFile;
  /** Whether the file repeats the section's name as its only key. */
  wrapped: boolean;
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function readSectionFiles(manifest: YamlFile, inline: Record<string, unknown>, root: string): Map<string, SectionFile> {
  const sections = new Map<string, SectionFile>();
  const entries: unknown[] = Array.isArray(inline.files) ? inline.files : [];
  for (const [index, entry] of entries.entries()) {
    if (typeof entry !== "string") continue;
    const refuse = (reason: string): UsageError =>
      badPack([`${manifest.locate(["files", index])}: ${entry} ${reason}`]);
    const section = parse(entry).name;
    const path = resolve(dirname(manifest.path), extname(entry) ? entry : `${entry}.yaml`);
    if (!SECTIONS.includes(section)) throw refuse(`is not named after a section. ${suggest(section, SECTIONS)}`);
    if (section in inline || sections.has(section)) throw refuse(`gives the section "${section}" a second time`);
    if (relative(dirname(manifest.path), path).startsWith("..")) throw refuse("is outside the manifest's folder");
    if (!isFile(path)) throw refuse("does not exist");
    const file = readYamlFile(path, root);
    sections.set(section, { file, wrapped: isMapping(file.value) && Object.keys(file.value).join() === section });
  }
  return sections;
}

function keyName(at: KeyPath): string {
  const steps = at.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return steps.join("").slice(1);
}

/** Every word of a command that could be a path, also inside `sh -c "..."`. */
export function pathsNamedBy(command: readonly string[], cwd: string = "."): string[] {
  const words = command.flatMap((argument) => [argument, ...argument.split(/[\s;&|<>()"'=]+/)]);
  return [...new Set(words.filter(Boolean).map((word) => posix.join(cwd, word).replace(/\/$/, "")))];
}

/** The commands that are not acceptance tests. */
function supportingCommands(contract: Contract): string[][] {
  const criteria = contract["critic-protocol"].qualitative?.criteria ?? [];
  const entries = [...contract.execution.preflight, ...contract.experiments, ...criteria];
  return [...entries.map((entry) => entry.command), ...contract["final-verification"].setup];
}

function scriptsOf(contract: Contract, root: string): string[] {
  const named = [
    ...contract["acceptance-tests"].tests.flatMap((test) => pathsNamedBy(test.command, test.cwd)),
    ...supportingCommands(contract).flatMap((command) => pathsNamedBy(command)),
  ];
  return [...new Set(named)].filter((path) => path.startsWith(`${PACK_FOLDER}/`) && isFile(join(root, path)));
}

function noPackAt(path: string): UsageError {
  const meant = [path.replace(/\.yaml$/, ".yml"), join(path, "manifest.yaml")].find(isFile);
  return new UsageError({
    seen: `There is no pack at ${path}.`,
    fix: meant
      ? `Did you mean --manifest ${relative(".", meant)}?`
      : 'Write one, run `gauntlet compile "what you want"`, or name another with --manifest.',
  });
}

export function readPack(root: string, manifestPath: string = DEFAULT_MANIFEST): Pack {
  const path = resolve(root, manifestPath);
  if (!isFile(path)) throw noPackAt(path);
  const manifest = readYamlFile(path, root);
  const inline = manifest.value;
  if (!isMapping(inline)) {
    throw badPack([`${manifest.locate([])}: must be a mapping with objective, execution-dag and acceptance-tests`]);
  }
  if (Number(inline.format) > PACK_FORMAT) {
    throw new UsageError({
      seen: `${manifest.locate(["format"])}: the pack has format ${inline.format}, and this Gauntlet reads ${PACK_FORMAT}.`,
      fix: "Upgrade Gauntlet.",
    });
  }

  const sections = readSectionFiles(manifest, inline, root);
  const whole = { ...inline };
  for (const [name, { file, wrapped }] of sections) {
    whole[name] = wrapped && isMapping(file.value) ? file.value[name] : file.value;
  }
  const describe = ({ at, message }: Problem): string => {
    const section = sections.get(String(at[0]));
    const place = section ? section.file.locate(section.wrapped ? at : at.slice(1)) : manifest.locate(at);
    return `${place}: ${keyName(at)} ${message}`;
  };

  const parsed = contractSchema.safeParse(whole, { error: shapeMessage });
  const problems = parsed.success ? referenceProblems(parsed.data) : shapeProblems(parsed.error);
  if (!parsed.success || problems.length > 0) {
    const byFileAndLine = new Intl.Collator("en", { numeric: true }).compare;
    throw badPack(problems.slice(0, MAX_PROBLEMS_SHOWN).map(describe).sort(byFileAndLine));
  }

  const contract = parsed.data;
  const files = [manifest, ...[...sections.values()].map(({ file }) => file)];
  const scripts = scriptsOf(contract, root);
  const contents = [...files.map(({ text }) => text), ...scripts.map((script) => readFileSync(join(root, script)))];
  return {
    manifest: relative(root, path),
    files: files.map((file) => relative(root, file.path)),
    scripts,
    fingerprint: sha256(contents.map(sha256).join()),
    contract,
    slices: contract["execution-dag"].slices,
    tests: contract["acceptance-tests"].tests,
  };
}

export function sliceOf(pack: Pack, id: string): Slice {
  const slice = pack.slices.find((candidate) => candidate.id === id);
  if (slice) return slice;
  const ids = pack.slices.map((candidate) => candidate.id);
  throw new UsageError({ seen: `The pack has no slice "${id}".`, fix: suggest(id, ids) });
}

export function testsOf(pack: Pack, sliceIds: readonly string[]): AcceptanceTest[] {
  const wanted = new Set(sliceIds.flatMap((id) => sliceOf(pack, id).acceptance_tests));
  return pack.tests.filter((test) => wanted.has(test.id));
}
