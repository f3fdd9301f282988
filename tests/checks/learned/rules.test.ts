import { describe, expect, test } from "vitest";
import { plantInRule } from "../../../harness/checks/learned/plant.ts";
import { speaksOfOldRows, surveyRule } from "../../../harness/checks/learned/survey.ts";
import { bearsOn } from "../../../harness/trials/requests/write-request.ts";
import {
  BANK,
  bump,
  CHECKOUT,
  CLEAN_UP,
  COMMENT,
  credit,
  FILL_CART,
  forum,
  line,
  NOTICED,
  NOTICES,
  PAY,
  RETOTAL,
  reply,
  STORE,
  TRANSFER,
  take,
} from "./apps.ts";
import { useApps } from "./play.ts";

const play = useApps();
const HIDE = "update comments set deleted = true where id = 51";
const ERASE = "delete from comments where id = 51";
const kindsOf = (rules) => rules.map(({ cases }) => cases[0].reading.kind).sort();

describe.each([false, true])("with meaningless names and no foreign keys: %s", (disguised) => {
  test.each([
    ["a hidden comment is still counted", forum(), [COMMENT, HIDE], "count"],
    [
      "a comment moves and the counts stay",
      forum(),
      [COMMENT, "update comments set post_id = 4 where id = 51"],
      "count",
    ],
    ["a comment is counted twice", forum(), [COMMENT, `${reply()}; ${bump(2)}`], "count"],
    [
      "a line goes and the total stays",
      STORE,
      [...FILL_CART, `delete from lines where order_id = 15 and product_id = 2; ${take(2, -3)}`],
      "sum",
    ],
    [
      "a discount is left out of the total",
      STORE,
      [...FILL_CART, "update orders set discount = 300 where id = 15"],
      "formula",
    ],
    [
      "one path cleans up and another does not",
      NOTICES,
      [...NOTICED, CLEAN_UP, "delete from notes where id = 32"],
      "reference",
    ],
  ])("confirms that %s", async (_, schema, steps, kind) => {
    const { blamed } = await play(schema, steps, { disguised });
    expect(blamed).toEqual([[kind, String(steps.length - 1), "contradiction"]]);
  });

  test.each([
    ["a lifetime counter", forum("written", "true"), [`${reply()}; ${bump(1, "written")}`, ERASE]],
    ["a count that a job catches up", forum(), [reply(), { sql: bump(), lagMs: 900 }, HIDE]],
    ["a count that a nightly job keeps", forum(), [reply(), HIDE, reply()]],
    ["a count that a later request catches up", forum(), [COMMENT, reply(), bump()]],
    [
      "a draft that does not count yet",
      forum(),
      [COMMENT, "insert into comments (post_id, state) values (2, 'draft')"],
    ],
    ["a count that the user resets", forum(), [COMMENT, "update posts set comments_count = 0 where id = 2"]],
    ["a row that the journey writes by itself", forum(), [COMMENT, { sql: reply(), direct: true }]],
    [
      "a price that was copied at the time of sale",
      STORE,
      [...CHECKOUT, "update products set price = 999 where id = 1"],
    ],
    ["a delivery", STORE, [...CHECKOUT, take(1, -30)]],
    [
      "a total that stops at zero",
      STORE,
      [...FILL_CART, "update orders set discount = 99999, total = 0 where id = 15"],
    ],
    ["an audit trail that outlives its subject", NOTICES, [...NOTICED, "delete from notes where id = 32"]],
    ["a deposit beside a transfer", BANK, [...TRANSFER, credit(1, 50)]],
    [
      "a coincidence in three rows",
      `create table teams (id serial primary key, rank int);
       create table members (id serial primary key, team_id int references teams);
       insert into teams (rank) values (1), (2), (3);
       insert into members (team_id) values (1), (2), (2), (3), (3), (3);`,
      [
        "insert into members (team_id) values (1); update teams set rank = 2 where id = 1",
        "insert into members (team_id) values (1)",
      ],
    ],
  ])("finds nothing wrong with %s", async (_, schema, steps) => {
    expect((await play(schema, steps, { disguised })).blamed).toEqual([]);
  });

  test("judges a store's trials by what its checkout kept", async () => {
    const { held, trial } = await play(STORE, CHECKOUT, { disguised });
    expect(kindsOf(held)).toEqual(expect.arrayContaining(["formula", "moves", "sum", "sum"]));
    expect(await trial(3, PAY)).toEqual([["sum", "contradiction"]]);
    expect(await trial(1, take(3, 1))).toEqual([["moves", "contradiction"]]);
    expect(await trial(3, PAY.replace("amount)", "amount, outcome)").replace("total", "total, 'declined'"))).toEqual(
      [],
    );
  });

  test("learns from one clean transfer that a write conserves the amount", async () => {
    const { trial } = await play(BANK, TRANSFER, { disguised });
    expect(await trial(2, credit(2, -2500))).toEqual([["conserved", "contradiction"]]);
    expect(await trial(2, `${credit(2, -5000)}; ${credit(1, 2500)}`)).toEqual([["conserved", "contradiction"]]);
    expect(await trial(2, `${credit(2, -9)}; ${credit(1, 9)}`)).toEqual([]);
    expect(await trial(1, credit(2, 700))).toEqual([]);
  });

  test("catches planted faults with every rule, and writes SQL that agrees with it", async () => {
    for (const [schema, steps] of [
      [STORE, CHECKOUT],
      [forum(), [COMMENT]],
      [NOTICES, [...NOTICED, CLEAN_UP]],
      [BANK, TRANSFER],
    ]) {
      const { held, client } = await play(schema, steps, { disguised });
      expect(held).not.toEqual([]);
      for (const rule of held) {
        const { planted, caught } = plantInRule(rule);
        expect([rule.name, caught > 0, caught]).toEqual([rule.name, true, planted]);
        if (rule.cases[0].reading.sql) expect(await surveyRule(client, rule)).toMatchObject({ verdict: "held" });
      }
    }
  });
});

test("asks about a counter that a deletion leaves, unless the app lowers it elsewhere", async () => {
  const schema = forum("comments_count", "true");
  expect((await play(schema, [COMMENT, ERASE])).blamed).toEqual([["count", "1", "question"]]);
  const lowers = [COMMENT, COMMENT, `delete from comments where id = 52; ${bump(-1)}`, ERASE];
  expect((await play(schema, lowers)).blamed).toEqual([["count", "3", "contradiction"]]);
});

test("blames a total that the next write heals, except on a shared database", async () => {
  const steps = [...FILL_CART, `${line(3, 1)}; ${take(3, 1)}`, `${line(4, 1)}; ${take(4, 1)}; ${RETOTAL}`];
  expect((await play(STORE, steps)).blamed).toEqual([["sum", "3", "contradiction"]]);
  expect((await play(STORE, steps, { isShared: true })).blamed).toEqual([]);
});

test.each([
  ["total_points", [], [["sum", "0", "question"]]],
  ["previous_points", [], []],
  ["punkte", ["0", "31", "48", "92"], [["sum", "0", "contradiction"]]],
  ["punkte", ["31 (0)", "48 (31)", "92 (48)", "117 (92)"], []],
  ["punkte", ["0 + 31", "31 + 17", "48 + 44", "92 + 25"], []],
])("%s is one round behind, and the pages show %j", async (column, pages, expected) => {
  const schema = `create table players (id serial primary key, ${column} int); insert into players values (1, 0);
    create table rounds (id serial primary key, player_id int references players, points int);`;
  const score = (points: number) =>
    `update players set ${column} = (select coalesce(sum(points), 0) from rounds); insert into rounds (player_id, points) values (1, ${points})`;
  expect((await play(schema, [31, 17, 44, 25].map(score), { pages })).blamed).toEqual(expected);
});

test("gives no tick to a rule that nothing exercised", async () => {
  expect((await play(forum(), ["update posts set title = 'Other' where id = 2"])).held).toEqual([]);
});

test("learns a highest child, a product and a child's percentage, with uuid keys", async () => {
  const { held, trial } = await play(
    `create table "Lot" (id uuid primary key, "topBid" numeric(8, 2), price int, "salePrice" int);
     create table "Bid" (id serial primary key, ref uuid, offer numeric(8, 2), units int, worth numeric(8, 2));
     create table "Sale" (id serial primary key, ref uuid, rate int);
     insert into "Lot" select md5(i::text)::uuid, 0, 1000 + i * 333, 1000 + i * 333 from generate_series(1, 8) i;
     insert into "Bid" (ref, offer, units) select md5((1 + i % 8)::text)::uuid, 10.5 + i * 7 % 31, 1 + i % 3 from generate_series(1, 24) i;
     insert into "Sale" (ref, rate) select md5(i::text)::uuid, i * 5 from generate_series(2, 6) i;
     update "Bid" set worth = offer * units;
     update "Lot" l set "topBid" = (select max(offer) from "Bid" where ref = l.id),
       "salePrice" = price * (100 - coalesce((select rate from "Sale" where ref = l.id), 0)) / 100;`,
    [
      `insert into "Bid" (ref, offer, units, worth) values (md5('1')::uuid, 90.25, 2, 180.5); update "Lot" set "topBid" = 90.25 where id = md5('1')::uuid`,
      `insert into "Sale" (ref, rate) values (md5('1')::uuid, 25); update "Lot" set "salePrice" = price * 75 / 100 where id = md5('1')::uuid`,
    ],
  );
  expect(held.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      "Lot.topBid agrees with its Bid",
      "Bid.worth = offer × units",
      "Lot.salePrice = price × (100 − Sale.rate) / 100",
    ]),
  );
  expect(await trial(1, `insert into "Sale" (ref, rate) values (md5('7')::uuid, 25)`)).toEqual([
    ["formula", "contradiction"],
  ]);
  expect(await trial(0, `insert into "Bid" (ref, offer, units, worth) values (md5('1')::uuid, 20, 2, 40)`)).toEqual([]);
});

test("takes limits, floors and unique columns from what the app's SQL tests for", async () => {
  const { trial } = await play(
    `create table passes (id serial primary key, a int, b int, c int, score int);
     create table people (id serial primary key, handle text, city text);
     insert into passes (a, b, c, score) values (3, 4, 9, 1), (0, 50, 7, 0);
     insert into people (handle, city) select 'p' || i, 'City ' || i from generate_series(1, 10) i;`,
    [
      "update passes set a = a + 1 where id = 1 and a < b",
      "update passes set c = c - 5, score = score - 1 where id = 1 and c >= 5",
      {
        sql: "select id from people where handle = 'x1'; insert into people (handle, city) values ('x1', 'New York')",
        body: "x1",
      },
    ],
    { disguised: true },
  );
  expect(await trial(0, "update passes set a = 5 where id = 1")).toEqual([["limit", "contradiction"]]);
  expect(await trial(0, "update passes set b = 2 where id = 1")).toEqual([]);
  expect(await trial(1, "update passes set c = -1 where id = 1")).toEqual([["sign", "contradiction"]]);
  expect(await trial(1, "update passes set score = -1 where id = 1")).toEqual([]);
  expect(await trial(2, "insert into people (handle, city) values ('x1', 'Old York')")).toEqual([
    ["unique", "contradiction"],
  ]);
  expect(await trial(2, "insert into people (handle, city) values ('x2', 'New York')")).toEqual([]);
});

test.each([
  ["an amount that a feed entry repeats", "2500"],
  ["a time that is kept in seconds", String(Math.floor(Date.now() / 1000))],
])("makes no total of %s", async (_, value) => {
  const schema = `create table gifts (id serial primary key, n bigint);
    create table feed (id serial primary key, gift_id int references gifts, n bigint);`;
  const give = `insert into gifts (n) values (${value}); insert into feed (gift_id, n) values (1, ${value})`;
  expect((await play(schema, [give])).held).toEqual([]);
});

test("takes no reordering for a transfer", async () => {
  const schema =
    "create table cards (id serial primary key, place int); insert into cards (place) values (10), (20), (90);";
  expect((await play(schema, ["update cards set place = 100 - place where id <> 2"])).held).toEqual([]);
});

test("retires a rule from an empty database once plain requests break it", async () => {
  const schema = `create table posts (id serial primary key, comments_count int);
    create table comments (id serial primary key, post_id int references posts); insert into posts values (2, 0);`;
  const { trial } = await play(schema, [COMMENT, COMMENT, COMMENT]);
  expect(await trial(0, `${reply()}; ${COMMENT}`)).toEqual([["count", "contradiction"]]);
  expect(await trial(0, reply(), false)).toEqual([]);
  expect(await trial(0, `${reply()}; ${COMMENT}`)).toEqual([]);
});

describe("with no journey", () => {
  const MANY = (counter: string) => `
    create table posts (id serial primary key, ${counter} int);
    create table comments (id serial primary key, post_id int references posts);
    insert into posts (${counter}) select i % 7 from generate_series(1, 400) i;
    insert into comments (post_id) select id from posts, generate_series(1, ${counter});`;
  async function questions(schema: string) {
    const { rules, client } = await play(schema);
    const asked = [];
    for (const rule of rules.filter(speaksOfOldRows)) asked.push(await surveyRule(client, rule));
    return asked.filter((outcome) => outcome?.question).map(({ wrong, samples }) => [wrong, samples[0].key]);
  }

  test("asks about old rows that break a rule which nearly all keep, outside the sample too", async () => {
    expect(await questions(`${MANY("n1")} update posts set n1 = n1 - 1 where id in (3, 398);`)).toEqual([
      [2, { id: "3" }],
    ]);
  });

  test.each([
    ["a lifetime counter", `${MANY("written")} update posts set written = written + 1 where id in (3, 398);`],
    ["a count that holds only for new rows", `${MANY("n1")} update posts set n1 = 0 where id < 150;`],
    ["prices that changed after the sale", `${STORE} update products set price = 1 where id = 6;`],
    ["an audit trail", `${NOTICES} delete from notes where id = 7;`],
  ])("asks nothing about %s", async (_, schema) => {
    expect(await questions(schema)).toEqual([]);
  });
});

test("blames nothing in random rows and random writes", async () => {
  for (let seed = 1; seed <= Number(process.env.GAUNTLET_SEEDS ?? 6); seed++) {
    let state = seed * 7919;
    const random = (below: number) => {
      state = (state * 48271) % 2147483647;
      return state % below;
    };
    const [rows, top] = [[3, 6, 30][random(3)], [2, 4, 50][random(3)]];
    const values = () => `${1 + random(rows)}, ${random(top)}, ${random(top)}, ${random(3)}, ${random(2) === 0}`;
    const insert = (table: string) => `insert into ${table} (up, a, b, c, flag) values (${values()})`;
    const tables = ["t0", "t1", "t2"];
    const schema = tables.flatMap((table, place) => [
      `create table ${table} (id serial primary key, up int, a int, b int, c int, flag boolean);`,
      ...Array.from({ length: rows * (place + 1) }, () => `${insert(table)};`),
    ]);
    const write = () => {
      const table = tables[random(3)];
      const [column, where] = ["abc"[random(3)], `where id = ${1 + random(rows)}`];
      const writes = [insert(table), `update ${table} set ${column} = ${column} + ${random(3) - 1} ${where}`];
      return [...writes, `update ${table} set flag = not flag ${where}`, `delete from ${table} ${where}`][random(4)];
    };
    const { blamed } = await play(
      schema.join("\n"),
      Array.from({ length: 8 }, () => `${write()}; ${write()}`),
    );
    expect.soft([seed, blamed]).toEqual([seed, []]);
  }
});

describe("a limit that only the old rows show", () => {
  const rooms = (taken: string) => `
    create table rooms (id serial primary key, n int);
    create table seats (id serial primary key, room_id int references rooms);
    insert into rooms (n) select 2 + i from generate_series(1, 8) i;
    insert into seats (room_id) select id from rooms, generate_series(1, ${taken});`;
  const SOME_FULL = rooms("n - id % 2");
  const SIT = "select count(*) from seats where room_id = 1; insert into seats (room_id) values (1)";

  test("is asked about when a step or a trial passes it", async () => {
    expect((await play(SOME_FULL, [SIT, SIT])).blamed).toEqual([["limit", "1", "question"]]);
    const { trial } = await play(SOME_FULL, [SIT]);
    expect(await trial(0, SIT, false)).toEqual([["limit", "question"]]);
  });

  test("judges the trials of a request that writes only the children", async () => {
    const [check] = (await play(SOME_FULL, [SIT])).held;
    const judges = (table) => bearsOn({ station: { name: "rooms" }, check }, { stations: [], tables: [table] });
    expect([judges("seats"), judges("notes")]).toEqual([true, false]);
  });

  test.each([
    ["no row is full", rooms("n - 1"), [SIT, SIT]],
    ["an old row is over", `${SOME_FULL} insert into seats (room_id) values (2);`, [SIT, SIT]],
    ["it is a count that a nightly job keeps", rooms("n"), [SIT, SIT]],
    ["the app never counts", SOME_FULL, ["insert into seats (room_id) values (1), (1)"]],
    ["it is lowered", SOME_FULL, [SIT, "update rooms set n = 1 where id = 1"]],
  ])("is none when %s", async (_, schema, steps) => expect((await play(schema, steps)).blamed).toEqual([]));
});

describe("two references that lead to one row", () => {
  const boards = (title = "Board ") => `
    create table boards (id serial primary key, title text);
    create table lanes (id serial primary key, board_id int references boards);
    create table cards (id serial primary key, board_id int references boards, lane_id int references lanes);
    insert into boards (title) select '${title}' || i from generate_series(1, 4) i;
    insert into lanes (board_id) select 1 + i / 2 from generate_series(0, 7) i;
    insert into cards (board_id, lane_id) select board_id, id from lanes, generate_series(1, 2);`;
  const ADD = "insert into cards (board_id, lane_id) values (1, 1)";
  const HALF_MOVE = "update cards set board_id = 2 where id = 17";

  const MOVE_LANE = "update lanes set board_id = 2 where id = 1";
  const noted = `${boards("someone@example")} alter table cards add note text; update cards set note = 'Note ' || id;`;

  test.each([
    ["a move changes one of them", boards(), HALF_MOVE],
    ["the parent moves, and leaves its rows behind", boards(), MOVE_LANE],
    ["an edit gives the row to another person", noted, "update cards set board_id = 2, note = 'Mine' where id = 1"],
  ])("are asked about when %s", async (_, schema, move) => {
    expect((await play(schema, [ADD, move])).blamed).toEqual([["agreement", "1", "question"]]);
  });

  test("catch a planted fault, and hold in the database", async () => {
    const { client, held } = await play(boards(), [ADD, "update cards set board_id = 2, lane_id = 3 where id = 17"]);
    expect(kindsOf(held)).toEqual(["agreement"]);
    expect(plantInRule(held[0]).caught).toBeGreaterThan(0);
    expect(await surveyRule(client, held[0])).toMatchObject({ verdict: "held", rows: 17 });
  });

  test.each([
    ["an old row differs", `${boards()} update cards set board_id = 4 where id = 1;`, [ADD, HALF_MOVE]],
    ["they lead to a person, who hands it over", boards("someone@example"), [ADD, HALF_MOVE]],
    ["a new row differs from the start", boards(), ["insert into cards (board_id, lane_id) values (2, 1)"]],
    [
      "the parent takes its rows along",
      boards(),
      [ADD, `${MOVE_LANE}; update cards set board_id = 2 where lane_id = 1`],
    ],
    ["a second request ends the move", boards(), [ADD, HALF_MOVE, "update cards set lane_id = 3 where id = 17"]],
  ])("need not agree when %s", async (_, schema, steps) => expect((await play(schema, steps)).blamed).toEqual([]));
});

describe("a copy of a row", () => {
  const schema = `create table bills (id serial primary key, payer text, terms int, state text, paid int);
    create table parts (id serial primary key, bill_id int references bills, amount int);
    insert into bills (payer, terms, state, paid) select 'Payer ' || i, 30, 'sent', 300 * i from generate_series(1, 9) i;
    insert into parts (bill_id, amount) select id, paid / 3 * n from bills, generate_series(1, 2) n;`;
  const PAY = "insert into parts (bill_id, amount) values (1, 70); update bills set paid = paid + 70 where id = 1";
  const copy = (values) => `insert into bills (payer, terms, state, paid) select ${values} from bills where id = 1`;

  test.each([
    ["with its total and none of its parts is wrong", "payer, terms, state, paid", [["sum", "1", "contradiction"]]],
    ["of a new kind is a question", "payer, terms, 'draft', paid", [["sum", "1", "question"]]],
    ["that starts at nothing is sound", "payer, terms, 'draft', 0", []],
    ["that only shares a figure with it is no copy", "'Somebody', 14, 'opening', paid", []],
  ])("%s", async (_, values, blamed) => expect((await play(schema, [PAY, copy(values)])).blamed).toEqual(blamed));
});

test("a typed name makes no new kind of row, as a chosen word or a code does", async () => {
  const schema = `create table bills (id serial primary key, payer text, amount int);
    create table letters (id serial primary key, bill_id int references bills, due int);
    insert into bills (payer, amount) select (array['School', 'Library'])[1 + i % 2], 40 + i * 15 from generate_series(1, 12) i;
    insert into letters (bill_id, due) select id, amount from bills;`;
  const steps = [
    "insert into bills (payer, amount) values ('Choir', 120)",
    "insert into letters (bill_id, due) values (13, 0)",
  ];
  const lookUp = { sql: "select from bills where payer = 'Choir'", body: "Choir" };
  expect((await play(schema, steps, { typed: ["Choir"] })).blamed).toEqual([["counterpart", "1", "question"]]);
  expect((await play(schema, steps)).blamed).toEqual([]);
  expect((await play(schema, [lookUp, ...steps], { typed: ["Choir"] })).blamed).toEqual([]);
});
