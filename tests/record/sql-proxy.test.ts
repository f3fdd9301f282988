import { once } from "node:events";
import { chownSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { execa } from "execa";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import postgres from "postgres";
import { generate } from "selfsigned";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startTestPostgres, type TestDatabase, type TestPostgres } from "../support/postgres.ts";
import { scratchFolder } from "../support/project.ts";
import { observed, until } from "./observed.ts";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
let cluster: TestPostgres;
let database: TestDatabase;

beforeAll(async () => {
  cluster = await startTestPostgres();
  database = await cluster.createDatabase({
    sql: `create table notes (id serial primary key, body text);
          create table seats (n int unique deferrable initially deferred); insert into seats values (1)`,
  });
});
afterAll(() => cluster.stop());

function untilServerWaits(event: string) {
  const waiting = "select from pg_stat_activity where wait_event = $1";
  return until(async () => expect((await database.pool.query(waiting, [event])).rowCount).toBe(1));
}

async function proxied(databaseUrl = database.url) {
  const watch = await observed();
  const { DATABASE_URL: url = "" } = await watch.instrument("app", databaseUrl);
  return {
    ...watch,
    url,
    outline: () => watch.of("sql").map((event) => [event.text, event.error?.code ?? event.command, event.rows]),
    psql: (args: string[], to = url) => execa(join(cluster.bin, "psql"), ["-XAt", to, ...args], { reject: false }),
    async client(options: pg.ClientConfig = {}) {
      const client = new pg.Client({ connectionString: url, ...options }).on("error", () => {});
      await client.connect();
      onTestFinished(() => client.end());
      return client;
    },
    postgresJs() {
      const sql = postgres(url, { max: 1, fetch_types: false });
      onTestFinished(() => sql.end({ timeout: 0 }));
      return sql;
    },
  };
}

describe("pg", () => {
  test("statements carry their params, counts, transaction and trace", async () => {
    const proxy = await proxied();
    expect(proxy.source("sql")).toMatchObject({ observed: false, reason: expect.stringContaining("DATABASE_URL") });
    const client = await proxy.client();
    const insert = `insert into notes (body) values ($1), ($2) /*traceparent='00-${TRACE}-00f067aa0ba902b7-01'*/`;
    await client.query("begin");
    await client.query(insert, ["é😀", null]);
    await client.query("savepoint s; rollback to s");
    expect(proxy.inFlight()).toMatchObject([{ kind: "transaction" }]);
    await client.query("commit");
    for (const n of [1, 2]) await client.query({ name: "n", text: "select $1::int", values: [n], binary: true });

    const events = proxy.of("sql");
    expect(
      events.map(({ command, rows, params, transaction, traceId }) => [command, rows, params, transaction, traceId]),
    ).toEqual([
      ["BEGIN", null, [], 1, undefined],
      ["INSERT", 2, ["é😀", null], 1, TRACE],
      ["SAVEPOINT", null, [], 1, TRACE],
      ["ROLLBACK", null, [], 1, TRACE],
      ["COMMIT", null, [], 1, TRACE],
      ["SELECT", 1, ["1"], 2, undefined],
      ["SELECT", 1, ["2"], 3, undefined],
    ]);
    expect(events.at(-1)).toMatchObject({ text: "select $1::int", process: "app" });
    expect(proxy.inFlight()).toEqual([]);
    expect(proxy.source("sql")).toEqual({ name: "sql", observed: true });
  });

  test("an error goes to its statement at Parse, Bind, Execute and commit", async () => {
    const proxy = await proxied();
    const client = await proxy.client();
    const attempts: [string, unknown[], string][] = [
      ["select nope from notes where id = $1", [1], "42703"],
      ["select $1::int", ["x"], "22P02"],
      ["insert into seats values ($1)", [1], "23505"],
      ["insert into seats values (1)", [], "23505"],
      ["select 1; selec 2", [], "42601"],
    ];
    for (const [sql, values, code] of attempts) await expect(client.query(sql, values)).rejects.toMatchObject({ code });
    await expect(client.query("begin; insert into seats values (1); commit")).rejects.toThrow();
    expect(proxy.outline()).toEqual([
      ...attempts.map(([sql, , code]) => [sql, code, null]),
      ["begin", "BEGIN", null],
      ["insert into seats values (1)", "INSERT", 1],
      ["commit", "23505", null],
    ]);
    await until(() => expect(proxy.inFlight()).toEqual([]));
  });

  test("large values and COPY arrive whole, and are kept clipped", async () => {
    const proxy = await proxied();
    const client = await proxy.client();
    const large = "é".repeat(2_000_000);
    expect((await client.query("select $1::text as v, $2::int", [large, 7])).rows[0].v === large).toBe(true);
    await client.query("create temp table lines (line text)");
    const lines = "some line\n".repeat(50_000);
    await pipeline(Readable.from([lines]), client.query(copyStreams.from("copy lines from stdin")));
    expect((await text(client.query(copyStreams.to("copy lines to stdout")))) === lines).toBe(true);
    await until(() => expect(proxy.of("sql").map(({ rows }) => rows)).toEqual([1, null, 50_000, 50_000]));
    expect(proxy.of("sql")[0]?.params).toEqual([`${"é".repeat(1000)}…`, "…"]);
  });

  test("an app that stops reading holds the server back", async () => {
    const proxy = await proxied();
    const client = await proxy.client();
    client.query("select repeat('x', 100000) from generate_series(1, 100000)").catch(() => {});
    const { stream } = (client as unknown as { connection: pg.Connection }).connection;
    stream.pause();
    await untilServerWaits("ClientWrite");
    expect(proxy.inFlight()).toMatchObject([{ kind: "statement", description: expect.stringContaining("repeat") }]);
    stream.destroy();
    await until(() => expect(proxy.inFlight()).toEqual([]));
    expect(proxy.of("sql")[0]?.error?.code).toBe("08006");
  });

  test("a notification passes, and a listener is not work", async () => {
    const proxy = await proxied();
    const client = await proxy.client();
    await client.query("listen jobs");
    const notified = once(client, "notification");
    await database.pool.query("notify jobs, 'go'");
    expect(await notified).toMatchObject([{ payload: "go" }]);
    expect(proxy.inFlight()).toEqual([]);
  });

  test("a cancel request arrives though its sender hangs up at once", async () => {
    const proxy = await proxied();
    const client = await proxy.client();
    const cancelled = expect(client.query("select pg_sleep(600)")).rejects.toMatchObject({ code: "57014" });
    await untilServerWaits("PgSleep");
    const { processID, secretKey } = client as unknown as { processID: number; secretKey: number };
    const request = Buffer.alloc(16);
    for (const [index, word] of [16, 80_877_102, processID, secretKey].entries()) request.writeInt32BE(word, index * 4);
    const socket = connect(Number(new URL(proxy.url).port), "127.0.0.1");
    socket.write(request, () => socket.destroy());
    await cancelled;
  });

  test("each process keeps its own proxy", async () => {
    const proxy = await proxied();
    const worker = await proxy.instrument("mailer", database.url);
    expect(await proxy.instrument("mailer", database.url)).toEqual(worker);
    await (await proxy.client({ connectionString: worker.DATABASE_URL })).query("select 1");
    expect(proxy.of("sql")).toMatchObject([{ process: "mailer" }]);
  });
});

describe("postgres.js", () => {
  test("a pipeline with a failure in the middle", async () => {
    const proxy = await proxied();
    const sql = proxy.postgresJs();
    const divide = (by: number) => sql`select 6 / ${by}::int as n`;
    await divide(1);
    const outcomes = await Promise.allSettled([divide(2), divide(0), divide(3)]);
    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    expect(proxy.of("sql").map(({ params, error }) => [params[0], error?.code])).toEqual([
      ["1", undefined],
      ["2", undefined],
      ["0", "22012"],
      ["3", undefined],
    ]);
  });

  test("a write that is read through a cursor is still a write", async () => {
    const proxy = await proxied();
    for await (const _ of proxy.postgresJs()`insert into notes (body) values ('a'), ('b') returning id`.cursor(1))
      break;
    expect(proxy.of("sql")).toMatchObject([{ command: "INSERT" }]);
  });

  test("a cursor is one statement, and a cancel request reaches the server", async () => {
    const proxy = await proxied();
    const sql = proxy.postgresJs();
    let batches = 0;
    for await (const _ of sql`select generate_series(1, 9)`.cursor(2)) batches++;
    expect(batches).toBe(5);
    const sleeping = sql`select pg_sleep(600)`.execute();
    await untilServerWaits("PgSleep");
    sleeping.cancel();
    await expect(sleeping).rejects.toMatchObject({ code: "57014" });
    expect(proxy.outline()).toEqual([
      ["select generate_series(1, 9)", "SELECT", null],
      ["select pg_sleep(600)", "57014", null],
    ]);
    await until(() => expect(proxy.inFlight()).toEqual([]));
  });
});

describe("libpq", () => {
  test("psql, which asks for TLS first", async () => {
    const proxy = await proxied();
    const { stdout } = await proxy.psql(["-c", "select ';' /* ; */; select $a$;$a$;", "-c", "\\conninfo"]);
    expect(stdout).toMatch(/^;\n;\n[\s\S]*TLS/);
    expect(proxy.outline()).toEqual([
      ["select ';' /* ; */", "SELECT", 1],
      ["select $a$;$a$", "SELECT", 1],
    ]);
  });

  test.each(["extended", "prepared"])("pgbench in a pipeline, %s", async (mode) => {
    const proxy = await proxied();
    const script = join(scratchFolder(), "script.sql");
    writeFileSync(script, "\\set n 5\n\\startpipeline\nselect :n::int;\nselect 1 where false;\n\\endpipeline\n");
    await execa(join(cluster.bin, "pgbench"), ["-n", "-M", mode, "-c2", "-t10", "-f", script, proxy.url]);
    const events = proxy.of("sql").filter((event) => /\$1|false/.test(event.text));
    expect(events.filter(({ params, rows }) => params[0] === "5" && rows === 1)).toHaveLength(20);
    expect(events.filter(({ rows }) => rows === 0)).toHaveLength(20);
    expect(new Set(events.map(({ transaction }) => transaction)).size).toBe(20);
  });
});

describe("connecting", () => {
  test("a GSSENCRequest is declined, and noise does no harm", async () => {
    const proxy = await proxied();
    const socket = connect(Number(new URL(proxy.url).port), "127.0.0.1");
    socket.write(Buffer.from("0000000804d21630", "hex"));
    expect(String(await once(socket, "data"))).toBe("N");
    socket.on("error", () => {}).write("GET / HTTP/1.1\r\n\r\n");
    await new Promise((resolve) => socket.once("close", resolve));
    expect((await proxy.psql(["-c", "select 1"])).stdout).toBe("1");
  });

  test("an app that insists on TLS gets it from a server that has none", async () => {
    const client = await (await proxied()).client({ ssl: { rejectUnauthorized: false } });
    expect((await client.query("select 1 as n")).rows).toEqual([{ n: 1 }]);
  });

  test("a server behind a unix socket", async () => {
    const folder = scratchFolder();
    const { port, username, password, pathname } = new URL(database.url);
    const bridge = createServer((socket) =>
      pipeline(socket, connect(Number(port), "127.0.0.1"), socket).catch(() => {}),
    );
    await once(bridge.listen(join(folder, ".s.PGSQL.5432")), "listening");
    onTestFinished(() => void bridge.close());
    for (const place of [`${pathname}?host=${folder}`, encodeURIComponent(folder) + pathname]) {
      const proxy = await proxied(`postgresql://${username}:${password}@${place}`);
      await proxy.psql(["-c", "select 1"]);
      expect(proxy.outline()).toEqual([["select 1", "SELECT", 1]]);
    }
  });

  test("several hosts are left untapped, and coverage says so", async () => {
    const url = "postgres://127.0.0.1:1,127.0.0.1:2/app";
    const proxy = await proxied(url);
    expect(proxy.url).toBe(url);
    expect(proxy.source("sql")).toMatchObject({ observed: false, reason: expect.stringContaining("one host") });
  });

  test("sslmode=require is never downgraded", async () => {
    const proxy = await proxied(`${database.url}?sslmode=require`);
    await expect(proxy.client()).rejects.toThrow(/offers no TLS/);
    expect(proxy.source("sql")?.reason).toMatch(/offers no TLS/);
  });
});

describe("a server with TLS", () => {
  const IS_ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
  let certificate: string;

  beforeAll(async () => {
    const folder = (await database.pool.query("show data_directory")).rows[0].data_directory;
    const pems = await generate([{ name: "commonName", value: "localhost" }], { keyType: "ec", algorithm: "sha256" });
    certificate = join(folder, "server.crt");
    for (const [path, pem] of [
      [certificate, pems.cert],
      [join(folder, "server.key"), pems.private],
    ] as const) {
      writeFileSync(path, pem, { mode: 0o600 });
      chownSync(path, statSync(folder).uid, statSync(folder).gid);
    }
    await database.pool.query("alter system set ssl = on");
    await database.pool.query("select pg_reload_conf()");
    await until(async () => expect((await database.pool.query("show ssl")).rows).toEqual([{ ssl: "on" }]));
  });

  test("SCRAM works with and without TLS on the app's side", async () => {
    for (const query of [
      "",
      "?sslmode=require&channel_binding=require",
      `?sslmode=verify-full&sslrootcert=${certificate}`,
    ]) {
      const proxy = await proxied(database.url + query);
      expect(await proxy.psql(["-c", IS_ENCRYPTED])).toMatchObject({ stdout: "t", stderr: "" });
      expect((await (await proxy.client()).query(IS_ENCRYPTED)).rows).toEqual([{ ssl: true }]);
      expect([...(await proxy.postgresJs().unsafe(IS_ENCRYPTED))]).toEqual([{ ssl: true }]);
      expect(proxy.of("sql")).toHaveLength(3);
    }
  });

  test("a wrong password and an unknown certificate are both refused", async () => {
    const proxy = await proxied(`${database.url}?sslmode=require`);
    const wrong = Object.assign(new URL(proxy.url), { password: "wrong" }).href;
    await expect(proxy.client({ connectionString: wrong })).rejects.toMatchObject({ code: "28P01" });
    await expect((await proxied(`${database.url}?sslmode=verify-full`)).client()).rejects.toThrow(/self.signed/);
  });
});

test("on an existing server, the proxy leads to the target's database and no other", async () => {
  const watch = await observed({ isolation: "exclusive", database: { url: database.url } });
  const { DATABASE_URL: url = "" } = await watch.instrument("app", database.url);
  const outcomeAt = async (name: string) => {
    const client = new pg.Client(new URL(`/${name}`, url).href).on("error", () => {});
    const code = await client.connect().then(
      () => "connected",
      (error) => error.code,
    );
    await client.end();
    return code;
  };
  expect([await outcomeAt(database.name), await outcomeAt("postgres")]).toEqual(["connected", "08001"]);
});
