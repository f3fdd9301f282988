/** What package.json says: the package manager, the scripts, and Prisma, Drizzle or Knex. */

import { z } from "zod";
import type { SourceTree } from "../../project/source-tree.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { shellWord } from "../../support/text/escape.ts";
import { borrowCommand } from "./borrowed-command.ts";
import { type Guess, guess, type Stack } from "./guess.ts";
import { PORT_FLAG, playwrightStack } from "./other-stacks.ts";

const LOCKFILES = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const RUNS_PROGRAM: Record<string, string> = { npm: "npx --no", pnpm: "pnpm exec", yarn: "yarn", bun: "bunx" };
const MIGRATE_SCRIPTS = [
  "db:deploy",
  "migrate:deploy",
  "db:migrate",
  "migrate",
  "migrate:latest",
  "migrate:up",
  "db:setup",
  "setup:db",
  "db:init",
  "db:push",
];
const SEED_SCRIPTS = ["db:seed", "seed"];
/** These ask questions, or write new migrations. */
const INTERACTIVE = /prisma migrate (dev|reset)/;
const NEEDS_BUILD = /\b(next start|vite preview|remix-serve|react-router-serve)\b|\b(dist|build|\.output)\b/;
const BUILT = [".next/BUILD_ID", "dist", "build", ".output"];
const ENTRY_FILE = /^((src|app|server)\/)?(server|app|index|main)\.[cm]?js$/;
const IGNORES_PORT = /^(vite|astro)( dev)?$|^react-router dev$/;
const RUNS_ONE_SCRIPT = /^(?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+)$/;

const names = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  scripts: names,
  packageManager: z.string().catch(""),
  main: z.string().catch(""),
  prisma: z.object({ seed: z.string() }).optional().catch(undefined),
});
type Manifest = z.infer<typeof manifestSchema>;

export function nodeStack(tree: SourceTree): Stack {
  const manifest = readManifest(tree);
  const lockfile = Object.entries(LOCKFILES).find(([file]) => tree.has(file));
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(manifest.packageManager)?.[1];
  const project: NodeProject = { tree, manifest, manager: declared ?? lockfile?.[1] ?? "npm" };
  const migrate = firstScript(project, MIGRATE_SCRIPTS) ?? toolMigration(project);
  const seed = firstScript(project, SEED_SCRIPTS) ?? toolSeed(project);
  const worker = firstScript(project, ["worker", "start:worker"]);
  return {
    command: startCommand(project),
    migrate,
    seed,
    workers: worker && guess({ worker: worker.value }, worker.from),
  };
}

interface NodeProject {
  tree: SourceTree;
  manifest: Manifest;
  manager: string;
}

function readManifest(tree: SourceTree): Manifest {
  try {
    return manifestSchema.parse(JSON.parse(tree.read("package.json") || "{}"));
  } catch (cause) {
    throw new UsageError({ seen: `package.json cannot be read: ${messageOf(cause)}`, fix: "Correct it." }, { cause });
  }
}

function startCommand(project: NodeProject): Guess | undefined {
  const { tree, manifest, manager } = project;
  const { start = "", dev = "" } = manifest.scripts;
  const ofSpecs = webServerCommand(project);
  if (ofSpecs) return ofSpecs;
  // There may be no build to start, or a stale one.
  const prefersDev = NEEDS_BUILD.test(start) && dev !== "";
  const script = firstScript(project, prefersDev ? ["dev"] : ["start", "dev", "serve"]);
  if (script && (prefersDev || !start) && IGNORES_PORT.test(dev)) {
    return guess(`${script.value}${manager === "npm" ? " --" : ""} --port $PORT`, script.from);
  }
  if (script) return script;
  const entry = [manifest.main, ...tree.files.filter((file) => ENTRY_FILE.test(file))].find((file) =>
    /\.listen\(|\bserve\(/.test(tree.read(file)),
  );
  return entry === undefined ? undefined : guess(`node ${shellWord(entry)}`, entry);
}

/** The specs pass against this one. It is taken only where it can be moved to another port, and any build that it needs is there. */
function webServerCommand(project: NodeProject): Guess | undefined {
  const { tree, manifest, manager } = project;
  const given = playwrightStack(tree).command;
  if (!given) return undefined;
  const name = RUNS_ONE_SCRIPT.exec(given.value)?.[1];
  if (name === undefined) return given;
  const body = manifest.scripts[name] ?? "";
  const script = firstScript(project, [name]);
  const servesBuild = NEEDS_BUILD.test(body) && !/ build *&&/.test(body);
  if (!script || (servesBuild && !BUILT.some((path) => tree.has(path)))) return undefined;
  const port = IGNORES_PORT.test(body) || PORT_FLAG.test(body) ? `${manager === "npm" ? " --" : ""} --port $PORT` : "";
  const from = servesBuild ? `${given.from}. It serves your last build, so build again after a change` : given.from;
  return guess(`${script.value}${port}`, from);
}

function firstScript({ manifest: { scripts }, manager }: NodeProject, wanted: string[]): Guess | undefined {
  for (const name of wanted) {
    const body = scripts[name];
    if (!body || INTERACTIVE.test(body)) continue;
    const from = `the "${name}" script in package.json`;
    const isClean = (script: string): boolean =>
      borrowCommand(scripts[script] ?? "") === (scripts[script] ?? "").trim();
    const [, ...called] = scriptsRunBy(name, scripts);
    if (!called.every(isClean)) continue;
    if (isClean(name)) return guess(`${manager} run ${name}`, from);
    // The script's own DATABASE_URL would overrule the sandbox's.
    const cleaned = borrowCommand(body);
    if (cleaned)
      return guess(
        `export PATH="$PWD/node_modules/.bin:$PATH" && ${cleaned}`,
        `${from}, less the variables that it sets`,
      );
  }
  return undefined;
}

/** The script, then its hooks and whatever those call. */
function scriptsRunBy(name: string, scripts: Manifest["scripts"]): Set<string> {
  const run = new Set([name]);
  for (const script of run) {
    const words = /\b(npm|pnpm|yarn|bun|run-[sp]|concurrently)\b/.test(scripts[script] ?? "")
      ? (scripts[script]?.split(/[\s"']+/) ?? [])
      : [];
    for (const other of [`pre${script}`, `post${script}`, ...words]) if (Object.hasOwn(scripts, other)) run.add(other);
  }
  return run;
}

function toolMigration(project: NodeProject): Guess | undefined {
  const { tree } = project;
  const prisma = tree.find(/\.prisma$/);
  if (prisma)
    return program(
      project,
      tree.find(/migrations\/.*\/migration\.sql$/) ? "prisma migrate deploy" : "prisma db push",
      prisma,
    );
  const drizzle = tree.find(/^drizzle\.config\./);
  if (drizzle)
    return program(
      project,
      tree.find(/meta\/_journal\.json$/) ? "drizzle-kit migrate" : "drizzle-kit push --force",
      drizzle,
    );
  const knex = tree.find(/^knexfile\./);
  return knex === undefined ? undefined : program(project, "knex migrate:latest", knex);
}

function toolSeed(project: NodeProject): Guess | undefined {
  const { tree, manifest } = project;
  if (manifest.prisma || /\bseed:/.test(tree.read("prisma.config.ts")))
    return program(project, "prisma db seed", "Prisma's seed setting");
  const seeds = tree.find(/^knexfile\./) && tree.find(/^(db\/)?seeds\/.*\.[cm]?[jt]s$/);
  return seeds ? program(project, "knex seed:run", seeds) : undefined;
}

function program({ manager }: NodeProject, command: string, from: string): Guess {
  return guess(`${RUNS_PROGRAM[manager]} ${command}`, from);
}
