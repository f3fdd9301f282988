// A tiny concert hall whose seed data leaves plenty of room. BUG takes the lock off the routes that it names.
import { randomUUID } from "node:crypto";
import { appendFileSync, statSync } from "node:fs";
import http from "node:http";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const bug = (name) => (process.env.BUG ?? "").split(",").includes(name);

await pool.query(`
  create table if not exists guests (id serial primary key, token text unique not null, credit numeric(8, 2) not null,
    cheers int not null default 0, subscribed boolean not null default false, version int not null default 0);
  create table if not exists rooms (id int primary key, capacity int not null, motto text);
  create table if not exists shows (id int primary key, room_id int references rooms);
  create table if not exists bookings (id serial primary key, show_id int references shows, guest_id int references guests,
    status text not null);
  create table if not exists tours (id int primary key, joined int not null, max_people int not null check (max_people > 2));
  create table if not exists boxes (id int primary key, guest_id int references guests);
  create table if not exists gifts (guest_id int primary key references guests);
  create table if not exists receipts (id uuid primary key, guest_id int references guests, number text not null);
  create table if not exists invitations (id serial primary key, guest_id int references guests);
  create table if not exists outbox (id uuid primary key, attempts int not null default 0, sent_at timestamptz);
  create table if not exists postcards (guest_id int);
  insert into rooms values (1, 500) on conflict do nothing;
  insert into shows values (1, 1) on conflict do nothing;
  insert into bookings select -n, 1, null, case when n <= 6 then 'seated' else 'cancelled' end
    from generate_series(1, 9) n on conflict do nothing;
  insert into tours values (1, 11, 40) on conflict do nothing;
  insert into boxes values (1, null) on conflict do nothing;`);

let requestsSeen = 0;
let hasEntered = false;
const one = async (db, sql, values) => (await db.query(sql, values)).rows[0];

const routes = {
  async book(db, guest) {
    const { capacity } = await one(db, "select capacity from rooms where id = 1");
    const { seated } = await one(db, "select count(*)::int as seated from bookings where status = 'seated'");
    const status = seated < capacity ? "seated" : "waiting";
    await db.query("insert into bookings values (default, 1, $1, $2)", [guest.id, status]);
  },
  async tour(db) {
    const tour = await one(db, "select * from tours");
    if (tour.joined >= tour.max_people) return 409;
    await db.query("update tours set joined = joined + 1");
  },
  async box(db, guest) {
    if ((await one(db, "select guest_id from boxes")).guest_id !== null) return 409;
    await db.query("update boxes set guest_id = $1", [guest.id]);
  },
  async drink(db, guest) {
    if (Number(guest.credit) < 4.1) return 402;
    await db.query("update guests set credit = credit - 4.10 where id = $1", [guest.id]);
    if (bug("postcard")) await db.query("insert into postcards values ($1)", [guest.id]);
  },
  async cheer(db, guest) {
    await db.query("update guests set cheers = $2 where id = $1", [guest.id, guest.cheers + 1]);
  },
  async receipt(db, guest) {
    const { next } = await one(db, "select count(*) + 1 as next from receipts");
    await db.query("insert into receipts values ($1, $2, $3)", [randomUUID(), guest.id, `R-${next}`]);
  },
  // No lock is needed for the next two: a doubled toggle is better lost, and the last motto is meant to win.
  async toggle(db, guest) {
    const flip = "update guests set subscribed = $2, version = $3 where id = $1";
    await db.query(flip, [guest.id, !guest.subscribed, guest.version + 1]);
  },
  async motto(db, guest) {
    await db.query("update rooms set motto = $1", [`Guest ${guest.id} was here`]);
  },
  // Its job's row is gone once the job is done, as in most queues.
  async queue(db, guest) {
    await routes.receipt(db, guest);
    await db.query("insert into postcards values ($1)", [guest.id]);
  },
  async invite(db, guest) {
    await db.query("insert into invitations values (default, $1)", [guest.id]);
    await db.query("insert into outbox values ($1)", [randomUUID()]);
  },
  async donate(db, guest) {
    if (await one(db, "select from gifts where guest_id = $1", [guest.id])) return 409;
    const headers = { "idempotency-key": bug("key") ? randomUUID() : guest.token };
    await fetch(`${process.env.BANK_URL}/charges`, { method: "POST", headers });
    await db.query("insert into gifts values ($1)", [guest.id]);
  },
};

// One message for each look at the outbox, which is the table that the request itself wrote.
async function sendNextMessage() {
  const message = await one(pool, "select id from outbox where sent_at is null limit 1");
  if (!message) return;
  const headers = { "idempotency-key": message.id };
  const answer = await fetch(`${process.env.BANK_URL}/messages`, { method: "POST", headers }).catch(() => undefined);
  const sentAt = answer?.ok ? new Date() : null;
  await pool.query("update outbox set attempts = attempts + 1, sent_at = $2 where id = $1", [message.id, sentAt]);
}

async function pollOutbox() {
  await sendNextMessage().catch(() => {});
  setTimeout(pollOutbox, 120);
}

// It starts just after the first tour, so that the journey sees the invitation's job in the wrong step.
let isPolling = false;
function startPolling() {
  if (!isPolling) setTimeout(pollOutbox, 60);
  isPolling = true;
}

async function handle(request, response) {
  const name = request.url.replace(/.*[/=]/, "");
  if (name === "enter") {
    const { token } = await one(pool, "insert into guests (token, credit) values ($1, 50) returning token", [
      randomUUID(),
    ]);
    response.setHeader("set-cookie", `token=${token}`);
    hasEntered = true;
  }
  if (!routes[name]) return 200;
  if (process.env.LIMIT_IN === "file") {
    appendFileSync("requests", ".");
    requestsSeen = statSync("requests").size - 1;
  }
  if (process.env.SESSIONS_IN === "memory" && !hasEntered) return 401;
  if (++requestsSeen > Number(process.env.RATE_LIMIT ?? Number.POSITIVE_INFINITY)) return 429;
  const db = await pool.connect();
  try {
    await db.query("begin");
    if (!bug(name) && name !== "toggle" && name !== "motto") await db.query("select pg_advisory_xact_lock(1)");
    const guest = await one(db, "select * from guests where token = $1", [
      request.headers.cookie.replace("token=", ""),
    ]);
    const status = await routes[name](db, guest);
    await db.query("commit");
    if (name === "queue") setTimeout(() => pool.query("delete from postcards").catch(() => {}), 40);
    return status ?? 200;
  } catch {
    await db.query("rollback");
    return 503;
  } finally {
    db.release();
    if (process.env.OUTBOX && name === "tour") startPolling();
  }
}

http
  .createServer(async (request, response) => response.writeHead(await handle(request, response).catch(() => 503)).end())
  .listen(process.env.PORT, "127.0.0.1");
