// An arcade in which each route goes wrong in a way that a trial could mistake for a pass.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const one = async (sql, ...values) => (await pool.query(sql, values)).rows[0];

await pool.query(`
  create table if not exists players (id serial primary key, email text unique not null, coins int not null default 100);
  create table if not exists objectcache (key text, value text);
  create table if not exists badges (player_id int primary key references players);
  create table if not exists prizes (id int primary key, remaining int not null);
  create table if not exists claims (player_id int primary key references players, taken boolean not null default false);
  create table if not exists grants (id serial primary key, player_id int references players, done boolean default false);
  create table if not exists letters (id serial primary key, player_id int references players, posted boolean default false);
  create table if not exists tickets (id serial primary key, player_id int references players, cents int not null);
  create table if not exists visits (id serial primary key, player_id int references players);
  insert into prizes values (1, 1) on conflict do nothing;`);

// Files stand in for a store that no rewind reaches.
mkdirSync("outside", { recursive: true });
const remember = (key) => writeFileSync(`outside/${key}`, "");
const remembers = (key) => existsSync(`outside/${key}`);
const later = (job, tries = 2) => setTimeout(() => job().catch(() => tries > 1 && later(job, tries - 1)), 30);

const routes = {
  async join(_, form, response) {
    await one("insert into objectcache values ($1, $2)", `page:${Math.random()}`, "cached");
    const player = await one(
      "insert into players (email) values ($1) on conflict do nothing returning id",
      form.get("email"),
    );
    if (player) response.setHeader("set-cookie", `player=${player.id}`);
  },
  async badge(player) {
    if (await one("select from badges where player_id = $1", player)) return;
    await one("insert into badges values ($1)", player).catch(({ code }) => {
      if (code === "23505") process.exit(7);
      throw new Error(code);
    });
  },
  async reserve(player) {
    if ((await one("select remaining from prizes")).remaining < 1) return 409;
    await one("insert into claims values ($1) on conflict do nothing", player);
  },
  async collect(player) {
    const taking = "with c as (update claims set taken = true where player_id = $1 and not taken returning 1)";
    await one(`${taking} update prizes set remaining = remaining - 1 from c`, player);
  },
  async bonus(player) {
    const { id } = await one("insert into grants (player_id) values ($1) returning id", player);
    later(async () => {
      await one("update players set coins = coins + 50 where id = $1", player);
      await one("update grants set done = true where id = $1", id);
    });
  },
  async letter(player) {
    await one("insert into letters (player_id) values ($1)", player);
    if (!remembers(`letter-${player}`)) later(() => one("update players set coins = coins - 5 where id = $1", player));
    remember(`letter-${player}`);
  },
  async ticket(player, form) {
    if (!remembers(form.get("nonce"))) return 403;
    rmSync(`outside/${form.get("nonce")}`);
    await one("insert into tickets (player_id, cents) values ($1, 250)", player);
  },
  async lottery(player) {
    if (remembers(`lottery-${player}`)) return 403;
    remember(`lottery-${player}`);
    await one("insert into tickets (player_id, cents) values ($1, 0)", player);
  },
  async track(player) {
    await sleep(150);
    await one("insert into visits (player_id) values ($1)", player);
  },
};

async function handle(request, response) {
  if (request.url === "/form") {
    const nonce = randomUUID();
    remember(nonce);
    return response.end(`<form><input type="hidden" name="nonce" value="${nonce}"></form>`);
  }
  const player = request.headers.cookie?.replace("player=", "");
  const form = new URLSearchParams(await text(request));
  const status = await routes[request.url.slice(1)]?.(player, form, response).catch(() => 500);
  response.writeHead(status ?? 200).end();
}

http
  .createServer((request, response) => handle(request, response.setHeader("content-type", "text/html")))
  .listen(process.env.PORT, "127.0.0.1");
