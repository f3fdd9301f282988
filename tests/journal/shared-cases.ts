/** Who writes what on a shared database, and what must be there after the restore. */
import type { DatabaseConfig } from "../../harness/project/config.ts";
import type { RequestNote } from "../../harness/stores/postgres/journal/journal.ts";
import { ACTOR, buy, CONFIG, type Http, SIGN_UP } from "./shared-world.ts";

/**
 * One transaction. Plain text is the app's, as `serve` takes it. So are `post` and `get`, which answer the run, and
 * `stranger`, which does not. `meanwhile` is an outsider's, during a request of the run's. A `post` may be several.
 */
type Writing =
  | string
  | (Partial<Record<"post" | "get" | "stranger" | "outsider" | "meanwhile" | "run", string | string[]>> & {
      /** What the request carried. */
      sent?: Partial<RequestNote>;
      /** The request and its answer, for a `post`. */
      http?: Http;
    });

export interface SharedCase {
  name: string;
  schema?: string;
  config?: DatabaseConfig;
  writes: Writing[];
  /** What the restore lists. Unless the actor is among them, only somebody else's user may remain. */
  left?: string[];
  /** Queries, and their rows afterwards. */
  after?: Record<string, string[]>;
  /** The config lines that the listing gives. With them, the same writes must leave nothing. */
  advice?: DatabaseConfig;
  afterAdvice?: Record<string, string[]>;
}

export const TEAM = "insert into teams values (100, 100, 'ours')";
export const STOCK = "select stock from products where id = 1";
export const ORDERS = "select id from orders order by 1";
const KEPT_TEAM = ["teams id=100", "users id=100"];

export const DESIGN_CASES: SharedCase[] = [
  {
    name: "somebody's note keeps the run's team",
    writes: [SIGN_UP, TEAM, { stranger: "insert into notes (team_id, author_id, body) values (100, 1, 'theirs')" }],
    after: { "select body from notes": ["theirs"] },
    left: ["notes id=1", ...KEPT_TEAM],
  },
  {
    name: "a cron transaction keeps its values in other people's rows",
    writes: [SIGN_UP, "update users set credits = credits + 5, name = 'cron'; update products set stock = 70"],
    after: { "select credits, name from users": ["5 cron"], [STOCK]: ["70"] },
  },
  {
    name: "a counter moves back by the run's delta, and no sequence is wound back",
    writes: [
      `insert into users (email) values ('${ACTOR.email}')`,
      ...[buy(1, 1, 1), buy(100, 2, 45, ", changed_at = now()"), buy(2, 1, 3, ", changed_at = '2030-01-01'")],
    ],
    after: {
      "select stock, low, changed_at::date::text from products where id = 1": ["46 false 2030-01-01"],
      [ORDERS]: ["1", "2"],
      "select last_value from users_id_seq": ["2"],
    },
  },
  {
    name: "triggers write audit rows and touch timestamps, and the restore sets none off",
    schema: `create table audit (id serial, what text, row_id int);
      create function note() returns trigger language plpgsql as 'begin insert into audit (what, row_id) values (tg_op, coalesce(new.id, old.id)); return null; end';
      create trigger note after insert or update or delete on orders for each row execute function note();
      alter table orders enable always trigger note`,
    writes: [SIGN_UP, buy(100, 100, 2), buy(1, 1, 1), "update orders set status = 'sent' where id = 100"],
    config: { ...CONFIG, parts: ["orders", "audit"] },
    after: { "select what, row_id from audit": ["INSERT 1"], [STOCK]: ["49"] },
  },
  {
    name: "forced row security hides nothing from the restore",
    schema: `alter table orders enable row level security, force row level security;
      create policy hidden on orders using (current_setting('app.open', true) = 'yes')`,
    writes: ["set app.open = 'yes'", SIGN_UP, buy(100, 100, 2), buy(1, 1, 1)],
    after: { [ORDERS]: ["1"], "select relforcerowsecurity from pg_class where relname = 'orders'": ["true"] },
  },
];

export const OWNERSHIP_CASES: SharedCase[] = [
  {
    name: "the actor's note under somebody's team goes, with its count and its notification",
    schema: "alter table teams add note_count int default 0",
    writes: [
      SIGN_UP,
      {
        post: `insert into notes (team_id, author_id) values (1, 100); update teams set note_count = 1;
          insert into notifications (user_id, note_id) values (1, 1)`,
        http: { path: "/teams/1/notes" },
      },
    ],
    after: { "select note_count from teams": ["0"], "select id from notifications": [] },
  },
  {
    name: "a stranger's request that notifies the actor is not the run's",
    writes: [
      SIGN_UP,
      `insert into notes (team_id, author_id, body) values (1, 1, 'theirs'); update products set stock = 7;
       insert into notifications (user_id, note_id) values (100, 1)`,
      "update notes set body = 'edited'; insert into notifications (user_id, note_id) values (100, 1)",
    ],
    after: { "select body from notes": ["edited"], [STOCK]: ["7"] },
    left: ["notifications id=1", "notifications id=2", "users id=100"],
    advice: { parts: ["notifications.user_id"] },
    afterAdvice: { "select body from notes": ["edited"], [STOCK]: ["7"] },
  },
  {
    name: "of two people in one row, the sender owns it",
    schema:
      "create table messages (id int primary key, sender_id int references users, recipient_id int references users on delete cascade)",
    writes: [
      SIGN_UP,
      ...["1, 100, 1", "2, 1, 100"].map((row) => ({
        post: `insert into messages values (${row})`,
        http: { path: "/users/1/messages", json: { id: 1 } },
      })),
    ],
    left: ["messages id=2", "users id=100"],
    after: { "select id from messages": ["2"] },
  },
  {
    name: "a row with a parent on each side stays",
    schema:
      "create table games (id int primary key, home int references teams on delete cascade, away int references teams)",
    writes: [SIGN_UP, TEAM, "insert into games values (1, 100, 1)"],
    left: ["games id=1", ...KEPT_TEAM],
  },
  {
    name: "a person whom the actor referred stays, and so does a namesake",
    config: { actors: ["users.email", "users.name"] },
    writes: [
      SIGN_UP,
      { stranger: "insert into users (id, email, referrer_id) values (2, 'friend@example.test', 100)" },
      `insert into users (id, email, name) values (3, 'real@example.test', '${ACTOR.name}')`,
    ],
    left: ["users id=100"],
    after: { "select id from users order by 1": ["1", "2", "3", "100"] },
  },
  {
    name: "somebody's old row that now points at the run's is not changed back",
    schema: "alter table users add team_id int references teams on delete set null",
    writes: [SIGN_UP, TEAM, { stranger: "update users set team_id = 100 where id = 1" }],
    left: KEPT_TEAM,
    after: { "select team_id from users where id = 1": ["100"] },
  },
  {
    name: "a team that was handed to somebody else stays",
    writes: [SIGN_UP, TEAM, "update teams set owner_id = 1 where id = 100"],
    left: ["teams id=100"],
  },
  {
    name: "a free seat that anybody may have given to the actor is freed by its config line",
    schema:
      "create table seats (id int primary key, user_id int references users, state text); insert into seats values (1, null, 'free')",
    writes: [SIGN_UP, "update seats set user_id = 100, state = 'held'"],
    left: ["seats id=1", "users id=100"],
    advice: { parts: ["seats.user_id"] },
    afterAdvice: { "select user_id is null, state from seats": ["true free"] },
  },
  {
    name: "a guest who signs up later was the actor all along",
    writes: [
      "insert into users (id) values (100)",
      buy(100, 100, 2),
      `update users set email = upper('${ACTOR.email}') where id = 100`,
    ],
    after: { [STOCK]: ["50"] },
  },
  {
    name: "an upsert of the identity into an old row claims nothing",
    writes: [
      `insert into users (id, email) values (1, '${ACTOR.email}') on conflict (id) do update set email = excluded.email`,
    ],
    left: ["users id=1"],
    after: { "select id from teams": ["1"] },
  },
  {
    name: "without database.actors, people are kept where the email first lands",
    config: {},
    writes: [SIGN_UP, TEAM],
    after: { "select id from teams": ["1"] },
  },
  {
    name: "without database.actors, an email proves nothing the second time",
    config: {},
    schema: "create table tokens (email text, token text)",
    writes: [
      { post: `insert into tokens values ('${ACTOR.email}', 'a')` },
      SIGN_UP,
      "insert into tokens values ('x@example.test', 'b')",
    ],
    left: ["users id=100"],
    after: { "select token from tokens": ["b"] },
    advice: { actors: ["users.email"] },
  },
  {
    name: "a declared link is followed",
    schema: "create table visits (who text, page text); insert into visits values ('1', '/')",
    config: { ...CONFIG, parts: ["visits"], links: { "visits.who": "users.id" } },
    writes: [SIGN_UP, "insert into visits values ('100', '/'), ('100', '/')", "insert into visits values ('1', '/')"],
    after: { "select who from visits": ["1", "1"] },
  },
  {
    name: "a link that is not declared is not followed, and nothing is orphaned",
    schema: "create table visits (id int primary key, user_id int)",
    writes: [SIGN_UP, "insert into visits values (1, 100)"],
    left: ["users id=100", "visits id=1"],
    advice: { links: { "visits.user_id": "users.id" } },
  },
  {
    name: "a job that scores everybody loses only the run's rows",
    schema: "create table scores (team_id int references teams, points int); create table runs (id serial primary key)",
    writes: [
      SIGN_UP,
      TEAM,
      {
        outsider:
          "insert into scores select id, 3 from teams; insert into runs default values; update products set stock = 9",
      },
    ],
    after: { "select team_id from scores": ["1"], "select id from runs": ["1"], [STOCK]: ["9"] },
    config: { ...CONFIG, parts: ["scores"] },
  },
  {
    name: "a job that serves only the actor keeps its own bookmark",
    schema: `create table weeks (id int primary key, state text); insert into weeks values (1, 'open');
      create table payouts (user_id int references users, week_id int references weeks)`,
    writes: [SIGN_UP, { outsider: "insert into payouts values (100, 1); update weeks set state = 'paid'" }],
    config: { ...CONFIG, parts: ["payouts"] },
    left: ["weeks id=1"],
    after: { "select state from weeks": ["paid"] },
  },
  {
    name: "an old row that moves to another partition is not a new one",
    schema: `create table tasks (state text, user_id int references users) partition by list (state);
      create table fresh partition of tasks for values in ('new'); create table rest partition of tasks default;
      insert into tasks values ('new')`,
    writes: [SIGN_UP, { stranger: "update tasks set state = 'taken', user_id = 100" }],
    after: { "select state from tasks": ["taken"] },
    left: ["users id=100"],
  },
  {
    name: "a world step's writes are the run's, wherever they land",
    writes: [
      {
        run: "insert into products (id, stock) values (3, 1); update teams set name = 'moved'; delete from products where id = 2",
      },
      "update teams set owner_id = null",
    ],
    after: {
      "select id from products order by 1": ["1", "2"],
      "select name, owner_id is null from teams": ["theirs true"],
    },
  },
  {
    name: "a stranger's guest order of the run's product stays",
    schema:
      "create table baskets (id int primary key); create table picks (basket int references baskets, product int references products)",
    writes: [
      SIGN_UP,
      { run: "insert into products (id) values (3)" },
      "insert into baskets values (1); insert into picks values (1, 3)",
    ],
    left: ["picks (no key)", "products id=3"],
  },
];
