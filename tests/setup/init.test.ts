import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openDatabase } from "../../harness/app/open-database.ts";
import { loadProject } from "../../harness/project/load-project.ts";
import { chooseTarget } from "../../harness/project/target.ts";
import { initProject } from "../../harness/setup/init/init.ts";
import { literal } from "../../harness/support/text/code.ts";
import { shellWord } from "../../harness/support/text/escape.ts";
import { makeProject } from "../support/project.ts";

const scripts = (all: object) => JSON.stringify({ scripts: all });
const READS_URL = { "db.js": "connect(process.env.DATABASE_URL)" };

async function initialised(files: Record<string, string>) {
  const folder = makeProject(files);
  const said = (await initProject(folder.root)).join("\n");
  const project = await loadProject(folder.root);
  return { ...folder, said, project, local: project.config.targets.local };
}

test.each<[string, Record<string, string>, object, string | undefined]>([
  [
    "Next and Prisma under pnpm",
    {
      "package.json": `\ufeff${scripts({ dev: "next dev", start: "next start", migrate: "prisma migrate dev" })}`,
      "pnpm-lock.yaml": "",
      "prisma/schema.prisma": 'url = env("DATABASE_URL")\r\ndirectUrl = env("DIRECT_URL")',
      "prisma/migrations/1_init/migration.sql": "",
      "app/api/health/route.ts": "",
      "public/uploads/a.png": "",
    },
    { command: 'export DIRECT_URL="$DATABASE_URL" && pnpm run dev', ready: "/api/health", state: ["public/uploads"] },
    'export DIRECT_URL="$DATABASE_URL" && pnpm exec prisma migrate deploy',
  ],
  [
    "Drizzle under Vite",
    { ...READS_URL, "package.json": scripts({ dev: "vite dev" }), "drizzle.config.ts": "" },
    { command: "npm run dev -- --port $PORT" },
    "npx --no drizzle-kit push --force",
  ],
  [
    "Knex on a fixed port",
    { ...READS_URL, "knexfile.js": "", "seeds/a.js": "", "yarn.lock": "", "server.js": "app.listen(3000)" },
    { command: "node server.js", url: "http://localhost:3000" },
    "yarn knex migrate:latest && yarn knex seed:run",
  ],
  [
    "Django with assets",
    {
      "manage.py": "import django",
      "site/settings.py": "dj_database_url.config()",
      "site/urls.py": 'path("healthz/", ok)',
      "package.json": scripts({ dev: "vite" }),
    },
    { command: "python3 manage.py runserver 127.0.0.1:$PORT --noreload", ready: "/healthz/" },
    "python3 manage.py migrate --noinput",
  ],
  [
    "FastAPI",
    { "api/main.py": 'app = FastAPI()\nos.environ["DATABASE_URL"]', "alembic.ini": "", "uv.lock": "" },
    { command: "uv run python -m uvicorn api.main:app --port $PORT" },
    "uv run python -m alembic upgrade head",
  ],
  [
    "Flask",
    { "app.py": 'Flask(__name__)\nos.getenv("DATABASE_URL")' },
    { command: "python3 -m flask --app app run --port $PORT --no-reload" },
    undefined,
  ],
  [
    "Rails",
    {
      "bin/rails": "",
      "config/routes.rb": 'get "up" => "rails/health#show"',
      "storage/.keep": "",
      Procfile: "jobs: bin/jobs\r\n",
    },
    {
      command: expect.stringContaining("bin/rails server"),
      ready: "/up",
      state: ["storage"],
      workers: { jobs: "bin/jobs" },
    },
    "bin/rails db:migrate",
  ],
  [
    "Go",
    { "go.mod": "", "cmd/web/main.go": 'package main\nos.Getenv("DB_DSN")' },
    { command: 'export DB_DSN="$DATABASE_URL" && go run ./cmd/web' },
    undefined,
  ],
  ["a Procfile", { ...READS_URL, Procfile: "web: ./serve\nrelease: ./migrate\n" }, { command: "./serve" }, "./migrate"],
  [
    "Playwright's config",
    { ...READS_URL, "playwright.config.ts": "export default { webServer: { command: 'make serve' } }" },
    { command: "make serve" },
    undefined,
  ],
])("it knows %s", async (_, files, app, setup) => {
  const { local, project } = await initialised(files);
  expect(local).toEqual({ app, database: { setup } });
  expect(project.journeys).toHaveLength(1);
});

test("SQL migrations run in order, and without their down halves", async () => {
  const { project } = await initialised({
    ...READS_URL,
    "my db/migrations/2_a.sql": "-- +goose Up\ncreate table a (id int);\n-- +goose Down\ndrop table a;",
    "my db/migrations/10_b.up.sql": "alter table a add b int;",
    "my db/migrations/10_b.down.sql": "drop table a;",
  });
  const database = await openDatabase(chooseTarget(project));
  await expect(database.pool.query("select b from a").finally(database.close)).resolves.toMatchObject({ rowCount: 0 });
});

test("no secret, and no way to the real database, gets into the config", async () => {
  const real = "postgres://me:hunter2-Zq81@db.internal/live";
  const { read, said, local } = await initialised({
    ...READS_URL,
    ".env": `DATABASE_URL=${real}\nMAIN_STORE="${real}"\nDB_PASSWORD=hunter2-Zq81`,
    "package.json": scripts({
      start: `DATABASE_URL=${real} JWT_SECRET=hunter2 node web.js`,
      migrate: "npm run up",
      up: `psql ${real} -f a.sql`,
      seed: "dropdb live",
    }),
    Procfile: `worker: API_KEY=hunter2 node worker.js\nclock: node clock.js ${real}`,
  });
  expect(read("gauntlet.config.ts") + said).not.toMatch(/hunter2|db\.internal/);
  expect(local.app.command).toMatch(
    /^export MAIN_STORE="\$DATABASE_URL" DB_PASSWORD="\$PGPASSWORD" && .* && node web\.js$/,
  );
  expect(local.database).toEqual({});
});

test.each<Record<string, string>>([
  { "manage.py": "import django", "site/settings.py": 'DATABASES = {"NAME": "live"}' },
  { ...READS_URL, "knexfile.js": 'module.exports = { connection: { database: "live" } }' },
  { ...READS_URL, "alembic.ini": "sqlalchemy.url = postgresql://localhost/live", "alembic/env.py": "" },
])("commands with a database of their own are not run until somebody has looked (%#)", async (files) => {
  const { said, local } = await initialised(files);
  expect(said).toContain("they might use your own database");
  expect(local).toEqual({ app: { command: expect.stringMatching(/^echo .*; exit 1$/) }, database: {} });
});

test("a sign-up path that only takes POST is not opened as a page", async () => {
  const { read } = await initialised({
    "app.py": '@app.route("/register", methods=["POST"])',
    "server.js": 'if (method === "POST" && path === "/signup") respond("<form>");',
  });
  expect(read("journeys/first-visit.ts")).not.toContain("Sign up");
});

test.each(["py/pyvenv.cfg", "py/conda-meta/history"])(
  "an environment with %s is not the app's source",
  async (mark) => {
    const { local } = await initialised({ [mark]: "", "py/lib/tool.py": 'dest="uploaded_before"' });
    expect(local.app.state).toBeUndefined();
  },
);

test("it overwrites nothing", async () => {
  const files = { "gauntlet.config.mjs": "// mine", "journeys/first-visit.ts": "// mine too" };
  const project = makeProject(files);
  const { exitCode, stdout } = await project.gauntlet(["init"]);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("Kept the config")]);
  for (const [file, text] of Object.entries(files)) expect(project.read(file)).toBe(text);
  expect(() => project.read("gauntlet.config.ts")).toThrow();
});

test("any text stays text in a literal and in a shell word", async () => {
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(..."a'\"`$\\\n -;(*é\u2028") }), { seed: 1, numRuns: 300 });
  for (const text of texts) expect(new Function(`return ${literal(text)}`)()).toBe(text);
  const { stdout } = await execa("sh", ["-c", `printf '%s\\0' ${texts.map(shellWord).join(" ")}`]);
  expect(stdout.split("\0").slice(0, -1)).toEqual(texts);
});

test.each([
  ["is the app", { pg: "8" }, "shop start", true],
  ["has no Postgres driver", {}, "shop start", false],
  ["is not what the start script runs", { pg: "8" }, "node server.js", false],
])("the variables that a package reads, when it %s", async (_name, dependencies, start, isOn) => {
  const { local } = await initialised({
    "package.json": JSON.stringify({ scripts: { start }, dependencies: { "@acme/shop": "1" } }),
    "node_modules/@acme/shop/package.json": JSON.stringify({ bin: "cli.js", dependencies }),
    "node_modules/@acme/shop/dist/pool.js": "new Pool({ port: process.env.DB_PORT })",
    ".env": "DB_PORT=5432",
  });
  expect(local.app.command === 'export DB_PORT="$PGPORT" && npm run start').toBe(isOn);
});
