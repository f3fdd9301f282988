/** A studio's project list, drawn by a script. Each flaw is mended when FIXED is set, and the oddities stay. */
import { createServer } from "node:http";
import pg from "pg";

const isFixed = Boolean(process.env.FIXED);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const one = async (text, ...values) => (await pool.query(text, values)).rows[0];
await pool.query(`
  create table if not exists owners (id serial primary key, email text unique not null, api_key text, motto text, credit int default 0);
  create table if not exists projects (
    id serial primary key, owner_id int references owners, title text not null, notes text, due date, fee_cents int);
  create table if not exists labels (id serial primary key, owner_id int references owners, word text not null)`);

const PAGE = `<main></main><p role="status"></p><script>
  const form = (name, path, fields) => '<form aria-label="' + name + '" action="' + path + '">' + fields + '<button>' + name + '</button></form>';
  const input = (label, name, value, more) => '<label>' + label + ' <input name="' + name + '" value="' + (value ?? "") + '" ' + (more ?? "") + '></label>';
  async function draw() {
    const { owner, project, label } = await (await fetch("/state")).json();
    document.querySelector("main").innerHTML = !owner ? form("Join", "/join", input("Email", "email")) : [
      form("Save profile", "/profile", input("Motto", "motto", owner.motto) + input("Key", "api_key")),
      form("Top up", "/credit", input("Credit", "credit", "", 'type="number" min="0"')),
      project
        ? form("Save project", "/projects/" + project.id, input("Title", "title", project.title, "required") + input("Notes", "notes", project.notes))
        : form("Add project", "/projects", input("Title", "title", "", "required") + input("Due", "due", "", 'type="date"') + input("Fee", "fee", "", 'type="number" step="0.01" min="1"')),
      label ? form("Rename label", "/labels/" + label.id, input("Word", "word", label.word, "required")) : form("Add label", "/labels", input("Word", "word")),
    ].join("");
  }
  addEventListener("submit", async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    if (values.fee) values.fee = Math.${isFixed ? "round" : "floor"}(values.fee * 100);
    if (values.notes === "") values.notes = ${isFixed ? "null" : "undefined"};
    await fetch(event.target.getAttribute("action"), { method: "POST", body: JSON.stringify(values) });
    await draw();
    document.querySelector("p").textContent = event.target.ariaLabel + ": done";
  });
  draw();</script>`;

const routes = {
  "/": () => PAGE,
  "/state": async (owner) => ({
    owner: await one("select motto, credit from owners where id = $1", owner),
    project: await one("select * from projects where owner_id = $1", owner),
    label: await one("select * from labels where owner_id = $1", owner),
  }),
  "/join": async (_, { email }, _id, response) => {
    const { id } = await one("insert into owners (email) values ($1) returning id", email);
    response.setHeader("set-cookie", `owner=${id}`);
  },
  // A blank key keeps the old one, which is never shown.
  "/profile": (owner, { motto, api_key }) =>
    one(
      "update owners set motto = $2, api_key = coalesce(nullif($3, ''), api_key) where id = $1",
      owner,
      motto,
      api_key,
    ),
  "/credit": (owner, { credit }) => one("update owners set credit = credit + $2 where id = $1", owner, credit),
  "/projects": (owner, { title, due, fee }) =>
    one("insert into projects values (default, $1, $2, null, $3, $4)", owner, title, due || null, fee),
  "/projects/:id": (owner, { title, notes }, id) =>
    one(
      `update projects set title = $3, notes = case when $5 then notes else $4 end ${isFixed ? "" : ", due = null"}
       where owner_id = $1 and id = $2`,
      ...[owner, id, title, notes, notes === undefined],
    ),
  "/labels": (owner, { word }) => one("insert into labels (owner_id, word) values ($1, $2)", owner, word),
  "/labels/:id": async (owner, { word }, id) => {
    const label = await one("select word from labels where owner_id = $1 and id = $2", owner, id);
    const scope = isFixed ? `and id = ${Number(id)}` : "";
    await one(`update labels set word = $2 where word = $1 ${scope}`, label.word, word);
  },
};

createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  const [path, id] = [request.url.replace(/\d+$/, ":id"), /\d+$/.exec(request.url)?.[0]];
  const owner = request.headers.cookie?.replace("owner=", "") ?? null;
  try {
    const answer = (await routes[path]?.(owner, JSON.parse(body || "{}"), id, response)) ?? {};
    response.setHeader("content-type", answer === PAGE ? "text/html" : "application/json");
    response.end(answer === PAGE ? PAGE : JSON.stringify(answer));
  } catch {
    response.writeHead(400).end("{}");
  }
}).listen(process.env.PORT, "127.0.0.1");
