/** A tiny shop with no foreign keys. A request says who sends it, so a test can be anybody. */
export const SCHEMA = `
  create table people (id serial primary key, email text);
  create table goods (id int primary key, stock int);
  create table sales (id serial primary key, who int, what int, label text);
  create table remarks (id serial primary key, about int, body text);
  create table files (id serial primary key, who int, name text);
  insert into people (email) values ('stranger@example.test');
  insert into goods values (1, 100000);
  insert into sales (who, what) values (1, 1);
  update goods set stock = stock - 1`;

export const DECLARED = {
  actors: "people.email",
  counters: ["goods.stock"],
  links: { "sales.who": "people.id", "sales.what": "goods.id", "remarks.about": "sales.id", "files.who": "people.id" },
};

const SERVER = `
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, lock_timeout: 10000 });
const routes = {
  "/": ["select 1 as id", []],
  "/login": ["select 1 as id", []],
  "/join": ["insert into people (email) values ($1) returning id", ["email"]],
  "/buy": [
    "with taken as (update goods set stock = stock - 1 where stock > 0 returning id) insert into sales (who, what) select $1, id from taken returning id",
    ["who"],
  ],
  "/label": ["update sales set label = $2 where id = $1 returning id", ["sale", "text"]],
  "/upload": ["insert into files (who, name) values ($1, $2) returning id", ["who", "name"]],
  "/remark": ["insert into remarks (about, body) values ($1, $2) returning id", ["sale", "text"]],
};
createServer(async (request, response) => {
  const [sql, names] = routes[request.url] ?? [];
  if (!sql) return response.end("up");
  const form = JSON.parse((await text(request)) || "{}");
  if (form.content) writeFileSync("uploads/" + (form.name = randomUUID()), form.content);
  const { rows } = await pool.query(sql, names.map((name) => form[name]));
  if (form.hang) return;
  response.writeHead(sql.startsWith("select") ? 200 : 201).end(JSON.stringify(rows[0].id));
}).listen(process.env.PORT, "127.0.0.1");
`;

const STATION = `
import { defineStation, invariant } from "gauntlet-harness";
export default defineStation("sales", {
  tables: ["sales", "goods"],
  checks: [
    invariant("stock is conserved", {
      over: "select stock, (select count(*)::int from sales) as sold from goods",
      holds: (row) => row.stock + row.sold === 100000,
    }),
  ],
});`;

/** A journey in which `post` sends JSON and gives the answer. */
const journey = (name: string, body: string) => `
import { randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineJourney } from "gauntlet-harness";
export default defineJourney("${name}", async ({ step, request, actor, db }) => {
  const post = async (path, data) => (await request.post(path, { data })).json();
  ${body}
});`;

const SHOP = `
  const who = await step("Join", () => post("/join", { email: actor.email }));
  const sale = await step("Buy", () => post("/buy", { who }));
  await step("Label it", () => post("/label", { sale, text: "a gift" }));
  await step("Upload", () => post("/upload", { who, content: "mine" }));`;

export const FILES = {
  "server.mjs": SERVER,
  "uploads/old": "old",
  "stations/sales.ts": STATION,
  "journeys/shop.ts": journey(
    "shop",
    `${SHOP} await step("Remark", () => post("/remark", { sale, text: "mine " + randomUUID() }));`,
  ),
  "journeys/login.ts": journey(
    "login",
    `await step("Log in", () => post("/login", { email: actor.email }));
     await step("A sale by phone", () => db.query("update goods set stock = stock - 1; insert into sales (what) values (1)"), { by: "world" });`,
  ),
  "journeys/global.ts": journey(
    "global",
    `${SHOP} await step("Close the day", () => db.query("delete from sales"), { by: "world", global: true });`,
  ),
  "journeys/pause.ts": journey(
    "pause",
    `${SHOP} await step("Wait", async () => {
       writeFileSync("paused", String(sale));
       while (!existsSync("resume")) await sleep(20);
     });`,
  ),
  "journeys/hang.ts": journey(
    "hang",
    `${SHOP} await step("Remark", () => post("/remark", { sale, text: "unanswered " + randomUUID(), hang: true }));`,
  ),
  "journeys/drop.ts": journey(
    "drop",
    `${SHOP} await step("Migrate", () => db.query("alter table people drop email"), { by: "world" });`,
  ),
};
