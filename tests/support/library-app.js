// A tiny lending library. It shares nothing with the fixtures. BUG switches on its flaws, by name.
import { randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const bug = (name) => (process.env.BUG ?? "").split(",").includes(name);
const remembered = { copies: undefined };

await pool.query(`
  create table if not exists readers (id serial primary key, email text unique not null, joined_at timestamptz default now());
  create table if not exists sessions (token text primary key, reader_id int references readers);
  create table if not exists books (id serial primary key, title text, copies int not null, on_shelf int not null);
  create table if not exists loans (id serial primary key, reader_id int references readers, book_id int references books,
    days int not null, fee_cents int not null, late_fee_cents int not null, receipt text not null);
  insert into books values (1, 'Tides', 900, 900) on conflict do nothing;`);

const escaped = (value) => value.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);
const page = (notice = "") => `<!doctype html><title>Library</title><p role="status">${escaped(notice)}</p>
  <form method="post" action="/join"><label>Email <input name="email"></label><button>Join</button></form>
  <form method="post" action="/borrow"><label>Days <input name="days" value="3"></label><button>Borrow</button></form>`;

function fee(days) {
  if (days <= 7) return days * 10;
  return bug("fee") && days > 25 ? days * 10 : 70 + (days - 7) * 25;
}

async function borrow(db, reader, days, guard) {
  const { rows: books } = await db.query(`select on_shelf from books where id = 1 ${guard}`);
  remembered.copies ??= books[0].on_shelf;
  const onShelf = bug("memory") ? remembered.copies : books[0].on_shelf;
  if (onShelf < 1) return "No copy is left.";
  const { rows: held } = await db.query("select from loans where reader_id = $1 and days = $2", [reader, days]);
  if (held.length > 0 && !bug("twice")) return "You have that loan already.";
  remembered.copies = onShelf - 1;
  await db.query("update books set on_shelf = $1 where id = 1", [onShelf - 1]);
  // The seventh loan is miscounted, and the next one puts that right.
  if (bug("blip"))
    await db.query("update books set on_shelf = (select 899 - count(*) - (count(*) = 6)::int from loans)");
  const loan = "insert into loans values (default, $1, 1, $2, $3, $4, $5)";
  await db.query(loan, [reader, days, bug("short-fee") ? 1 : fee(days), days * 777, randomUUID()]);
  return "Enjoy the book.";
}

async function inTransaction(work) {
  const client = await pool.connect();
  try {
    await client.query("begin");
    const answer = await work(client);
    await client.query("commit");
    return answer;
  } catch (error) {
    await client.query("rollback");
    throw error;
  } finally {
    client.release();
  }
}

async function handle(request, response) {
  const form = new URLSearchParams(await text(request));
  if (request.url === "/join") {
    const join = "insert into readers (email) values ($1) on conflict do nothing returning id";
    const token = randomUUID();
    return inTransaction(async (db) => {
      const { rows } = await db.query(join, [form.get("email")]);
      if (!rows[0]) return "That email is taken.";
      await db.query("insert into sessions values ($1, $2)", [token, rows[0].id]);
      response.setHeader("set-cookie", `session=${token}`);
      return "Welcome.";
    });
  }
  const token = /session=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1];
  const { rows } = await pool.query("select reader_id from sessions where token = $1", [token ?? ""]);
  if (request.url !== "/borrow") return "";
  if (!rows[0]) return "Join first.";
  if (bug("crash")) throw new Error("The desk is closed.");
  if (bug("swallow")) await pool.query("update readers set last_loan_at = now()").catch(() => {});
  const days = Number(form.get("days"));
  if (days < 0 || days > 9999 || days % 1) return "That is no number of days.";
  const lend = (db) => borrow(db, rows[0].reader_id, days, bug("race") ? "" : "for update");
  return bug("torn") ? lend(pool) : inTransaction(lend);
}

http
  .createServer((request, response) => {
    response.setHeader("content-type", "text/html");
    handle(request, response).then(
      (notice) => response.end(page(notice)),
      () => response.writeHead(500).end("Sorry."),
    );
  })
  .listen(process.env.PORT, "127.0.0.1");
