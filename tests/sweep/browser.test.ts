import { readdirSync, readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { configWith, journeyOf, SURFACE, sweepable } from "../support/library.ts";
import { CLI } from "../support/project.ts";

/** An app with a `notes` table. `routes` is the body of its request handler; `/` serves `html`. */
const appWith = (html: string, routes: string) => `
  import http from "node:http";
  import { createHash } from "node:crypto";
  import { buffer } from "node:stream/consumers";
  import pg from "pg";
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
  await pool.query(\`create table if not exists notes (id serial primary key, body text); create table if not exists receipts (id serial primary key, body text);
    create table if not exists ticks (at timestamptz); create table if not exists tokens (id serial primary key, value text)\`);
  const note = (body, table = "notes") => pool.query("insert into " + table + " (body) values ($1)", [body]);
  const handle = async (request, response) => {
    const [path, body] = [request.url.split("?")[0], await buffer(request)];
    ${routes}
    if (path === "/") await pool.query("select 1");
    response.setHeader("content-type", "text/html");
    response.end(path === "/" ? ${JSON.stringify(html)}.replaceAll("OTHER", process.env.OTHER) : "fine");
  };
  http.createServer((request, response) => handle(request, response).catch(() => response.writeHead(500).end())).on("upgrade", (request, socket) => {
    const accept = createHash("sha1").update(request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest("base64");
    socket.on("error", () => {}).write("HTTP/1.1 101 OK\\r\\nupgrade: websocket\\r\\nconnection: upgrade\\r\\nsec-websocket-accept: " + accept + "\\r\\n\\r\\n");
  }).listen(process.env.PORT, "127.0.0.1");`;

const OPEN = `await step("Open", () => page.goto("/"));`;
const press = (name: string, options = "{}") =>
  `await step("${name}", () => page.getByText("${name}").click(), ${options});`;
const tablesOf = (step) => step.changes.map(({ table }) => table);

async function otherOrigin() {
  const requests: { method: string; url: string; headers: http.IncomingHttpHeaders }[] = [];
  const server = http.createServer(({ method, url, headers }, response) => {
    requests.push({ method, url, headers });
    response.writeHead(200, { "access-control-allow-origin": "*" }).end("from afar");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

test("a page that never rests settles, its noise is folded, and a late row goes to its cause", async () => {
  const html = `<button onclick="fetch('/save', { method: 'POST' })">Save</button><p id="socket"></p><script>
    new EventSource("/events"); setInterval(() => fetch("/poll"), 300);
    new WebSocket("ws://" + location.host).onopen = () => { socket.textContent = "live"; };</script>`;
  const routes = `
    globalThis.cron ??= setInterval(() => pool.query("insert into ticks values (now())"), 250);
    if (path === "/events") return response.writeHead(200, { "content-type": "text/event-stream" }).write("data: hi\\n\\n");
    if (path === "/poll") await pool.query("select count(*) from notes");
    if (path === "/save") {
      await new Promise((resolve) => setTimeout(resolve, 2000));
      await note("saved");
      setTimeout(() => note("late", "receipts"), 1000);
    }`;
  const result = await sweepable({
    "gauntlet.config.ts": configWith("", 2000),
    "server.mjs": appWith(html, routes),
    "journeys/visit.ts": journeyOf(
      `${OPEN} ${press("Save")} await step("Look", () => page.getByText("live").waitFor());`,
    ),
  }).sweep(SURFACE);

  expect(result.steps.map(tablesOf)).toEqual([[], ["notes", "receipts"], []]);
  const save = result.steps[1];
  expect(save.lateWrites).toMatchObject([{ tables: ["receipts"] }]);
  expect(save.smells.map(({ kind }) => kind)).not.toContain("never-quiet");
  const polls = save.events.filter((event) => event.kind === "request" && event.route === "GET /poll");
  expect(polls).toMatchObject([{ background: true }]);
  expect(polls[0].repeats).toBeGreaterThan(2);
  expect(result).toMatchObject({ findings: [], restore: { status: "exact" } });
});

test("a popup, a confirm(), a download and a service worker belong to their click; another origin works as ever", async () => {
  const other = await otherOrigin();
  const html = `<button onclick="window.open('/popup')">Popup</button><a href="/file" download>Download</a>
    <button onclick="confirm('Really?') && fetch('/write', { method: 'POST' })">Delete</button>
    <button onclick="navigator.serviceWorker.ready.then(({ active }) => active.postMessage(1))">Sync</button>
    <button onclick="fetch('OTHER/data').then((r) => r.text()).then((t) => document.body.append(t))">Fetch</button>
    <script>navigator.serviceWorker.register("/worker.js")</script>`;
  const routes = `
    if (path === "/write") await note("written");
    if (path === "/popup") return response.writeHead(200, { "content-type": "text/html" }).end("<script>fetch('/write', { method: 'POST' })</script>");
    if (path === "/file") return response.writeHead(200, { "content-disposition": "attachment; filename=notes.csv" }).end("a,b");
    if (path === "/worker.js") return response.writeHead(200, { "content-type": "text/javascript" }).end("onmessage = () => fetch('/write', { method: 'POST' })");`;
  const popup = `await step("Popup", async () => { const [tab] = await Promise.all([page.waitForEvent("popup"), page.getByText("Popup").click()]); await tab.waitForLoadState(); });`;
  const sync = `await step("Sync", () => page.getByText("Sync").click(), { until: "select from notes having count(*) = 3" });`;
  const fetching = `await step("Fetch", async () => { await page.getByText("Fetch").click(); await page.getByText("from afar").waitFor(); });`;
  const download = `await step("Download", () => Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]));`;
  const result = await sweepable({
    "server.mjs": appWith(html, routes),
    "journeys/visit.ts": journeyOf(OPEN + popup + press("Delete") + sync + download + fetching),
  }).sweep(SURFACE, { OTHER: other.url });

  expect(result.steps.flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(result.steps.map(tablesOf)).toEqual([[], ["notes"], ["notes"], ["notes"], [], []]);
  expect(result.report("user.md")).toMatch(/Really\?.*notes\.csv/s);
  expect(other.requests).toMatchObject([{ method: "GET", url: "/data" }]);
  expect(other.requests[0].headers.traceparent).toBeUndefined();
});

test("no write and no navigation leaves the target, even by a redirect", async () => {
  const other = await otherOrigin();
  const routes = `if (path === "/away") return response.writeHead(307, { location: process.env.OTHER + "/landed" }).end();`;
  const journey = `await step("Post", () => request.post("/away")); await step("Go", () => page.goto("/away"));`;
  const result = await sweepable({ "server.mjs": appWith("", routes), "journeys/visit.ts": journeyOf(journey) }).sweep(
    SURFACE,
    { OTHER: other.url },
  );

  expect(other.requests.filter(({ url }) => url === "/landed")).toEqual([]);
  expect(result.status).toBe(2);
  expect(result.doubts.join()).toContain(`Blocked a navigation to ${other.url}`);
});

test("an upload with a CSRF token is replayed byte for byte, and a 400 decides nothing", async () => {
  const html = `<form method="post" action="/upload" enctype="multipart/form-data">
    <input type="hidden" name="csrf" value="c5rf"><input type="file" name="file"><button>Send</button></form>`;
  const routes = `if (path === "/upload" && body.includes("c5rf") && body.includes("file body")) {
    await note(createHash("md5").update(body).digest("hex"));
    response.statusCode = 400;
  }`;
  const choose = `await step("Choose", () => page.locator("[type=file]").setInputFiles("upload.txt"));`;
  const result = await sweepable({
    "upload.txt": "file body",
    "server.mjs": appWith(html, routes),
    "journeys/visit.ts": journeyOf(OPEN + choose + press("Send", "{ once: true }")),
  }).sweep();

  expect(result.findings).toMatchObject([{ kind: "duplicate", class: "confirmed" }]);
  expect(result.findings[0].samples[0].actual.body).toBe(result.steps[2].changes[0].rows[0].after.body);
});

test("a number that heals on the next write is caught at its step, and a job that is merely late is not", async () => {
  const routes = `
    if (path === "/drift") await note("drifted");
    if (path === "/heal") await pool.query("update notes set body = 'fine'");
    if (path === "/order") { await note("fine"); setTimeout(() => note("late", "receipts"), 300); }`;
  const steps = ["order", "drift", "heal"].map((name) => `await step("${name}", () => request.post("/${name}"));`);
  const result = await sweepable({
    "gauntlet.config.ts": configWith("", 1500),
    "server.mjs": appWith("", routes),
    "journeys/visit.ts": journeyOf(steps.join("")),
    "stations/notes.ts": `import { defineStation, invariant } from "gauntlet-harness";
      export default defineStation("notes", { tables: ["notes", "receipts"], checks: [
        invariant("notes are fine", { over: "select body from notes", holds: ({ body }) => body === "fine" }),
        invariant("a receipt follows", { over: "select (select count(*)::int from receipts) as receipts from notes", holds: (row) => row.receipts === 1 }),
      ] });`,
  }).sweep(SURFACE);
  expect(result.findings).toMatchObject([{ check: "notes are fine", step: "drift", class: "confirmed" }]);
});

test("checks read the page and an API without moving the actor", async () => {
  const routes = `
    if (path === "/add") await note("one");
    if (path === "/count") return response.writeHead(200, { "content-type": "text/html" }).end(String((await pool.query("select from notes")).rowCount));`;
  const from = `key: ["id"], from: "select count(*)::int as notes from notes", derive: ({ notes }) => ({ id: 1, notes })`;
  const result = await sweepable({
    "server.mjs": appWith(`<button onclick="fetch('/add', { method: 'POST' })">Add</button>`, routes),
    "journeys/visit.ts": journeyOf(OPEN + press("Add") + press("Add")),
    "stations/notes.ts": `import { defineStation, shadow } from "gauntlet-harness";
      export default defineStation("notes", { tables: ["notes"], checks: [
        shadow("api", { ${from}, actual: async ({ request }) => [{ id: 1, notes: Number(await (await request.get("/count")).text()) }] }),
        shadow("page", { ${from}, actual: async ({ page }) => { await page.goto("/count"); return [{ id: 1, notes: Number(await page.innerText("body")) }]; } }),
      ] });`,
  }).sweep(SURFACE);
  expect(result.steps.map(({ title }) => title)).toEqual(["Open", "Add", "Add (2)"]);
  expect(result).toMatchObject({ status: 0, stations: [{ checks: [{ verdict: "held" }, { verdict: "held" }] }] });
  expect(result.coverage.routes.walked).toEqual(["GET /", "POST /add"]);
});

test("no secret is kept or printed, plain or encoded, and a row's markup stays text", async () => {
  const password = 'p@ss "word" 9x';
  const token = "tk9f3b1c7d2e8a4f60b5";
  const html = `<form method="post" action="/login"><input type="password" name="pw"><button>Enter</button></form>`;
  const routes = `if (path === "/login") {
    const typed = new URLSearchParams(body.toString()).get("pw");
    console.log("login with", typed);
    await note(typed);
    await note("<script>alert(1)</script> | \\n# Heading \\u001b[31m");
    await pool.query("insert into tokens (value) values ($1)", ["${token}"]);
    await pool.query("select $1::text from missing", [typed]).catch(() => {});
    return response.writeHead(303, { location: "/?echo=" + encodeURIComponent(typed) }).end();
  }`;
  const typing = `await step("Type", () => page.locator("input").fill(${JSON.stringify(password)}));`;
  const header = `await step("Call", () => request.get("/", { headers: { "x-note": ${JSON.stringify(password)} } }));`;
  const project = sweepable({
    "server.mjs": appWith(html, routes),
    "journeys/visit.ts": journeyOf(OPEN + typing + press("Enter", "{ once: true }") + header),
  });
  const result = await project.sweep();
  expect(result.findings.map(({ kind }) => kind).sort()).toEqual(["duplicate", "hidden-error"]);

  const kept = readdirSync(project.root, { recursive: true, withFileTypes: true })
    .map((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : ""))
    .filter((path) => /reports|repros|AUDIT/.test(path) && !/node_modules|\.jpg$/.test(path));
  const forms = [
    password,
    encodeURIComponent(password),
    new URLSearchParams({ a: password }).toString().slice(2),
    JSON.stringify(password).slice(1, -1),
    token,
  ];
  expect(kept.length).toBeGreaterThan(6);
  for (const text of [result.stderr, ...kept.map((path) => readFileSync(path, "utf8"))]) {
    for (const form of forms) expect(text).not.toContain(form);
    expect(text).not.toContain("\u001b");
  }
  expect(result.report("report.html") + project.read("AUDIT.md")).not.toMatch(/(?<!\\)<script>alert/);
});

test("Ctrl-C stops the app, restores, and says that the run was cut short", async () => {
  const project = sweepable({
    "server.mjs": appWith("", `if (path === "/add") { await note("one");  }`),
    "journeys/visit.ts": journeyOf(`
      const url = await step("Add", async () => (await request.post("/add")).url());
      await step("Wait", () => new Promise(() => console.log("waiting on " + url)));`),
  });
  const child = execa(process.execPath, [CLI, "sweep", "--json"], { cwd: project.root, reject: false });
  child.stderr.on("data", (chunk) => String(chunk).includes("waiting on") && child.kill("SIGINT"));
  const { stdout, stderr, exitCode } = await child;

  expect(exitCode).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({ restore: { status: "exact" }, steps: [{ title: "Add" }] });
  expect(JSON.parse(stdout).doubts[0]).toContain("SIGINT");
  await expect(fetch(/waiting on (\S+)/.exec(stderr)[1])).rejects.toThrow("fetch failed");
});

test("a job that outlasts the journey's wait, and lands after a rewind, is noticed and never blamed", {
  tags: ["slow"],
}, async () => {
  const routes = `if (path === "/order") {
    const { rows } = await pool.query("insert into notes (body) values (gen_random_uuid()) returning body").catch(() => ({ rows: [] }));
    if (rows[0]) setTimeout(() => note(rows[0].body, "receipts").catch(() => {}), 450);
  }`;
  const result = await sweepable({
    "gauntlet.config.ts": configWith("", 300),
    "server.mjs": appWith("", routes),
    "journeys/visit.ts": journeyOf(`await step("Order", () => request.post("/order"));`),
    "stations/notes.ts": `import { defineStation, invariant } from "gauntlet-harness";
      export default defineStation("notes", { tables: ["notes"], checks: [
        invariant("every receipt has its note", {
          over: "select (select count(*)::int from receipts where body not in (select body from notes)) as orphans from notes",
          holds: ({ orphans }) => orphans === 0,
        }),
      ] });`,
  }).sweep(["--station", "notes"]);
  expect(result.findings).toEqual([]);
});

test("a slow poller is waited for, its error follows its job, and no replay passes without it", {
  tags: ["slow"],
}, async () => {
  const worker = `import pg from "pg";
    import { setTimeout as sleep } from "node:timers/promises";
    const pool = new pg.Client(process.env.DATABASE_URL);
    await pool.connect();
    for (;; await sleep(1500)) {
      const { rows } = await pool.query("select id from notes where body = $1", [process.env.TAKES]).catch(() => ({ rows: [] }));
      if (!rows[0]) continue;
      await pool.query("begin; savepoint job");
      await pool.query("insert into receipts (nope) values (1)").catch(() => pool.query("rollback to job"));
      for (const statement of ["select pg_sleep(0.1)", "update notes set body = 'done'", "commit"]) await pool.query(statement);
    }`;
  const routes = `if (path === "/order") await note("queued");
    if (path === "/other") await pool.query("insert into ticks values (now())");`;
  const project = sweepable({
    "gauntlet.config.ts": configWith().replace(
      '"node server.mjs"',
      '"node server.mjs", workers: { mailer: "node worker.mjs" }',
    ),
    "server.mjs": appWith("", routes),
    "worker.mjs": worker,
    "journeys/visit.ts": journeyOf(
      `await step("Order", () => request.post("/order")); await step("Other", () => request.post("/other"));`,
    ),
  });
  const result = await project.sweep(SURFACE, { TAKES: "queued" });
  expect(result.findings).toMatchObject([
    { kind: "hidden-error", class: "confirmed", step: "Order", process: "mailer" },
  ]);
  expect((await project.gauntlet(["replay", "F-001"], { TAKES: "nothing" })).exitCode).toBe(2);
});
