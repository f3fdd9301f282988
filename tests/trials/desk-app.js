// A help desk whose forms carry a token that is bound to the visitor. Closing asks for the token, and not who sends it.
import { randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const all = async (sql, ...values) => (await pool.query(sql, values)).rows;
await pool.query(`
  create table if not exists visitors (sid text primary key, csrf text, email text);
  create table if not exists tickets (id serial primary key, email text, status text default 'open');`);

async function handle(request, response) {
  const sid = request.headers.cookie?.replace("sid=", "") ?? "";
  let [me] = await all("select * from visitors where sid = $1", sid);
  if (request.method === "GET") {
    me ??= (await all("insert into visitors values ($1, $2) returning *", randomUUID(), randomUUID()))[0];
    const form = (action) =>
      `<form method="post" action="${action}"><input type="hidden" name="csrf" value="${me.csrf}"></form>`;
    const mine = await all("select id from tickets where email = $1 and status = 'open'", me.email);
    response.setHeader("set-cookie", `sid=${me.sid}`);
    return response.end(["/open", ...mine.map(({ id }) => `/tickets/${id}/close`)].map(form).join(""));
  }
  const body = new URLSearchParams(await text(request));
  if (me?.csrf !== body.get("csrf")) return response.writeHead(403).end();
  if (request.url === "/open") {
    await all(
      "with v as (update visitors set email = $2 where sid = $1) insert into tickets (email) values ($2)",
      sid,
      body.get("email"),
    );
  } else await all("update tickets set status = 'closed' where id = $1", request.url.split("/")[2]);
  response.end();
}

http
  .createServer((request, response) => handle(request, response).catch(() => response.writeHead(500).end()))
  .listen(process.env.PORT, "127.0.0.1");
