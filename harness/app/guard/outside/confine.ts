/**
 * Keeps a target's commands away from every store outside the sandbox, in three ways:
 * 1. Each variable that leads to one is redirected to the sandbox.
 * 2. What no variable can redirect is refused, before anything runs: an address written in a file, or a loader that
 *    puts a .env file over the environment.
 * 3. What reading cannot find is stopped by a fence as it connects.
 * No outside store is contacted, and no file of the project's is changed. A new kind of store is one more `StoreKind`.
 */
import { SourceTree } from "../../../project/source-tree.ts";
import type { Target } from "../../../project/target.ts";
import { Refusal } from "../../../support/errors.ts";
import type { Environment } from "../visible-variables.ts";
import {
  COMMAND,
  commandsOf,
  modesOf,
  type Variable,
  variablesInFile,
  visibleVariables,
} from "../visible-variables.ts";
import { fenceVariables } from "./fence.ts";
import { readByFramework } from "./frameworks.ts";
import { mayBeInUse } from "./in-use.ts";
import { overridesInShell, overridingLine } from "./overriding-loaders.ts";
import { POSTGRES } from "./postgres.ts";
import { envFiles, type ProjectFile, projectFiles } from "./project-files.ts";
import { REDIS } from "./redis.ts";
import type { Address, Redirect, StoreKind } from "./store-kind.ts";
import { defaultsIn, writtenAddresses } from "./written-addresses.ts";

/** With one of these, a server that is down now may be up by the time that it is needed. */
const STARTS_SERVERS = /\b(?:docker|podman|pg_ctl\w*|systemctl|brew services|supabase|ssh)\b/;
/** What runs in a container that is already up gets none of Gauntlet's variables, unless it is handed them. */
const IN_CONTAINER = /\b(?:docker|podman|kubectl)(?:[ -]compose)? exec\b(?![^;&|]*\b(?:DATABASE_URL|PGPORT)\b)/;
const MAX_ADDRESSES = 50;

export interface Confinement {
  /** Takes a process's variables, the sandbox's among them, and gives those that must go on top. */
  variables(given: Environment): Environment;
  /** The kinds of store whose address some variable holds. */
  redirected: StoreKind[];
}

interface Sources {
  target: Target;
  commands: string[];
  variables: Variable[];
  modes: string[];
  files: ProjectFile[];
}

interface Survey {
  kind: StoreKind;
  redirects: Redirect[];
  /** The redirects that a loader could undo. */
  loaded: Redirect[];
  outside: Address[];
}

const confinements = new WeakMap<Target, Promise<Confinement>>();

/** Throws a Refusal where a command could not be kept in. The project is read once for each target. */
export function confine(target: Target): Promise<Confinement> {
  const confinement = confinements.get(target) ?? plan(target);
  confinements.set(target, confinement);
  return confinement;
}

async function plan(target: Target): Promise<Confinement> {
  const commands = commandsOf(target);
  if (commands.length === 0) return { variables: () => ({}), redirected: [] };
  if (commands.some((command) => IN_CONTAINER.test(command))) throw containerRefusal();
  const visible = visibleVariables(target);
  const modes = modesOf(visible);
  const tree = new SourceTree(target.root);
  const unread = envFiles(tree, modes).filter((path) => !visible.some(({ source }) => source === path));
  const variables = [...visible, ...unread.flatMap((path) => variablesInFile(target.root, path))];
  const sources = { target, commands, variables, modes, files: projectFiles(tree, commands, modes) };
  const kinds = target.allow?.outsideRedis ? [POSTGRES] : [POSTGRES, REDIS];
  const surveys = await Promise.all(kinds.map((kind) => survey(kind, sources)));
  const pinned = [...new Set(surveys.flatMap(({ loaded }) => loaded.map(({ name }) => name)))];

  const onTop = (given: Environment): Environment => {
    // The first value of a variable is the one that the app would have got.
    const redirects = surveys.flatMap((found) => found.redirects).reverse();
    const redirected = Object.fromEntries(redirects.map(({ name, value }) => [name, value(given)]));
    const stores = surveys.map(({ kind, outside }) => {
      const inside = kind.sandboxUrls(given, target).flatMap((url) => kind.addressIn(url ?? "") ?? []);
      return { kind, inside, outside };
    });
    return { ...redirected, ...fenceVariables(stores, pinned, given, target.isolation === "throwaway") };
  };
  const redirected = surveys.filter(({ redirects }) => redirects.some(({ address }) => address));
  return { variables: onTop, redirected: redirected.map(({ kind }) => kind) };
}

async function survey(kind: StoreKind, { target, commands, variables, modes, files }: Sources): Promise<Survey> {
  const isThrowaway = target.isolation === "throwaway";
  const readings = files.map((file) => {
    const reading = readByFramework(file, files, modes);
    return { file, ...(reading ?? { variables: defaultsIn(file), written: writtenAddresses(file, kind, modes) }) };
  });
  const redirects = kind.redirects([...variables, ...readings.flatMap((reading) => reading.variables)], isThrowaway);
  const loadedFiles = new Set(variables.filter(({ isInFile }) => isInFile).map(({ source }) => source));
  const loaded = redirects.filter(({ source }) => loadedFiles.has(source));

  const startsServers = commands.some((command) => STARTS_SERVERS.test(command));
  const answers = new Map<string, boolean>();
  const isInUse = async (address: Address): Promise<boolean> => {
    const key = describe(address);
    if (!answers.has(key))
      answers.set(key, startsServers || answers.size >= MAX_ADDRESSES || (await mayBeInUse(address)));
    return answers.get(key) === true;
  };
  // An existing sandbox may be the very database that the project's files name.
  const isSandbox = (text: string): boolean => !isThrowaway && namesSandbox(text, target, kind);
  const allowed = target.allow?.addressesIn ?? [];

  for (const command of commands) {
    const address = kind.addressIn(command.replace(/\$\{\w+:?-[^}]*\}/g, ""));
    if (address && !isSandbox(command) && (await isInUse(address))) throw writtenRefusal(kind, address, COMMAND);
  }
  for (const { file, written } of readings.filter(({ file }) => !file.isFenced && !allowed.includes(file.path))) {
    for (const { line, address } of written) {
      if (isSandbox(file.text) || !(await isInUse(address))) continue;
      throw writtenRefusal(kind, address, `${file.path}:${line}`, file.path);
    }
  }
  const loader = loaded.length > 0 ? overridingLoader(commands, files, allowed) : undefined;
  for (const redirect of loader ? loaded : []) {
    const values = variables.filter(({ source }) => source === redirect.source).map(({ value }) => value);
    const isWhole = values.filter((value) => kind.addressIn(value)).length <= 1;
    if (isWhole && isSandbox(values.join("\n"))) continue;
    if (!redirect.address || (await isInUse(redirect.address))) throw loaderRefusal(kind, redirect, loader ?? "");
  }

  const written = readings.flatMap((reading) => reading.written);
  const outside = [...redirects, ...written].flatMap(({ address }) => address ?? []);
  const distinct = [...new Map(outside.map((address) => [describe(address), address])).values()];
  return { kind, redirects, loaded, outside: distinct.slice(0, MAX_ADDRESSES) };
}

function namesSandbox(text: string, { database }: Target, kind: StoreKind): boolean {
  const url = database.url ?? "";
  const name = /\/([\w-]+)(?:\?|$)/.exec(url)?.[1];
  const port = kind.addressIn(url)?.port ?? Number.NaN;
  const other = kind.addressIn(text) ?? kind.addressInSettings(text);
  return name !== undefined && new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(text) && other?.port === port;
}

function overridingLoader(commands: string[], files: ProjectFile[], allowed: string[]): string | undefined {
  if (commands.some(overridesInShell)) return COMMAND;
  for (const file of files) {
    const line = allowed.includes(file.path) ? undefined : overridingLine(file);
    if (line !== undefined) return `${file.path}:${line}`;
  }
  return undefined;
}

function describe({ host, port }: Address): string {
  return `${host}:${port}`;
}

function containerRefusal(): Refusal {
  return new Refusal({
    seen: "One of the target's commands runs in a container that is already up.",
    why: "It would use that container's database, and not the sandbox. Nothing was run.",
    fix: "Run it on this machine, or hand it DATABASE_URL.",
  });
}

function writtenRefusal(kind: StoreKind, address: Address, place: string, path?: string): Refusal {
  const unused = path ? ` If no command uses it, add ${JSON.stringify(path)} to the target's allow.addressesIn.` : "";
  return new Refusal({
    seen: `A ${kind.name} outside the sandbox, at ${describe(address)}, is written into ${place}.`,
    why: "Gauntlet cannot redirect it, and a migration or the app could change that database. Nothing was run.",
    fix: `Take the address from ${kind.variable} there. It can stay as the default for when that is not set.${kind.advice ?? ""}${unused}`,
  });
}

function loaderRefusal(kind: StoreKind, { name, source }: Redirect, place: string): Refusal {
  return new Refusal({
    seen: `${name} in ${source} leads to a ${kind.name} outside the sandbox, and ${place} loads that file over the environment.`,
    why: "That undoes Gauntlet's redirect, so a migration or the app could change that database. Nothing was run.",
    fix: "Load the file so that variables which are already set keep their values.",
  });
}
