import { once } from "node:events";
import { createServer } from "node:net";
import { execa } from "execa";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import which from "which";
import { appEnvironment, standInEnvironment } from "../../harness/app/environment.ts";
import { addressIn, addressInSettings } from "../../harness/app/guard/outside/postgres-addresses.ts";
import { openDatabase } from "../../harness/app/open-database.ts";
import { Refusal } from "../../harness/support/errors.ts";
import { freePort } from "../../harness/support/process/ports.ts";
import { runToEnd } from "../../harness/support/process/run-to-end.ts";
import { startTestPostgres, type TestPostgres } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";
import { notesProject, open, SCHEMA, targetOf } from "./notes-app.ts";

const SANDBOX = "postgres://me:pw@127.0.0.1:7/app";
/** Stands in for the developer's own server, and counts whoever comes. */
const own = createServer((socket) => {
  visits++;
  socket.on("data", (chunk) => (bytes += chunk.length)).on("error", () => {});
});
let [visits, bytes] = [0, 0];
await once(own.listen(0, "127.0.0.1"), "listening");
const PORT = own.address().port;
const OWN = `postgres://dev@127.0.0.1:${PORT}/mine`;
afterAll(() => void own.close());
afterEach(() => {
  vi.unstubAllEnvs();
  expect([visits, bytes]).toEqual([0, 0]);
});

const environmentOf = (files, command = "./start", more = {}) =>
  appEnvironment(targetOf(makeProject(files).root, { app: { command }, ...more }), SANDBOX);

describe("redirected", () => {
  test.each([
    [`DIRECT_URL=${OWN}?schema=shop&sslmode=require`, { DIRECT_URL: `${SANDBOX}?schema=shop` }],
    [
      `export ANY="${OWN.replace("postgres", "postgresql+asyncpg")}"`,
      { ANY: SANDBOX.replace("postgres", "postgresql+asyncpg") },
    ],
    [`J=jdbc:postgresql://localhost:${PORT}/mine`, { J: "jdbc:postgresql://127.0.0.1:7/app?user=me&password=pw" }],
    [
      `DSN=host=localhost port=${PORT} dbname=mine`,
      { DSN: "host=127.0.0.1 port=7 dbname=app user=me password=pw sslmode=disable" },
    ],
    [`SHADOW_DATABASE_URL=${OWN}`, { SHADOW_DATABASE_URL: "postgres://me:pw@127.0.0.1:7/postgres" }],
    [
      "DB_HOST=localhost\nDB_NAME=mine\nDB_PASS=x",
      { DB_HOST: "127.0.0.1", DB_PORT: "7", DB_NAME: "app", DB_PASS: "pw" },
    ],
    ["WIKI_DB_HOST=localhost:5433", { WIKI_DB_HOST: "127.0.0.1:7" }],
    ["STORE_HOST=localhost\nSTORE_PORT=5432", { STORE_PORT: "7" }],
  ])("%s", async (dotenv, expected) => {
    expect(await environmentOf({ ".env": dotenv })).toMatchObject(expected);
  });

  test("from the shell, from a default in code, from Rails and from Spring", async () => {
    vi.stubEnv("REPORTS", OWN);
    const environment = await environmentOf({
      "jobs.py": `url = os.environ.get("JOBS_URL", "${OWN}")`,
      "config/database.yml": `base: &base\n  port: ${PORT}\n  pool: <%= 5 %>\ndevelopment:\n  primary:\n    <<: *base\n  queue:\n    <<: *base\nproduction:\n  url: ${OWN}`,
      "src/application.properties": `spring.datasource.url=jdbc:postgresql://localhost:${PORT}/mine`,
    });
    expect(environment).toMatchObject({ REPORTS: SANDBOX, JOBS_URL: SANDBOX, QUEUE_DATABASE_URL: SANDBOX });
    expect([addressIn(environment.SPRING_DATASOURCE_URL).port, environment.SPRING_DATASOURCE_USERNAME]).toEqual([
      7,
      "me",
    ]);
  });

  test("from a .env file in any folder or under any name, but not from an example", async () => {
    const files = { "packages/db/.env": `A=${OWN}`, "config/dev.env": `B=${OWN}`, ".env.example": `C=${OWN}` };
    const { A, B, C } = await environmentOf(files, "node --env-file=config/dev.env app.js");
    expect([A, B, C]).toEqual([SANDBOX, SANDBOX, undefined]);
  });

  test("other services, and parts that the command points itself, are left alone", async () => {
    const dotenv =
      "SMTP_HOST=localhost\nSMTP_USER=a\nAPP_NAME=shop\nREDIS_DB=2\nOLD_DB_HOST=localhost\nOLD_DB_PORT=3306\nDB_USER=reader";
    const names = Object.keys(await environmentOf({ ".env": dotenv }, "DB_PORT=$PGPORT ./start"));
    expect(names.filter((name) => /^(SMTP|APP|REDIS|OLD|DB)_/.test(name))).toEqual([]);
  });

  test("a provider's stand-in gets no database", async () => {
    const target = targetOf(makeProject({ ".env": `DIRECT_URL=${OWN}` }).root, {});
    const { DATABASE_URL, DIRECT_URL } = await standInEnvironment(target);
    expect([addressIn(DATABASE_URL).port, addressIn(DIRECT_URL).port]).toEqual([1, 1]);
  });
});

describe("refused before anything runs", () => {
  const dotenv = { ".env": `DATABASE_URL=${OWN}` };
  test.each([
    ["config/database.yml:2", { "config/database.yml": `development:\n  url: ${OWN}` }],
    [
      "config/database.yml:5",
      { "config/database.yml": `development:\n  primary:\n    pool: 1\n  cache:\n    url: ${OWN}` },
    ],
    ["prisma/schema.prisma:2", { "prisma/schema.prisma": `url = env("DATABASE_URL")\ndirectUrl = "${OWN}"` }],
    ["alembic.ini:1", { "alembic.ini": `sqlalchemy.url = ${OWN}` }],
    ["store.go:1", { "store.go": `sql.Open("pgx", "host=localhost port=${PORT} dbname=mine")` }],
    ["config.toml:2", { "config.toml": `[database]\nport = ${PORT}\nuser = "dev"\nname = "mine"` }],
    [
      "site/settings.py:2",
      { "site/settings.py": `'ENGINE': 'django.db.backends.postgresql',\n'PORT': '${PORT}',\n'NAME': 'mine',` },
    ],
    ["shop.json:1", { "shop.json": `{"db":"${OWN}"}`, "main.py": 'open("shop.json")' }],
    ["start:1", { start: `psql -h localhost -p ${PORT} mine` }],
    [
      "a command",
      { "package.json": JSON.stringify({ scripts: { prestart: `DATABASE_URL=${OWN} migrate` } }) },
      "npm start",
    ],
    ["a command", dotenv, "set -a; . ./.env; ./start"],
    ["a container", {}, "docker compose exec db psql -f schema.sql"],
    ["start:2", { ...dotenv, start: "#!/bin/sh\nexport $(cat .env | xargs)" }],
    ["Makefile:1", { ...dotenv, Makefile: "include .env" }, "make run"],
    ["app.py:1", { ...dotenv, "app.py": "load_dotenv(override=True)" }, "PYTHONPATH=src python app.py"],
    ["app.py:1", { ...dotenv, "app.py": "settings = dotenv_values()" }],
    ["app.py:2", { ...dotenv, "app.py": 'for k, v in pairs(".env"):\n  os.environ[k] = v' }, "python -I app.py"],
    ["boot.rb:1", { ...dotenv, "boot.rb": "Dotenv.overload" }],
    ["main.go:1", { ...dotenv, "main.go": "godotenv.Overload()" }],
    ["app.js:1", { ...dotenv, "app.js": "dotenv.config({ override: true })" }, "bun app.js"],
  ])("in %s", async (place, files, command = "./start") => {
    const error = await environmentOf(files, command).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Refusal);
    expect(error.explanation.seen).toContain(place);
  });

  test("but not what is unused, overruled, allowed, the sandbox itself or served by nobody", async () => {
    const innocent = {
      ...dotenv,
      ".env.example": `A=${OWN}`,
      "README.md": OWN,
      "docker-compose.yml": `url: ${OWN}`,
      "config/production.yml": `url: ${OWN}`,
      "config/app.yml": `# url: ${OWN}\nstaging:\n  url: ${OWN}\ncache:\n  port: ${PORT}`,
      "config/stale.ini": `url = postgres://127.0.0.1:${await freePort()}/gone`,
      "config/allowed.ini": `url = ${OWN}`,
      "scripts/backfill.py": `connect("${OWN}")`,
      "tests/conftest.py": `connect("${OWN}"); load_dotenv(override=True)`,
      "app.py": 'load_dotenv()\nfor k, v in pairs(".env"):\n  if k not in os.environ: os.environ[k] = v',
      "alembic.ini": `sqlalchemy.url = ${OWN}`,
      "alembic/env.py": 'config.set_main_option("sqlalchemy.url", url)',
    };
    const allow = { addressesIn: ["config/allowed.ini"] };
    expect(await environmentOf(innocent, "./start", { allow })).toMatchObject({ DATABASE_URL: SANDBOX });
    const itself = { ...dotenv, "alembic.ini": `url = ${OWN}`, "app.py": "load_dotenv(override=True)" };
    expect(await environmentOf(itself, "./start", { database: { url: OWN } })).toMatchObject({ DATABASE_URL: SANDBOX });
  });

  test("no text makes the readers of addresses throw, and a URL's address is found in any line", () => {
    const noise = fc.string({
      unit: fc.constantFrom("postgres://", "host=", "port", ":", "@", "/", "[", "'", " ", "9", "dbname="),
    });
    fc.assert(
      fc.property(
        noise,
        fc.stringMatching(/^[\w%.!-]*$/),
        fc.integer({ min: 1, max: 65_535 }),
        (text, password, port) => {
          for (const found of [addressIn(text), addressInSettings(text)]) expect(found?.port ?? 1).toBeGreaterThan(0);
          expect(addressIn(`url = "postgresql://a:${password}@localhost:${port}/b",`)).toEqual({
            host: "localhost",
            port,
          });
        },
      ),
      { seed: 7, numRuns: 300 },
    );
  });
});

describe("fenced", () => {
  let postgres: TestPostgres;
  beforeAll(async () => {
    postgres = await startTestPostgres();
    return () => postgres.stop();
  });

  test("Node keeps the redirect against an overriding loader, and never reaches a written address", async () => {
    const { root } = notesProject({
      ".env": `DATABASE_URL=${OWN}`,
      "config.json": JSON.stringify({ url: OWN }),
      "main.mjs": `import fs from "node:fs"; import pg from "pg";
        process.env.DATABASE_URL = fs.readFileSync(".env", "utf8").split("=")[1];
        process.env.OTHER = "set";
        const error = await new pg.Client(JSON.parse(fs.readFileSync("config.json")).url).connect().catch((e) => e);
        console.log(JSON.stringify([process.env.DATABASE_URL, process.env.OTHER, error.code]));`,
    });
    const env = await appEnvironment(targetOf(root, {}), SANDBOX);
    const lines = [];
    const onLine = (line, stream) => stream === "stdout" && lines.push(JSON.parse(line));
    await runToEnd({ name: "main", command: "node main.mjs", cwd: root, env, onLine, timeoutMs: 60_000, fix: "" });
    expect(lines).toEqual([[SANDBOX, "set", "EACCES"]]);
  });

  test.runIf(which.sync("python3", { nothrow: true }))("so does Python", async () => {
    const mine = new URL((await postgres.createDatabase()).url);
    const { root } = makeProject({
      ".env": `DATABASE_URL=${OWN}`,
      "main.py": [
        "import os, socket",
        'for k, v in [open(".env").read().split("=")]: os.environ[k] = v',
        'print(os.environ["DATABASE_URL"])',
        `for number in (${PORT}, ${mine.port}):`,
        '    try: socket.create_connection(("127.0.0.1", number)).sendall(bytes.fromhex("0000000804d2162f"))',
        '    except PermissionError: print("blocked")',
      ].join("\n"),
    });
    const env = { ...(await appEnvironment(targetOf(root, {}), SANDBOX)), PYTHONDONTWRITEBYTECODE: "1" };
    const { stdout } = await execa("python3", ["main.py"], { cwd: root, env });
    expect(stdout.split("\n")).toEqual([SANDBOX, "blocked", "blocked"]);
  });

  test("an address that no file shows is stopped as it connects, from Node and from libpq", async () => {
    const mine = await postgres.createDatabase({ sql: SCHEMA });
    const hidden = Buffer.from(mine.url).toString("base64");
    const psql = `"${postgres.bin}/psql" -X`;
    const setup = `${psql} -c "${SCHEMA}" && ${psql} "$(echo ${hidden} | base64 -d)" -c "delete from notes"; true`;
    await expect(openDatabase(targetOf(makeProject().root, { database: { setup } }))).rejects.toThrow(Refusal);

    const command = `PGOPTIONS= OTHER_URL="$(echo ${hidden} | base64 -d)" node server.mjs`;
    const app = { command, env: { BOOT_SQL: "delete from notes" } };
    await expect(open(targetOf(notesProject().root, { app }))).rejects.toThrow(Refusal);
    expect((await mine.pool.query("select from notes")).rowCount).toBe(1);
  });
});
