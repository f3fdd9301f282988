// Points that a BullMQ job pays out. `node server.mjs worker` is the worker.
import { randomBytes } from "node:crypto";
import http from "node:http";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
const one = async (sql, ...values) => (await pool.query(sql, values)).rows[0];
const connection = new Redis(process.env.QUEUE_URL, { maxRetriesPerRequest: null });
const queue = new Queue("points", { connection });

const jobs = {
  careless: ({ data }) => one("update members set points = points + 70 where id = $1", data.member),
  careful: ({ data }) =>
    one("update members set points = points + 30, welcomed = true where id = $1 and not welcomed", data.member),
  // It notes its progress in the job, which a stalled job keeps.
  async stepwise(job) {
    if (job.data.paid) return;
    await one("update members set points = points + 20 where id = $1", job.data.member);
    await job.updateData({ ...job.data, paid: true });
  },
  // It is safe to repeat once it has ended, and not before.
  async halting({ data }) {
    if (await one("select from payouts where member_id = $1", data.member)) return;
    await one("update members set points = points + 40 where id = $1", data.member);
    await one("insert into payouts values ($1)", data.member);
  },
};

async function handle(request, response) {
  const name = request.url.slice(1);
  if (name === "join") {
    const token = randomBytes(16).toString("hex");
    const { id } = await one("insert into members default values returning id");
    await connection.set(`sess:${token}`, JSON.stringify({ id, note: "kept-in-the-session" }), "EX", 600);
    response.setHeader("set-cookie", `token=${token}`);
  }
  if (!jobs[name]) return;
  const { id } = JSON.parse(await connection.get(`sess:${request.headers.cookie.replace("token=", "")}`));
  const options = { jobId: `${name}-${id}`, attempts: 3, backoff: 60_000, removeOnComplete: name === "stepwise" };
  await one("insert into claims values ($1, $2) on conflict do nothing", id, name);
  await queue.add(name, { member: id }, options);
}

if (process.argv[2] === "worker") {
  setInterval(() => connection.set("worker:seen", Date.now(), "EX", 5), 100);
  new Worker("points", (job) => jobs[job.name](job), { connection });
} else {
  await pool.query(`
    create table if not exists members (id serial primary key, points int not null default 500, welcomed boolean default false);
    create table if not exists claims (member_id int references members, name text, primary key (member_id, name));
    create table if not exists payouts (member_id int primary key references members);`);
  http
    .createServer((request, response) =>
      handle(request, response).then(
        () => response.end("ok"),
        () => response.writeHead(500).end(),
      ),
    )
    .listen(process.env.PORT);
}
