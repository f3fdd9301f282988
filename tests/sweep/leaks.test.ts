import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchTestBrowser } from "../support/browser.ts";
import { journeyOf, SURFACE, sweepable } from "../support/library.ts";

const KEY = "ak_Zr81kQ0pLm4Xc7Vb2Nw9";
const FROM_FILE = "tangerine-owl-4471";
const HIDDEN = [
  KEY,
  FROM_FILE,
  "Lindqvist",
  "greta@",
  "5550123456",
  "DE89370400440532013000",
  "85123",
  "Okonkwo",
  "mail-hunter-2",
  "door code",
  "Chronic gout",
];

const DUMP = `
  create table customers (id int primary key, name text, email text, phone text, iban text, salary int, balance int, fee int);
  insert into customers values (7, 'Greta Lindqvist', 'greta@bank.test', '5550123456', 'DE89370400440532013000', 85123, -4321, 1),
    (8, 'Bo Okonkwo', 'bo@bank.test', null, null, 0, 0, 0);
  create table settings (name text primary key, value text); insert into settings values ('smtp_password', 'mail-hunter-2');
  create table visits (customer_id int references customers, diagnosis text);
  insert into visits values (8, 'Chronic gout, relapsing');
  create table grants (verifier text); create table vault (note text, n int check (n > 0));`;

/** Each thing to hide is red on the page, so a screenshot that hides them all has no red. What may show is blue. */
const SERVER = `
  import { createServer } from "node:http";
  import pg from "pg";
  const pool = new pg.Pool();
  createServer(async (request, response) => {
    response.setHeader("content-type", "text/html");
    if (request.method === "GET") return response.end("<form method=post><button>Go</button></form>");
    await pool.query("update customers set balance = balance + 1 where id = 7");
    await pool.query("insert into grants values (encode(sha256($1), 'hex'))", [${JSON.stringify(KEY)}]);
    const { detail } = await pool.query("insert into vault values ('door' || ' code', 0)").catch((error) => error);
    const { rows } = await pool.query("select name, (select value from settings), diagnosis from customers, visits where id = 8");
    const lines = [${JSON.stringify(KEY)}, detail, rows[0].name, rows[0].value, rows[0].diagnosis, process.env.SIGNING_SECRET];
    console.log(lines.join(" "));
    const red = (html, tag = "p") => "<" + tag + " style='background:#f00'>" + html + "</" + tag + ">";
    const { name, value } = rows[0];
    const layouts = [
      red("<b>" + name + "</b> has the password " + value),
      red(name.replace(" ", "<!-- --> <!-- -->") + " <a>" + name + "</a>"),
      red("<span style='display:contents'>" + value + "</span>"),
      red("<option>" + name, "select"),
      "<div><template shadowrootmode=open>" + red(process.env.SHADOW_SECRET) + "</template></div>",
    ];
    response.end("<h1>Done</h1><script>'" + value + "'</script>" + [...lines.map((line) => red(line)), ...layouts].join("") + "<p style='background:#00f'>Open to all</p>");
  }).listen(process.env.PORT, "127.0.0.1");`;

const STATION = `
  import { defineStation, invariant, shadow } from "gauntlet-harness";
  export default defineStation("accounts", { tables: ["customers"], checks: [
    invariant("no debt", { over: "select * from customers", holds: ({ balance }) => balance >= 0 }),
    invariant("forgets to answer", { over: "select * from customers", holds: () => {} }),
    shadow("fees", { actual: "select * from customers", key: ["id"], from: "select * from customers", derive: (row) => ({ ...row, fee: 1 }) }),
  ] });`;

async function pixelsIn(jpeg: Buffer) {
  const browser = await launchTestBrowser();
  const page = await browser.newPage();
  const count = page.evaluate(async (base64) => {
    const image = await createImageBitmap(await (await fetch(`data:image/jpeg;base64,${base64}`)).blob());
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, image.width, image.height);
    const isPure = (at, channel) =>
      [0, 1, 2].every((one) => (one === channel ? data[at + one] > 220 : data[at + one] < 40));
    const [red, blue] = [0, 2].map((channel) => data.filter((_, at) => at % 4 === 0 && isPure(at, channel)).length);
    return { red, blue };
  }, jpeg.toString("base64"));
  return count.finally(() => browser.close());
}

test("nothing that a sweep of somebody's data writes or prints holds a person's row or a secret", async () => {
  const project = sweepable({
    "gauntlet.config.ts": `export default { targets: { local: {
      app: { command: "node --env-file=.env server.mjs" }, database: { dump: "dump.sql" }, settle: { lateWriteMs: 50 } } } };`,
    "dump.sql": DUMP,
    ".env": `SIGNING_SECRET=${FROM_FILE}\nSHADOW_SECRET=${[...FROM_FILE].reverse().join("")}`,
    "server.mjs": SERVER,
    "stations/accounts.ts": STATION,
    "journeys/visit.ts": journeyOf(
      `await step("Go", async () => { await page.goto("/"); await page.getByRole("button").click(); });`,
    ),
  });
  const run = await project.sweep(SURFACE);
  const written = readdirSync(project.root)
    .filter((name) => ["reports", "repros"].includes(name))
    .flatMap((folder) => readdirSync(join(project.root, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((name) => /\.(json|md|html|xml|yaml)$/.test(name));
  expect(written.length).toBeGreaterThan(3);
  const outputs = {
    terminal: run.stderr,
    ...Object.fromEntries(["AUDIT.md", ...written].map((name) => [name, project.read(name)])),
  };
  const leaks = Object.entries(outputs).flatMap(([name, text]) =>
    [...HIDDEN, "⟪"].filter((value) => text.includes(value)).map((value) => `${name}: ${value}`),
  );
  expect(leaks).toEqual([]);

  const debt = run.findings.find(({ check }) => check === "no debt");
  expect(debt.samples[0].actual).toMatchObject({ id: "7", balance: "-4320", salary: "[private]" });
  expect(run.findings.find(({ check }) => check === "fees").control).toContain("[private] (id 8)");
  expect(run.steps[0].seen.text).toContain("Done");
  const { red, blue } = await pixelsIn(
    readFileSync(join(project.root, "reports", run.run, run.steps[0].seen.screenshot)),
  );
  expect(red).toBe(0);
  expect(blue).toBeGreaterThan(1000);
});
