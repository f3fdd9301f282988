/** Rows that name an actor, and may be the work of somebody who invited or mentioned the actor. */
import type { SharedCase } from "./shared-cases.ts";
import { ACTOR, CONFIG, SIGN_UP } from "./shared-world.ts";

const EMAIL = `'${ACTOR.email}'`;
const SCHEMA = `
  create table activity (id serial primary key, what text);
  create table invites (id serial primary key, team_id int references teams, email text);
  create table members (id serial primary key, team_id int references teams, user_id int references users);
  create table emails (id serial primary key, recipient text);`;
const MENTION = `insert into notes (team_id, body) values (1, ${EMAIL}); insert into activity (what) values ('wrote')`;
const JOIN = "insert into members (team_id, user_id) values (1, 100)";
const WRITTEN = "select (select count(*) from notes), (select count(*) from activity)";

const CASES: SharedCase[] = [
  ...(["stranger", "post"] as const).map((by) => ({
    name: `an actor's email that came by "${by}" stays, with the rest of its transaction`,
    writes: [SIGN_UP, { [by]: MENTION }],
    left: ["notes id=1"],
    after: { [WRITTEN]: ["1 1"] },
  })),
  {
    name: "an email that nobody else can know yet goes, though its guest never signs up",
    writes: [{ post: `insert into activity (what) values (${EMAIL})` }],
    after: { [WRITTEN]: ["0 0"] },
  },
  {
    name: "a stranger's invitation to several people stays, and so does the mail that a worker logs for it",
    writes: [
      ...[SIGN_UP, "insert into orders values (100, 100)"],
      { stranger: `insert into invites (team_id, email) values (1, ${EMAIL}), (1, 'x@example.test')` },
      { outsider: `insert into emails (recipient) values (${EMAIL})` },
    ],
    left: ["emails id=1", "invites id=1"],
    after: { "select count(*) from invites": ["2"], "select count(*) from emails": ["1"] },
  },
  {
    name: "a stranger who adds the actor to their team keeps that row",
    writes: [SIGN_UP, { post: `${JOIN}; insert into activity (what) values ('added')` }],
    left: ["members id=1", "users id=100"],
    after: { "select user_id from members": ["100"], [WRITTEN]: ["0 1"] },
  },
  {
    name: "an account that a mailed link makes goes",
    writes: [{ get: SIGN_UP }],
  },
];

export const MENTION_CASES: SharedCase[] = CASES.flatMap((example) => [
  { ...example, schema: SCHEMA, config: CONFIG },
  { ...example, schema: SCHEMA, config: {}, name: `without database.actors, ${example.name}` },
]);
