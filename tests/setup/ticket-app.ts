import { makeProject } from "../support/project.ts";

const SCHEMA = `
create table users (id serial primary key, name text not null, email text not null, password_hash text not null);
create table sessions (token text primary key, user_id int not null references users);
create table shows (id serial primary key, title text not null, seats_left int not null, price int not null check (price > 0), ticket_count int not null default 0);
create table tickets (id uuid primary key default gen_random_uuid(), show_id int not null references shows, user_id int not null, area text, note text);
`;
const SEED = `
insert into shows (title, seats_left, price) values ('Hamlet', 5, 30), ('Macbeth', 1, 25);
insert into users (name, email, password_hash) values ('Box Office', 'office@theatre.test', encode(sha256('open sesame 4711'), 'hex'));
`;

/** A booking looks for a free seat and then takes it, with nothing to keep two bookings apart. */
const SERVER = `
import { createHash, randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const rows = async (sql, ...values) => (await pool.query(sql, values)).rows;
const hash = (password) => createHash("sha256").update(password).digest("hex");
const credentials = '<label>Email <input name="email" type="email"></label> <label>Password <input name="password" type="password"></label>';

async function signIn(user, response) {
  if (!user) return "Wrong password";
  const token = randomBytes(16).toString("hex");
  await rows("insert into sessions values ($1, $2)", token, user.id);
  response.writeHead(303, { location: "/", "set-cookie": "sid=" + token });
}

const routes = {
  "GET /health": async () => (await rows("select 1"), "ok"),
  "GET /signup": () => '<form method="post"><label>Name <input name="name"></label> ' + credentials + '<label><input type="checkbox" name="terms" required> I agree</label><button>Join</button></form>',
  "GET /login": () => '<form method="post">' + credentials + "<button>Sign in</button></form>",
  "POST /signup": async ({ form, response }) =>
    signIn((await rows("insert into users (name, email, password_hash) values ($1, $2, $3) returning id", form.name, form.email, hash(form.password)))[0], response),
  "POST /login": async ({ form, response }) =>
    signIn((await rows("select id from users where email = $1 and password_hash = $2", form.email, hash(form.password)))[0], response),
  "GET /": async ({ user }) => {
    if (!user) return '<a href="/signup">Sign up</a> <a href="/login">Sign in</a>';
    const shows = await rows("select * from shows order by id");
    const tickets = await rows("select id from tickets where user_id = $1", user.id);
    const booking = (show) => '<li><h2>' + show.title + '</h2><form method="post" action="/book"><input type="hidden" name="show" value="' + show.id + '"><label>Area <select name="area"><option>Stalls<option>Circle</select></label> <button>Book</button></form></li>';
    return '<a href="/">Signed in as ' + user.name + "</a><ul>" + shows.map(booking).join("") + "</ul>" + tickets.map(({ id }) => '<a href="/ticket?id=' + id + '">Ticket ' + id + "</a>").join("");
  },
  "POST /book": async ({ form, user, response }) => {
    const [show] = await rows("select seats_left from shows where id = $1", form.show);
    if (show.seats_left < 1) return "Sold out";
    await rows("with taken as (update shows set seats_left = seats_left - 1, ticket_count = ticket_count + 1 where id = $1) insert into tickets (show_id, user_id, area) values ($1, $2, $3)", form.show, user.id, form.area);
    response.writeHead(303, { location: "/" });
  },
  "GET /ticket": () => '<form method="post"><input name="note" placeholder="Note"></form>',
  "POST /ticket": async ({ form, url }) => (await rows("update tickets set note = $1 where id = $2", form.note, url.searchParams.get("id")), "Noted"),
};

createServer(async (request, response) => {
  const url = new URL(request.url, "http://app");
  const route = routes[request.method + " " + url.pathname];
  if (!route) return response.writeHead(404).end();
  try {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const [user] = await rows("select users.* from sessions join users on users.id = user_id where token = $1", request.headers.cookie?.slice(4));
    response.setHeader("content-type", "text/html");
    const html = await route({ form, user, url, response });
    response.end(html && "<!doctype html><title>Theatre</title>" + html);
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(process.env.PORT, "127.0.0.1");
`;

export const ENV_PASSWORD = "Xk29-very-private";

/** An app that has never heard of Gauntlet. */
export function ticketApp(files: Record<string, string> = {}) {
  return makeProject({
    "package.json": JSON.stringify({ type: "module", scripts: { start: "node server.js" } }),
    ".env": `DATABASE_URL=postgres://theatre:${ENV_PASSWORD}@127.0.0.1:1/theatre\n`,
    "server.js": SERVER,
    "db/schema.sql": SCHEMA,
    "db/seed.sql": SEED,
    ...files,
  });
}

export const TICKET_CONFIG = `export default { targets: { local: {
  app: { command: "node server.js", ready: "/health" },
  database: { dump: "db/schema.sql", setup: 'psql "$DATABASE_URL" -qf db/seed.sql' },
  settle: { lateWriteMs: 50 },
} } };`;
