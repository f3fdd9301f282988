/** A club with a JSON API and one scripted page. Every route has a flaw, unless FIXED is set. */
import { createServer } from "node:http";
import pg from "pg";

const isFixed = Boolean(process.env.FIXED);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const one = async (text, ...values) => (await pool.query(text, values)).rows[0];
await pool.query(`
  create table if not exists members (id int primary key, motto text, phone text, town text, credit int);
  create table if not exists courts (id int primary key, name text, fee int, balls int);
  create table if not exists games (id serial primary key, court_id int references courts, day date, fee int);
  insert into members values (1, 'Play on', null, 'Leeds', 500) on conflict do nothing;
  insert into courts values (1, 'Centre', 1200, 40) on conflict do nothing`);

const PAGE = `<label>Day <input type="date" id="day"></label><button>Book</button><p role="status"></p><script>
  document.querySelector("button").onclick = async () => {
    const day = ${isFixed ? 'document.querySelector("input").value' : 'new Date(document.querySelector("input").value + "T00:00").toISOString()'};
    await fetch("/games", { method: "POST", body: JSON.stringify({ courtId: 1, day, fee: 1200 }) });
    document.querySelector("p").textContent = "Booked";
  };</script>`;

const routes = {
  "GET /": () => PAGE,
  "GET /me": () => one("select motto, phone, town from members"),
  "PATCH /me": async ({ motto, phone, town }) => {
    if (phone) await one("update members set phone = $1", phone);
    if (town) await one(`update members set town = $1 ${isFixed ? "" : ", phone = null"}`, town);
    if (motto && isFixed) await one("update members set motto = $1", motto);
    return { ok: true };
  },
  "GET /court": () => one("select name, balls from courts"),
  "PUT /court": ({ name, balls }) =>
    isFixed
      ? one("update courts set name = $1 returning id", name)
      : one("update courts set name = $1, balls = $2 returning id", name.replaceAll("&", "&amp;"), balls),
  "POST /graphql": async ({ variables: { count } }) => {
    if (isFixed && count < 1) return { errors: [{ message: "Take at least one" }] };
    await one("update courts set balls = balls - $1", count);
    return { data: { takeBalls: true } };
  },
  "POST /signed": ({ amount }) =>
    one("update members set credit = credit - $1 where credit >= $1 returning credit", amount),
  "POST /games": ({ day, fee }) =>
    one("insert into games (court_id, day, fee) values (1, $1, $2) returning id", day, isFixed ? 1200 : fee),
};

createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  try {
    const answer = (await routes[`${request.method} ${request.url}`]?.(JSON.parse(body || "{}"))) ?? {};
    response.setHeader("content-type", answer === PAGE ? "text/html" : "application/json");
    response.end(answer === PAGE ? PAGE : JSON.stringify(answer));
  } catch {
    response.writeHead(500).end("Something went wrong");
  }
}).listen(process.env.PORT, "127.0.0.1");
