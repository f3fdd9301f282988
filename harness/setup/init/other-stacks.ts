/** What Django, Flask, FastAPI, Rails, Go, a Procfile, Playwright's config and plain SQL files say. */

import type { SourceTree } from "../../project/source-tree.ts";
import { shellWord } from "../../support/text/escape.ts";
import { borrowCommand } from "./borrowed-command.ts";
import { type Guess, guess, type Stack } from "./guess.ts";

const SCHEMA_FILE = /(^|\/)(schema|structure|init|tables|database|db)\.sql$/;
const SEED_FILE = /(^|\/)seeds?\.sql$/;
const MIGRATION_FILE = /(^|\/)migrat(e|ions?)\/.*\.sql$/;
const DOWN_FILE = /[./_-](down|undo|rollback)\.sql$/;
const DOWN_SECTION = /^-- *(\+goose Down|migrate:down|\+migrate Down|Down Migration)/m;
const PSQL = 'psql "$DATABASE_URL" -qX -v ON_ERROR_STOP=1';

export function pythonStack(tree: SourceTree): Stack {
  const python = pythonOf(tree);
  const manage = tree.find(/^([^/]+\/)?manage\.py$/);
  if (manage && /django/i.test(tree.read(manage))) {
    const django = (command: string): Guess => guess(`${python} ${shellWord(manage)} ${command}`, manage);
    return { command: django("runserver 127.0.0.1:$PORT --noreload"), migrate: django("migrate --noinput") };
  }
  const alembic = tree.has("alembic.ini") ? guess(`${python} -m alembic upgrade head`, "alembic.ini") : undefined;
  const [fastApi] = tree.search(/^(\w+)(?:: *\w+)? *= *(?:fastapi\.)?FastAPI\(/gm, /\.py$/);
  if (fastApi) {
    const app = shellWord(`${moduleOf(fastApi.file)}:${fastApi.text}`);
    return { command: guess(`${python} -m uvicorn ${app} --port $PORT`, fastApi.file), migrate: alembic };
  }
  const [flaskApp] = tree.search(/\bFlask\(/g, /\.py$/);
  if (!flaskApp) return { migrate: alembic };
  const flask = `${python} -m flask --app ${shellWord(moduleOf(flaskApp.file))}`;
  const upgrade = tree.has("migrations/alembic.ini") ? guess(`${flask} db upgrade`, "migrations/alembic.ini") : alembic;
  return { command: guess(`${flask} run --port $PORT --no-reload`, flaskApp.file), migrate: upgrade };
}

function pythonOf(tree: SourceTree): string {
  const local = [".venv/bin/python", "venv/bin/python"].find((path) => tree.has(path));
  if (local) return local;
  if (tree.has("uv.lock")) return "uv run python";
  return tree.has("poetry.lock") ? "poetry run python" : "python3";
}

function moduleOf(file: string): string {
  return file.replace(/(\/__init__)?\.py$/, "").replaceAll("/", ".");
}

export function railsStack(tree: SourceTree): Stack {
  if (!tree.has("bin/rails")) return {};
  const rails = (command: string): Guess => guess(`bin/rails ${command}`, "bin/rails");
  const schema = ["db/schema.rb", "db/structure.sql"].find((file) => tree.has(file));
  // In development, loading the schema would also empty the project's own test database.
  const migrate = schema ? guess("SKIP_TEST_DATABASE=true bin/rails db:schema:load", schema) : rails("db:migrate");
  const seed = tree.has("db/seeds.rb") ? rails("db:seed") : undefined;
  return { command: rails("server -b 127.0.0.1 -p $PORT -P tmp/pids/gauntlet.pid"), migrate, seed };
}

export function goStack(tree: SourceTree): Stack {
  const mains = tree.has("go.mod") ? tree.search(/^package main$/gm, /\.go$/).map(({ file }) => file) : [];
  const main = mains.find((file) => /ListenAndServe|\.(Run|Start|Listen)\(/.test(tree.read(file))) ?? mains[0];
  return main ? { command: guess(`go run ${shellWord(`./${main}`.replace(/\/[^/]*$/, ""))}`, main) } : {};
}

export function procfileStack(tree: SourceTree): Stack {
  const lines = [...tree.read("Procfile").matchAll(/^([\w-]+):[ \t]*(.+)$/gm)];
  const commands = lines.flatMap(([, name = "", command = ""]) => {
    const borrowed = borrowCommand(command);
    return borrowed ? [[name, borrowed] as const] : [];
  });
  const { web, release, ...workers }: Record<string, string> = Object.fromEntries(commands);
  return {
    command: web ? guess(web, "the Procfile") : undefined,
    migrate: release ? guess(release, "the Procfile") : undefined,
    workers: Object.keys(workers).length > 0 ? guess(workers, "the Procfile") : undefined,
  };
}

/** A string that Playwright's config gives for `key`, after the word `section`. */
export function playwrightSetting(tree: SourceTree, section: string, key: string): Guess | undefined {
  const file = tree.find(/^playwright\.config\./);
  const code = tree.read(file ?? "").replace(/^\s*\/\/.*$/gm, "");
  const value = new RegExp(`\\b${section}\\b[^]*?\\b${key}: *(["'])(.+?)\\1`).exec(code)?.[2];
  return file && value ? guess(value, file) : undefined;
}

export const PORT_FLAG: RegExp = /((?:--port|-p)[ =])\d+(?=[^&;|]*$)/;

export function playwrightStack(tree: SourceTree): Stack {
  const command = playwrightSetting(tree, "webServer", "command");
  const borrowed = command && borrowCommand(command.value);
  return borrowed
    ? { command: guess(borrowed.replace(PORT_FLAG, "$1$$PORT"), `the webServer in ${command.from}`) }
    : {};
}

export function sqlStack(tree: SourceTree): Stack {
  const load = (file: string | undefined): Guess | undefined =>
    file ? guess(`${PSQL} -f ${shellWord(file)}`, file) : undefined;
  return { migrate: load(tree.find(SCHEMA_FILE)) ?? sqlMigrations(tree), seed: load(tree.find(SEED_FILE)) };
}

/** The folder is listed at each run, so that later migrations are not left out. */
function sqlMigrations(tree: SourceTree): Guess | undefined {
  const files = tree.files.filter((file) => MIGRATION_FILE.test(file));
  const folder = /^(.*?migrat(?:e|ions?))\//.exec(files[0] ?? "")?.[1];
  if (!folder) return undefined;
  const withoutDowns = files.some((file) => DOWN_FILE.test(file)) ? ` | grep -Ev ${shellWord(DOWN_FILE.source)}` : "";
  const listing = `find ${shellWord(folder)} -name '*.sql'${withoutDowns} | sort -V`;
  const hasDownSections = files.some((file) => DOWN_SECTION.test(tree.read(file)));
  const apply = hasDownSections
    ? `sed -E ${shellWord(`/${DOWN_SECTION.source}/,$d`)} "$file" | ${PSQL}`
    : `${PSQL} -f "$file"`;
  return guess(`${listing} | while read -r file; do ${apply} || exit 1; done`, `${folder}/`);
}
