/** Writes that touch only the run's rows, and that a stranger could have made as well as the actor. */
import { createHash } from "node:crypto";
import { type SharedCase, STOCK, TEAM } from "./shared-cases.ts";
import { ACTOR, buy, type Http, SIGN_UP } from "./shared-world.ts";

const SCHEMA = `
  create table fans (id serial primary key, user_id int references users, words text, stars int);
  create table members (id serial primary key, team_id int references teams, user_id int references users, role text);
  create table follows (id serial primary key, user_id int references users, other_id int references users);
  create table letters (id serial primary key, user_id int references users, other_id int references users, words text);
  alter table teams add approved_at timestamptz`;
const TOKEN = "k3J9xQ2mV7pL4wZ8nB5t";
const KEPT_ACTOR = "users id=100";
const fan = (words = "", user = 100) => `insert into fans (user_id, words, stars) values (${user}, '${words}', 5)`;
const letter = (from: number, to: number) => `insert into letters values (1, ${from}, ${to}, 'well done')`;
const REDIRECT = { status: 303, location: "/home" };
const JOIN = "insert into members (team_id, user_id, role) values (1, 100, 'admin')";

/** What a stranger writes during a request of the actor's that writes nothing, and the row that must stay for it. */
const STRANGERS: [why: string, deed: string | string[], http: Http, row?: string][] = [
  ["a request that says nothing", fan(), { path: "/slow" }],
  ["the table alone", fan(), { path: "/fans" }],
  ["the actor's id", fan(), { path: "/users/100/fans" }],
  ["the actor's name", fan(ACTOR.name), { path: "/profile", body: { words: ACTOR.name } }],
  ["one word", fan("en"), { path: "/settings", body: { words: "en" } }],
  ["a choice from a list", fan("Very good"), { path: "/poll", body: { a: "Very good" }, shown: "<option>Very good" }],
  ["the same values, sent to somebody else", fan("heart"), { path: "/u/bob/fans", body: { words: "heart", stars: 5 } }],
  ["the words of a search", fan("blue teapot"), { path: "/search", body: { q: "blue teapot" } }],
  [
    "the words of a preview",
    fan("well *done*"),
    { path: "/preview", body: { words: "well *done*", stars: 5 }, json: { html: "<p>well <em>done</em></p>" } },
  ],
  [
    "a preview at the form's own address",
    fan("well done"),
    { path: "/fans", body: { words: "well done" }, json: "well d…" },
  ],
  [
    "a search that finds nothing",
    fan("well done"),
    { path: "/find", body: { words: "well done" }, json: { results: [] } },
  ],
  [
    "a search that redirects",
    fan("well done"),
    { path: "/find", body: { words: "well done" }, status: 303, location: "/found?q=well+done" },
  ],
  ["a spelling check", fan("well done"), { path: "/spell", body: { words: "well done" }, json: { ok: true } }],
  [
    "the same words from somebody else",
    letter(1, 100),
    { path: "/letters", body: { words: "well done" } },
    "letters id=1",
  ],
  ["words that were sent to somebody else", fan("well done"), { path: "/users/1/fans", body: { words: "well done" } }],
  ["a request that anybody can send", fan("heart"), { path: "/users/100/fans", body: { words: "heart", stars: 5 } }],
  ["a refused request", fan("well done"), { path: "/fans", body: { words: "well done" }, status: 422 }],
  ["the same number in an answer", fan(), { path: "/export", json: { id: 1 } }],
  ["the key of another table's row", fan(), { path: "/jobs", status: 201, location: "/jobs/1" }],
  ["a redirect to the next in a queue", fan("hi"), { path: "/fans/9/approve", status: 303, location: "/fans/1" }],
  ["a list in the answer", fan(TOKEN), { path: "/fans", json: { fans: [{ id: 1, token: TOKEN }] } }],
  [
    "words that also went to somebody else",
    [fan("well done", 1), fan("well done")],
    { path: "/x", body: { a: "well done" } },
    "fans id=2",
  ],
  ["the team that invites", JOIN, { path: "/teams/1/export" }, "members id=1"],
  [
    "an invitation of somebody else",
    JOIN,
    { path: "/teams/1/members", body: { role: "admin", email: "x@example.test" } },
    "members id=1",
  ],
  [
    "a follow in return",
    "insert into follows values (1, 1, 100)",
    { path: "/follows", body: { user_id: 1 } },
    "follows id=1",
  ],
  [
    "a notification",
    "insert into notifications (user_id) values (100)",
    { path: "/notifications", json: { id: 1 } },
    "notifications id=1",
  ],
  ["an approval", "update teams set approved_at = now() where id = 100", { path: "/teams/100/submit" }, "teams id=100"],
  [
    "an upgrade",
    "update users set name = 'gold' where id = 100",
    { path: "/login", body: { email: ACTOR.email } },
    KEPT_ACTOR,
  ],
];

/** What the actor's request writes, and how the exchange shows that. */
const ACTORS: [why: string, deed: string, http: Http][] = [
  ["a 201 with its key", fan(), { path: "/cheer", status: 201, json: 1 }],
  ["a redirect from its table to it", fan(), { path: "/fans", status: 303, location: "/fans/1?new" }],
  ["its key in a wrapper", fan(), { path: "/api/fans", json: { data: { id: 1 } } }],
  ["its key and its one value", fan(), { path: "/cheer", body: { stars: 5 }, json: { fanId: 1 } }],
  ["its table and its one value", fan("one"), { path: "/fans", body: { words: "one", csrf_token: TOKEN } }],
  ["all its values, over two tables", buy(100, 100, 2), { path: "/buy", body: { product: 1, quantity: 2 } }],
  [
    "its wording and a redirect",
    fan("well done"),
    { path: "/rpc", body: { words: "well done", draft: false }, ...REDIRECT },
  ],
  ["its wording and its table", fan("well done"), { path: "/users/100/fans", body: { text: "well done" } }],
  [
    "its wording, its table and a word of success",
    fan("well done"),
    { path: "/fans", body: { a: "well done" }, json: { ok: true } },
  ],
  [
    "its wording, shown back with its key",
    fan("well done"),
    { path: "/rpc", body: { a: "well done" }, json: { id: 1, a: "well done" } },
  ],
  [
    "its wording and the reader whom it names",
    letter(100, 1),
    { path: "/send", body: { words: "well done", reader: 1 }, ...REDIRECT },
  ],
  ["its wording and a 201", fan("well done"), { path: "/rpc", body: { text: "well done" }, status: 201 }],
  ["a signed cookie", fan(TOKEN), { path: "/login", cookie: `sid=s%3A${TOKEN}.c2lnbmVk; HttpOnly` }],
  [
    "a cookie's hash",
    fan(createHash("sha256").update(TOKEN).digest("hex")),
    { path: "/login", cookie: `sid=${TOKEN}` },
  ],
  ["a token for a password", fan(TOKEN), { path: "/login", body: { password: "x" }, json: { token: TOKEN } }],
];

export const AUTHORSHIP_CASES: SharedCase[] = [
  ...STRANGERS.map(([why, post, http, row = "fans id=1"]) => ({
    name: `a stranger's write is not proven by ${why}`,
    writes: [SIGN_UP, TEAM, { post, http }],
    left: [...new Set([row, KEPT_ACTOR])],
  })),
  ...ACTORS.map(([why, post, http]) => ({
    name: `the actor's write is proven by ${why}`,
    writes: [SIGN_UP, { post, http }],
    after: { "select from fans union all select from letters": [], [STOCK]: ["50"] },
  })),
  {
    name: "a like that comes during the sign-up stays",
    writes: [{ post: [SIGN_UP, fan()], http: { path: "/join", body: { email: ACTOR.email }, status: 201, json: 100 } }],
    left: ["fans id=1", KEPT_ACTOR],
    advice: { parts: ["fans"] },
  },
  {
    name: "a like stays beside the order that the answer names",
    writes: [SIGN_UP, { post: [buy(100, 100, 2), fan()], http: { path: "/orders", json: { id: 100 } } }],
    left: ["fans id=1", KEPT_ACTOR],
    after: { [STOCK]: ["50"] },
  },
  {
    name: "a key that fits two new rows proves neither",
    writes: [SIGN_UP, { post: [buy(1, 1, 2), fan()], http: { path: "/buy", status: 201, json: 1 } }],
    left: ["fans id=1", KEPT_ACTOR],
  },
  {
    name: "an order that nothing proves stays with the stock that it took, until its tables are claimed",
    writes: [SIGN_UP, { post: buy(100, 100, 2), http: { path: "/checkout" } }],
    left: ["lines (no key)", "orders id=100", "products id=1", KEPT_ACTOR],
    after: { [STOCK]: ["48"] },
    advice: { parts: ["lines", "orders"] },
    afterAdvice: { [STOCK]: ["50"] },
  },
].map((example) => ({ ...example, schema: SCHEMA }));
