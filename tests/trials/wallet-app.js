// A wallet that caches its sessions, with a worker. `node server.mjs worker` is the worker.
import { randomBytes } from "node:crypto";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
const one = async (sql, ...values) => (await pool.query(sql, values)).rows[0];
const sessions = new Map();
const gifted = new Set();

const routes = {
  async join(_, response) {
    const token = randomBytes(16).toString("hex");
    const add = "with w as (insert into wallets default values returning id) insert into logins select $1, id from w";
    await one(add, token);
    response.setHeader("set-cookie", `token=${token}`);
  },
  // It sends the statement again when the connection drops, not knowing that it had worked.
  async spend(session) {
    if (session.has_spent) return 409;
    const spend = () => one("update wallets set cents = cents - 25 where id = $1", session.wallet_id);
    await spend().catch(spend);
    session.has_spent = true;
  },
  async gift({ wallet_id }) {
    if (gifted.has(wallet_id)) return 409;
    gifted.add(wallet_id);
    await one("insert into gifts (wallet_id) values ($1)", wallet_id);
  },
  async forget() {
    gifted.clear();
  },
};

async function handle(request, response) {
  const token = request.headers.cookie?.replace("token=", "");
  if (token && !sessions.has(token)) sessions.set(token, await one("select * from logins where token = $1", token));
  return routes[request.url.slice(1)]?.(sessions.get(token), response);
}

async function work() {
  const gift = await one("select * from gifts where not done");
  if (!gift) return;
  await one("update wallets set cents = cents + 70 where id = $1", gift.wallet_id);
  await one("update gifts set done = true where id = $1", gift.id);
}

if (process.argv[2] === "worker") {
  for (;;)
    await work()
      .catch(() => {})
      .then(() => sleep(20));
} else {
  await pool.query(`
    create table if not exists wallets (id serial primary key, cents int not null default 500);
    create table if not exists logins (token text primary key, wallet_id int references wallets);
    create table if not exists gifts (id serial primary key, wallet_id int references wallets, done boolean default false);`);
  http
    .createServer(async (request, response) =>
      response.writeHead((await handle(request, response).catch(() => 500)) ?? 200).end(),
    )
    .listen(process.env.PORT, "127.0.0.1");
}
