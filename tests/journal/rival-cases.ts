/** Writes that touch only the run's rows, and that a stranger could have made as well as the actor. */
import { keyedValue } from "../../harness/support/text/fingerprint.ts";
import { type SharedCase, STOCK, TEAM } from "./shared-cases.ts";
import { buy, SIGN_UP } from "./shared-world.ts";

const SCHEMA = `
  create table fans (id serial primary key, user_id int references users, words text);
  create table members (id serial primary key, team_id int references teams, user_id int references users);
  alter table teams add approved_at timestamptz`;
const FAN = "insert into fans (user_id) values (100)";
const VISIT = "insert into orders values (100, 100, 'mine')";
const ACTOR = "users id=100";

/** What a stranger writes, the query that finds it, and the row that is listed for it. */
const DEEDS = [
  [FAN, "select from fans", "fans id=1"],
  ["insert into fans (user_id, words) values (100, 'well done')", "select from fans", "fans id=1"],
  ["insert into members (team_id, user_id) values (1, 100)", "select from members", "members id=1"],
  ["insert into notes (team_id, author_id) values (1, 100)", "select from notes", "notes id=1"],
  [
    "update teams set approved_at = now() where id = 100",
    "select from teams where approved_at < now()",
    "teams id=100",
  ],
  ["update users set name = 'gold' where id = 100", "select from users where name = 'gold'", ACTOR],
];

export const RIVAL_CASES: SharedCase[] = [
  ...DEEDS.flatMap(([deed, query, row]) =>
    [
      { stranger: deed },
      { get: deed },
      { post: [deed, VISIT], sent: { values: ["mine", keyedValue("teams", "1")] } },
    ].map((write) => ({
      name: `it stays when it comes by "${Object.keys(write)[0]}": ${deed}`,
      writes: [SIGN_UP, TEAM, write],
      left: [...new Set([row, ACTOR])],
      after: { [query]: [""] },
    })),
  ),
  {
    name: "a column named for its author proves nothing",
    writes: [SIGN_UP, { post: "insert into notes (team_id, author_id) values (1, 100)" }],
    left: ["notes id=1", ACTOR],
    advice: { parts: ["notes.author_id"] },
  },
  {
    name: "two transactions of one request both stay whole, until their tables are claimed",
    writes: [SIGN_UP, { post: [buy(100, 100, 2), FAN] }],
    left: ["fans id=1", "lines (no key)", "orders id=100", "products id=1", ACTOR],
    after: { [STOCK]: ["48"] },
    advice: { parts: ["fans", "orders"] },
    afterAdvice: { [STOCK]: ["50"] },
  },
  { name: "a sign-up and the one transaction after it go", writes: [{ post: [SIGN_UP, FAN] }] },
].map((example) => ({ ...example, schema: SCHEMA }));
