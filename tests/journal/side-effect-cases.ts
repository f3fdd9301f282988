/** What the run does to rows that others use too. */
import { ORDERS, type SharedCase, STOCK, TEAM } from "./shared-cases.ts";
import { buy, CONFIG, SIGN_UP } from "./shared-world.ts";

const KEPT_ORDER = ["lines (no key)", "orders id=100", "products id=1", "users id=100"];

export const SIDE_EFFECT_CASES: SharedCase[] = [
  {
    name: "a cancelled order is not returned twice",
    writes: [
      SIGN_UP,
      buy(100, 100, 2),
      buy(1, 1, 1),
      "update orders set status = 'void' where id = 100; update products set stock = stock + 2 where id = 1",
    ],
    after: { [STOCK]: ["49"] },
    left: KEPT_ORDER,
    advice: { parts: ["orders"] },
    afterAdvice: { [STOCK]: ["49"] },
  },
  {
    name: "an order that a job cancels is not returned twice either",
    writes: [
      SIGN_UP,
      buy(100, 100, 2),
      { meanwhile: "update orders set status = 'void'; update products set stock = stock + 2 where id = 1" },
    ],
    after: { [STOCK]: ["50"] },
    left: KEPT_ORDER,
    advice: { parts: ["orders"] },
    afterAdvice: { [STOCK]: ["50"] },
  },
  {
    name: "a job that cancels everybody's orders keeps the run's",
    writes: [
      SIGN_UP,
      buy(100, 100, 2),
      buy(1, 1, 1),
      "update orders set status = 'void'; update products set stock = stock + 3 where id = 1",
    ],
    left: KEPT_ORDER,
    after: { [STOCK]: ["50"] },
  },
  {
    name: "a job that deletes everybody's orders keeps what it returned",
    writes: [
      SIGN_UP,
      buy(100, 100, 2),
      buy(1, 1, 1),
      "delete from orders; update products set stock = stock + 3 where id = 1",
    ],
    left: ["products id=1"],
    after: { [STOCK]: ["50"], [ORDERS]: [] },
  },
  {
    name: "a restock that shares a transaction with an update of the actor is kept",
    writes: [
      SIGN_UP,
      buy(100, 100, 2),
      { outsider: "update users set name = 'x' where id = 100; update products set stock = stock + 10 where id = 1" },
    ],
    after: { [STOCK]: ["60"] },
    left: ["products id=1", "users id=100"],
  },
  {
    name: "an undeclared counter that nobody else moved comes back",
    writes: [SIGN_UP, buy(100, 100, 2, ", sold = sold + 2"), buy(1, 1, 1)],
    after: { "select stock, sold from products where id = 1": ["49 0"] },
  },
  {
    name: "an undeclared counter that both moved keeps the rows that explain it",
    writes: [SIGN_UP, buy(100, 100, 2, ", sold = sold + 2"), buy(1, 1, 1, ", sold = sold + 1"), TEAM],
    left: KEPT_ORDER,
    after: { "select stock, sold from products where id = 1": ["47 3"], "select id from teams": ["1"] },
    advice: { counters: ["products.sold"] },
    afterAdvice: { "select stock, sold from products where id = 1": ["49 1"] },
  },
  {
    name: "a counter that a constraint will not let back keeps them too",
    writes: [SIGN_UP, buy(100, 100, 2), { outsider: "update products set stock = 100" }],
    left: KEPT_ORDER,
    after: { [STOCK]: ["100"] },
  },
  {
    name: "an order that must stay keeps its lines and its stock",
    schema: "create table claims (order_id int references orders on delete cascade, author_id int references users)",
    writes: [SIGN_UP, buy(100, 100, 2), buy(101, 100, 5), { stranger: "insert into claims values (100, 1)" }],
    after: { [STOCK]: ["48"], [ORDERS]: ["100"] },
    left: ["claims (no key)", ...KEPT_ORDER],
  },
  {
    name: "one worker transaction for two people's orders cannot be split",
    writes: [SIGN_UP, `${buy(100, 100, 2)}; ${buy(1, 1, 1)}`],
    left: KEPT_ORDER,
    after: { [STOCK]: ["47"] },
  },
  {
    name: "a counter that moves in a transaction of its own stays, with the rows that may explain it",
    writes: [
      SIGN_UP,
      ...buy(100, 100, 2)
        .split(";")
        .map((post) => ({ post, http: { path: "/orders", json: { id: 100 } } })),
      ...buy(1, 1, 3).split(";"),
    ],
    after: { [STOCK]: ["45"], [ORDERS]: ["1", "100"] },
    left: KEPT_ORDER,
    config: { ...CONFIG, parts: ["lines"] },
  },
  {
    name: "a payment to somebody else is taken back",
    schema:
      "create table payments (id int primary key, sender_id int references users, recipient_id int references users, amount int)",
    writes: [
      SIGN_UP,
      {
        post: "insert into payments values (1, 100, 1, 5); update users set credits = credits + case id when 1 then 5 else -5 end",
        http: { path: "/pay", body: { amount: 5 }, status: 201, json: { id: 1 } },
      },
      "update users set credits = credits + 1 where id = 1",
    ],
    after: { "select credits from users": ["1"] },
  },
  {
    name: "a transfer that names no sender keeps the actor",
    writes: [SIGN_UP, "update users set credits = credits + case id when 1 then 5 else -5 end"],
    left: ["users id=100"],
    after: { "select sum(credits) from users": ["0"] },
  },
  {
    name: "a coupon that the actor used up comes back",
    schema: "create table coupons (code text primary key); insert into coupons values ('a'), ('b')",
    writes: [
      SIGN_UP,
      `${buy(100, 100, 1)}; delete from coupons where code = 'a'`,
      `${buy(1, 1, 1)}; delete from coupons`,
    ],
    after: { "select code from coupons": ["a"] },
  },
  {
    name: "somebody's row that went in the actor's transaction is listed",
    writes: [`${SIGN_UP}; delete from teams`],
    left: ["teams id=1"],
  },
  {
    name: "totals that the run began and others added to keep their share",
    schema: "create table totals (day text primary key, orders int)",
    config: { ...CONFIG, counters: ["products.stock", "totals.orders"] },
    writes: [SIGN_UP, buy(100, 100, 1), buy(1, 1, 1), buy(101, 100, 1)].map(
      (text) =>
        `${text}; insert into totals values ('today', 1) on conflict (day) do update set orders = totals.orders + 1`,
    ),
    left: ["totals day=today"],
    after: { "select orders from totals": ["1"] },
  },
  {
    name: "a queued job goes, though a worker has run it",
    schema:
      "create table jobs (id serial primary key, payload jsonb, attempts int default 0); create table receipts (order_id int references orders)",
    writes: [
      SIGN_UP,
      `${buy(100, 100, 1)}; insert into jobs (payload) values ('{"order": 100}')`,
      { outsider: "update jobs set attempts = 1" },
      { outsider: "insert into receipts values (100)" },
    ],
    after: { "select id from jobs": [], "select order_id from receipts": [] },
    config: { ...CONFIG, parts: ["jobs", "receipts"] },
  },
  {
    name: "of equal rows without a key, only the run's copy goes",
    schema: "create table hits (page json); insert into hits values ('[1]'), ('[1]')",
    writes: [`${SIGN_UP}; insert into hits values ('[1]')`, "insert into hits values ('[1]')"],
    after: { "select count(*) from hits": ["3"] },
  },
  {
    name: "somebody's migration during the run is kept",
    writes: [
      SIGN_UP,
      buy(100, 100, 2),
      { outsider: "alter table products add colour text default 'red'; alter table users add age int default 1" },
    ],
    left: ["products", "users"],
    after: { "select stock, colour from products where id = 1": ["50 red"] },
  },
];
