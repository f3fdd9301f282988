/** A hall's bookings, with a queue that is polled. Each flaw is mended when FIXED is set, and the oddities stay. */
import { createServer } from "node:http";
import pg from "pg";

const isFixed = Boolean(process.env.FIXED);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query(`
  create table if not exists hosts (id serial primary key, email text unique);
  create table if not exists guests (id serial primary key, host_id int references hosts, email text, name text);
  create table if not exists stores (id serial primary key, chairs int);
  create table if not exists bookings (
    id serial primary key, day date, chairs int, fee int, max_per_tip int, status text default 'booked');
  create table if not exists refunds (id serial primary key, booking_id int references bookings, amount int);
  create table if not exists tips (id serial primary key, booking_id int references bookings, amount int);
  create table if not exists jobs (id serial primary key, booking_id int references bookings, due timestamptz);
  create table if not exists letters (id uuid primary key default gen_random_uuid(), booking_id int references bookings);
  insert into stores values (1, 500) on conflict do nothing`);

const need = (isSo) => {
  if (!isSo) throw new Error("Refused");
};
const isFree = async (sql, day) => !(await sql("select from bookings where day = $1", day));
const bookingOf = (sql, id) => sql("select * from bookings where id = $1", id);

const routes = {
  join: (sql, { email }) => sql("insert into hosts (email) values ($1) returning id", email),
  async guests(sql, { email, name }, _id, host) {
    const known = await sql("select id from guests where email = $1 and (host_id = $2 or $3)", email, host, !isFixed);
    if (known) await sql("update guests set name = $2 where id = $1", known.id, name);
    else await sql("insert into guests (host_id, email, name) values ($1, $2, $3)", host, email, name);
  },
  async book(sql, { day }) {
    need(await isFree(sql, day));
    const made = await sql("insert into bookings values (default, $1, 20, 4000, 700) returning id", day);
    await sql("update stores set chairs = chairs - 20");
    await sql("insert into jobs (booking_id, due) values ($1, $2)", made.id, day);
    return made;
  },
  async move(sql, { day }, id) {
    need(!isFixed || (await isFree(sql, day)));
    await sql("update bookings set day = $2 where id = $1", id, day);
  },
  async chairs(sql, { chairs }, id) {
    const booking = await bookingOf(sql, id);
    need(chairs > 0 && (!isFixed || booking.status === "booked"));
    await sql("update stores set chairs = chairs - $1", chairs - booking.chairs);
    await sql("update bookings set chairs = $2 where id = $1", id, chairs);
  },
  async refund(sql, { amount }, id) {
    const { sum } = await sql("select coalesce(sum(amount), 0)::int as sum from refunds where booking_id = $1", id);
    need(amount > 0 && amount + (isFixed ? sum : 0) <= (await bookingOf(sql, id)).fee);
    await sql("insert into refunds (booking_id, amount) values ($1, $2)", id, amount);
  },
  // This limit is for each tip by itself.
  async tip(sql, { amount }, id) {
    need(amount > 0 && amount <= (await bookingOf(sql, id)).max_per_tip);
    await sql("insert into tips (booking_id, amount) values ($1, $2)", id, amount);
  },
  async cancel(sql, _body, id) {
    const booking = await bookingOf(sql, id);
    need(booking.status === "booked");
    await sql("update stores set chairs = chairs + $1", booking.chairs);
    await sql("update bookings set status = 'cancelled' where id = $1", id);
  },
};

// The job always waits for its day. Once fixed, it then looks whether the booking still stands.
const REMIND = `with due as (delete from jobs where id in (select id from jobs where due <= now()) returning booking_id)
  insert into letters (booking_id) select id from bookings join due on booking_id = id where status = 'booked' or $1`;
setInterval(() => pool.query(REMIND, [!isFixed]).catch(() => {}), 100);

createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  const [, name, id] = request.url.split("/");
  const client = await pool.connect();
  const sql = async (text, ...values) => (await client.query(text, values)).rows[0];
  try {
    await client.query("begin; select pg_advisory_xact_lock(1)");
    const answer = await routes[name]?.(sql, JSON.parse(body || "{}"), id, request.headers.cookie?.slice(5));
    await sql("commit");
    if (name === "join") response.setHeader("set-cookie", `host=${answer.id}`);
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer ?? {}));
  } catch {
    await sql("rollback");
    response.writeHead(422).end("{}");
  }
  client.release();
}).listen(process.env.PORT, "127.0.0.1");
