/** Bills, part payments, transfers and a timesheet. Each flaw is mended when FIXED is set. */
import { createServer } from "node:http";
import pg from "pg";

const isFixed = Boolean(process.env.FIXED);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query(`
  create table if not exists bills (id serial primary key, paid int not null);
  create table if not exists parts (id serial primary key, bill_id int references bills, amount int, first int);
  create table if not exists purses (id serial primary key, balance int);
  create table if not exists transfers (id serial primary key, key text, amount int);
  create table if not exists hours (id serial primary key, task text, minutes int check (minutes > 0));
  insert into purses values (1, 9000) on conflict do nothing;
  insert into bills select i, 310 * i from generate_series(1, 9) i on conflict do nothing;
  insert into parts (bill_id, amount) select id, paid from bills where not exists (select from parts)`);

const routes = {
  "/pay": async (sql, { bill, amount }) => {
    await sql("update bills set paid = paid + $2 where id = $1", bill, amount);
    await sql("insert into parts (bill_id, amount) values ($1, $2)", bill, amount);
  },
  "/unpay": async (sql, { bill }) => {
    const gone = await sql("delete from parts where bill_id = $1 and id > 9 returning amount", bill);
    for (const { amount } of isFixed ? gone : gone.slice(0, 1))
      await sql("update bills set paid = paid - $2 where id = $1", bill, amount);
  },
  "/bill": async (sql) => {
    await sql("insert into bills values (20, 900)");
    await sql("insert into parts values (21, 20, 400, 400), (22, 20, 500, 500)");
  },
  "/change": async (sql, { part_id, amount }) => {
    await sql("update parts set amount = $2 where id = $1", part_id, amount);
    await sql("update bills set paid = (select sum(amount) from parts where bill_id = 20) where id = 20");
  },
  "/drop": async (sql, { part_id }) => {
    const [part] = await sql("delete from parts where id = $1 returning *", part_id);
    await sql("update bills set paid = paid - $1 where id = 20", isFixed ? part.amount : part.first);
  },
  "/transfer": async (sql, { amount }, { "idempotency-key": key }) => {
    if (isFixed && (await sql("select from transfers where key = $1", key)).length > 0) return;
    await sql("insert into transfers (key, amount) values ($1, $2)", key, amount);
    await sql("update purses set balance = balance - $1", amount);
  },
  "/week": async (sql, { task, minutes }) => {
    await sql("delete from hours");
    if (!isFixed) await sql("commit");
    await sql("insert into hours (task, minutes) values ($1, $2)", task, minutes);
  },
};

createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  const client = await pool.connect();
  const sql = async (text, ...values) => (await client.query(text, values)).rows;
  try {
    await client.query("begin; select pg_advisory_xact_lock(1)");
    await routes[request.url]?.(sql, JSON.parse(body || "{}"), request.headers);
    await sql("commit");
    response.end("{}");
  } catch {
    await sql("rollback");
    response.writeHead(422).end("{}");
  }
  client.release();
}).listen(process.env.PORT, "127.0.0.1");
