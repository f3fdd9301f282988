// A single-page club with a JSON API. It is sound unless FLAWED is set, and much that is sound in it looks wrong.
import { randomBytes } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import pg from "pg";

const FLAWED = Boolean(process.env.FLAWED);
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const all = async (sql, ...values) => (await pool.query(sql, values)).rows;
const one = async (sql, ...values) => (await all(sql, ...values))[0];

await pool.query(`
  create table if not exists members (id serial primary key, email text unique not null, token text, balance int not null default 500);
  create table if not exists notes (id serial primary key, member_id int references members, body text, pinned boolean default false);
  create table if not exists orders (id serial primary key, member_id int references members, ref text, status text default 'open');
  create table if not exists clock (id int primary key, day int);
  insert into members (email, token) values ('ann@example.com', 'saved-login-1'), ('bob@example.com', 'saved-login-2') on conflict do nothing;
  insert into clock values (1, 0) on conflict do nothing;`);

async function draw() {
  const api = async (method, path, body) => {
    const headers = { authorization: `Bearer ${localStorage.token}` };
    return (await fetch(`/api${path}`, { method, headers, body: JSON.stringify(body) })).json();
  };
  const button = (label, act) => {
    const made = Object.assign(document.createElement("button"), { textContent: label });
    made.onclick = () => act().then(draw);
    return made;
  };
  const show = (...parts) => document.body.replaceChildren(...parts.flat().filter(Boolean));
  if (!localStorage.token) {
    const [email, password] = ["email", "password"].map((type) =>
      Object.assign(document.createElement("input"), { type, name: type }),
    );
    const enter = async () => {
      localStorage.token = (await api("POST", "/enter", { email: email.value, password: password.value })).token;
    };
    return show(email, password, button("Enter", enter));
  }
  const { me } = await api("GET", "/me");
  const id = location.hash.slice(1);
  if (id) {
    const { note } = await api("GET", `/notes/${id}`);
    const erase = () => api("DELETE", `/notes/${id}`).then(() => history.pushState(null, "", "/"));
    return show(
      button(note.pinned ? "Unpin" : "Pin", () => api("PUT", `/notes/${id}/pin`, { pinned: !note.pinned })),
      note.member_id === me.id && button("Erase", erase),
    );
  }
  const [{ notes }, { orders }] = [await api("GET", "/notes"), await api("GET", "/orders")];
  const write = async () =>
    history.pushState(null, "", `#${(await api("POST", "/notes", { body: "Bring a chair" })).id}`);
  show(
    `${notes.length} notes`,
    button("Write", write),
    button("Order", () => api("POST", "/orders")),
    orders.flatMap(({ id, status }) => [
      status === "open" && button("Add credit", () => api("POST", `/orders/${id}/credit`)),
      status === "open" && button("Cancel", () => api("POST", `/orders/${id}/cancel`)),
      ` ${status}`,
    ]),
  );
}

const routes = {
  "POST /api/enter": ({ body }) =>
    one(
      "insert into members (email, token) values ($1, $2) on conflict (email) do update set token = coalesce(members.token, $2) returning token",
      body.email,
      randomBytes(16).toString("hex"),
    ),
  "GET /api/me": ({ me }) => ({ me: { id: me.id } }),
  "GET /api/notes": async () => ({ notes: await all("select id from notes order by id") }),
  "GET /api/notes/:id": async ({ id }) => ({ note: await one("select * from notes where id = $1", id) }),
  "POST /api/notes": ({ me, body }) =>
    one("insert into notes (member_id, body) values ($1, $2) returning id", me.id, body.body),
  // Any member may pin any note.
  "PUT /api/notes/:id/pin": ({ id, body }) =>
    one("update notes set pinned = $2 where id = $1 returning id", id, body.pinned),
  "DELETE /api/notes/:id": ({ me, id }) =>
    one("delete from notes where id = $1 and (member_id = $2 or $3) returning id", id, me.id, FLAWED),
  "GET /api/orders": async ({ me }) => ({
    orders: await all("select * from orders where member_id = $1 order by id", me.id),
  }),
  "POST /api/orders": ({ me }) =>
    one(
      "insert into orders (member_id, ref) values ($1, $2) returning id",
      me.id,
      `ord_${randomBytes(8).toString("hex")}`,
    ),
  "POST /api/orders/:id/credit": ({ me, id }) =>
    one(
      `with o as (update orders set ref = ref where id = $1 and member_id = $2 and (status = 'open' or $3) returning id)
       update members set balance = balance + 5 from o where members.id = $2 returning o.id`,
      id,
      me.id,
      FLAWED,
    ),
  "POST /api/orders/:id/cancel": ({ me, id }) =>
    one(
      `with o as (update orders set status = 'cancelled' where id = $1 and member_id = $2 and (status = 'open' or $3) returning id)
       update members set balance = balance + 120 from o where members.id = $2 returning o.id`,
      id,
      me.id,
      FLAWED,
    ),
  "POST /webhooks/bank": ({ body }) =>
    one(
      `with o as (update orders set status = 'refunded' where ref = $1 and (status <> 'refunded' or $2) returning member_id)
       update members set balance = balance + 70 from o where members.id = o.member_id returning id`,
      body.ref,
      FLAWED,
    ),
  "POST /tick": ({ body }) => one("update clock set day = day + $1 returning day", body.days),
};

async function answer(request) {
  const route = routes[`${request.method} ${request.url.replace(/\d+/, ":id")}`];
  const me = await one("select id from members where token = $1", request.headers.authorization?.slice(7) ?? "");
  if (!me && request.url.startsWith("/api/") && request.url !== "/api/enter") return undefined;
  return route?.({ me, id: /\d+/.exec(request.url)?.[0], body: JSON.parse((await text(request)) || "{}") });
}

http
  .createServer(async (request, response) => {
    if (request.url === "/")
      return response.writeHead(200, { "content-type": "text/html" }).end(`<body><script>(${draw})()</script>`);
    const result = await answer(request).catch(() => null);
    response
      .writeHead(result ? 200 : result === null ? 500 : 403, { "content-type": "application/json" })
      .end(JSON.stringify(result ?? {}));
  })
  .listen(process.env.PORT, "127.0.0.1");
