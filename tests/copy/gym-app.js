// A gym whose booking reads a member's credit and then writes it. It shows, logs and mails other members' data.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import nodemailer from "nodemailer";
import pg from "pg";

const pool = new pg.Pool();
const rows = async (sql, ...params) => (await pool.query(sql, params)).rows;
const mailer = nodemailer.createTransport({ host: process.env.MAIL_HOST, port: Number(process.env.MAIL_PORT) });
const newest = () => rows("select first_name, last_name, email, motto from members where is_coach order by id desc");

const routes = {
  async "GET /"() {
    const coaches = (await newest()).map((coach) => `<li>${Object.values(coach).join(", ")}</li>`);
    const form = (action) => `<form method="post" action="/${action}"><button>${action}</button></form>`;
    return `<ul>${coaches.join("")}</ul><form method="post" action="/join"><label>Email <input name="email"></label><button>join</button></form>${form("book")}`;
  },
  async "POST /join"({ form, response }) {
    const [{ id }] = await rows("insert into members (email, credit) values ($1, 1) returning id", form.get("email"));
    response.setHeader("set-cookie", `member=${id}`);
    const [coach] = await newest();
    console.log(`Telling ${coach.first_name} ${coach.last_name}`);
    await mailer.sendMail({
      from: "gym@example.com",
      to: coach.email,
      subject: `Hi ${coach.last_name}`,
      text: coach.motto,
    });
  },
  async "POST /book"({ member }) {
    const [{ credit }] = await rows("select credit from members where id = $1", member);
    if (credit < 1) return "No credit";
    const [coach] = await newest();
    await rows(
      `with paid as (update members set credit = credit - 1 where id = $1)
       insert into bookings (member_id, note) values ($1, $2)`,
      member,
      `With ${coach.last_name}: ${coach.motto}`,
    );
  },
};

createServer(async (request, response) => {
  const form = new URLSearchParams(await text(request));
  const member = /member=(\d+)/.exec(request.headers.cookie ?? "")?.[1];
  const route = routes[`${request.method} ${request.url}`] ?? (async () => "Not here");
  const page = await route({ form, member, response }).catch(() => null);
  if (page === undefined) response.writeHead(303, { location: "/" }).end();
  else response.writeHead(page === null ? 500 : 200, { "content-type": "text/html" }).end(page ?? "Sorry");
}).listen(process.env.PORT, "127.0.0.1");
