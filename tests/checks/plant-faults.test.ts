import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { plantFaults, tablesRead } from "../../harness/checks/plant-faults.ts";
import { runCheck } from "../../harness/checks/run-check.ts";
import { invariant, shadow } from "../../harness/project/check.ts";
import { openJournal } from "../../harness/stores/postgres/open-journal.ts";
import { useDatabases } from "./environment.ts";

const SCHEMA = `
  create type state as enum ('open', 'paid');
  create domain amount as int check (value >= 0);
  create table audit (id serial, what text);
  create function audit() returns trigger language plpgsql as $$ begin insert into audit (what) values (tg_op); return null; end $$;
  create table products (
    id int generated always as identity primary key, sku varchar(8) not null unique, stock amount not null check (stock < 99),
    price numeric(5, 2) not null, doubled int generated always as (stock * 2) stored, tags text[], details jsonb);
  create table orders (
    id serial primary key, state state not null, total bigint not null, placed_at timestamptz not null, paid_at timestamptz);
  create table lines (order_id int references orders on delete cascade, product_id int references products, cents int, primary key (order_id, product_id));
  create schema "My App";
  create table "My App"."Or.der" ("select" int primary key, "a""b" int check ("a""b" > 0)) partition by range ("select");
  create table low partition of "My App"."Or.der" for values from (minvalue) to (maxvalue);
  create view paid as select id, total from orders where state = 'paid';
  create function lowest_stock() returns int language plpgsql as $$ begin return (select min(stock) from products); end $$;
  create table big as select generate_series(1, 10500) as id, 5 as n;

  insert into products (sku, stock, price, tags, details) select 'SKU' || n, n, 1.5, '{a}', '{"kg": 2}' from generate_series(1, 3) n;
  insert into orders (state, total, placed_at) select 'open', 30, now() from generate_series(1, 200);
  update orders set state = 'paid', paid_at = now() where id = 77;
  insert into lines select id, n, n * 10 from orders, generate_series(1, 2) n;
  insert into "My App"."Or.der" values (1, 1), (2, 2);
  create trigger audit after insert or update or delete on lines for each row execute function audit();
  create trigger audit after insert or update or delete on orders execute function audit();
  alter table orders enable always trigger audit;`;

const shape = (name, sqlName = name, columns = []) => ({ name, sqlName, key: [], columns });
const TABLES = [
  shape("products"),
  shape("orders", "orders", [{ name: "total", references: null }]),
  shape("lines", "lines", [{ name: "order_id", references: "orders" }]),
  shape("big"),
  shape("My App.Or.der", '"My App"."Or.der"'),
];

const rule = (over, holds) => invariant("rule", { over, holds });
const totals = (options = {}) =>
  shadow("totals", {
    actual: "select id, total from orders;",
    key: ["id"],
    from: "select order_id as id, sum(cents) as sum from lines group by 1 -- by order",
    derive: ({ id, sum }) => ({ id, total: Number(sum) }),
    ...options,
  });

const createDatabase = useDatabases();

describe.each([
  { who: "a superuser", plainOwner: false, where: "database" },
  { who: "a plain owner", plainOwner: true, where: "database" },
  { who: "a plain owner", plainOwner: true, where: "memory" },
] as const)("in $where, as $who", ({ plainOwner, where }) => {
  let database: Awaited<ReturnType<typeof createDatabase>>;
  let before: string;
  const dump = async () => {
    const { stdout } = await execa(join(database.bin, "pg_dump"), [database.adminUrl]);
    return stdout.replace(/^\\(un)?restrict .*$/gm, "");
  };
  const plant = async (check) => {
    expect((await runCheck(check, database.environment)).verdict).toBe("held");
    return plantFaults(check, database.environment, { where, tables: TABLES });
  };
  beforeAll(async () => {
    database = await createDatabase(SCHEMA, plainOwner);
    before = await dump();
  });

  test.each([
    ["products.stock", rule("select id, stock from products", (row) => row.stock >= 0)],
    ["products.price", rule("select price from products", (row) => Number(row.price) < 500)],
    ["products.sku", rule("select sku from products", (row) => /^SKU\d$/.test(row.sku))],
    ["products.doubled", rule("select doubled from products", (row) => row.doubled % 2 === 0)],
    ["products.details", rule("select details from products", (row) => row.details.kg > 0)],
    ["products.tags", rule("select tags from products", (row) => row.tags.length > 0)],
    ["products.id", rule("select id from products", (row) => row.id > 0)],
    ["orders.paid_at", rule("select placed_at, paid_at from orders", (r) => !r.paid_at || r.paid_at >= r.placed_at)],
    ["orders.total", rule("table paid", (row) => Number(row.total) > 0)],
    ["orders.total", totals()],
    ['My App.Or.der.a"b', rule('table "My App"."Or.der"', (row) => row['a"b'] > 0)],
    ["big.n", rule("table big", (row) => row.n > 0)],
    ["big.n", rule("select n, id = 9000 as rare from big", (row) => row.rare !== true || row.n > 0)],
    [
      "big.n",
      totals({ actual: "table big order by id desc", from: "select id from big", derive: (r) => ({ ...r, n: 5 }) }),
    ],
    [
      "products.stock",
      rule(
        async ({ db }) => (await db.query("table products")).rows,
        (row) => row.stock >= 0,
      ),
    ],
  ])("a sound check defends %s", async (column, check) => {
    const planting = await plant(check);
    expect(planting.caught).toBeGreaterThan(0);
    expect(planting.defends).toContain(column);
  });

  test.each([
    [
      "aggregates",
      "select (select sum(total) from orders) as a, (select sum(cents) from lines) as b",
      (r) => r.a === r.b,
    ],
    ["a boolean from SQL", "select bool_and(state = 'open' or paid_at is not null) as ok from orders", (row) => row.ok],
    ["a count of bad rows", "select count(*)::int as n from products where stock < 0", (row) => row.n === 0],
    ["duplicates", "select count(*)::int as n from lines group by order_id, product_id", (row) => row.n === 1],
    ["a function", "select lowest_stock() as n", (row) => row.n >= 0],
  ])("an invariant over %s catches faults", async (_name, over, holds) => {
    expect((await plant(rule(over, holds))).caught).toBeGreaterThan(0);
  });

  test.each([
    ["always holds", rule("table products", () => true)],
    ["throws where it should fail", rule("select sku from products", (row) => row.sku.length >= 0)],
    ["copies its answer", totals({ from: "select id, total as sum from orders" })],
    [
      "copies it through a join",
      totals({ from: "select distinct id, total as sum from orders join lines on order_id = id" }),
    ],
  ])("a check that %s catches none", async (_name, check) => {
    const planting = await plant(check);
    expect(planting.planted).toBeGreaterThan(0);
    expect(planting).toMatchObject({ caught: 0, defends: [] });
  });

  test("a column that is read and not judged is not defended", async () => {
    const planting = await plant(rule("select stock, price from products", (row) => row.stock >= 0));
    expect(planting).toMatchObject({ reads: ["products"], defends: ["products.stock"] });
  });

  if (where === "database") {
    test("the query is tested too", async () => {
      expect(await plant(rule("select stock * 0 = 0 as ok from products", (row) => row.ok))).toMatchObject({
        caught: 0,
      });
      const partitioned = rule('select "a""b" * 0 = 0 as ok from "My App"."Or.der"', (row) => row.ok);
      expect(await plant(partitioned)).toMatchObject({ caught: 0 });
      expect((await plant(totals())).defends).toEqual(["lines.cents", "orders.total"]);
    });
  }

  test("no trace is left, sequences included", async () => {
    await plant(totals());
    expect(await dump()).toBe(before);
  });
});

test("where the database refuses, faults are planted in memory", async () => {
  const { environment, pool } = await createDatabase(SCHEMA);
  const app = await pool.connect();
  await app.query("begin; table products");
  const check = rule("table products", (row) => row.stock >= 0);
  const planting = await plantFaults(check, environment, { where: "database", tables: TABLES });
  app.release(true);
  expect(planting.defends).toEqual(["products.stock"]);
});

test("the tables that a check reads are found through views, functions and partitions", async () => {
  const { environment } = await createDatabase(SCHEMA);
  const from = async ({ db }) => (await db.query("select lowest_stock() from low")).rows;
  expect((await tablesRead(totals({ actual: "table paid;", from }), environment)).sort()).toEqual([
    "My App.Or.der",
    "orders",
    "products",
  ]);
  expect(await tablesRead(totals({ actual: "table nope" }), environment)).toEqual([]);
});

test("the journal sees nothing of planted faults", async () => {
  const { environment, pool, url } = await createDatabase(SCHEMA, true);
  const target = { name: "local", root: ".", isolation: "throwaway", app: {}, database: {} } as const;
  const journal = await openJournal({ pool, url, target });
  const before = await journal.checkpoint();
  const planting = await plantFaults(totals(), environment, { where: "database", tables: journal.tables() });
  expect(planting.defends).toContain("lines.cents");
  expect(await journal.commits(before)).toEqual([]);
  expect(journal.schemaChanges(before, await journal.checkpoint())).toEqual([]);
  expect((await journal.restore()).status).toBe("exact");
});
