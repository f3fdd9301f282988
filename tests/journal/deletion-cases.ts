/** The actor deletes a thing of theirs, and the app deletes what hangs from it. */
import type { SharedCase } from "./shared-cases.ts";
import { CONFIG, SIGN_UP } from "./shared-world.ts";

const TEAM = "insert into teams values (100, 100, 'ours')";
const THEIR_NOTE = { stranger: "insert into notes values (7, 100, 1, 'their words')" };
const DELETE = "delete from teams where id = 100";
const ASKED = { post: DELETE, http: { path: "/teams/100/delete" } };
const NOTES = "select id, team_id, author_id, body from notes";
const BACK = {
  left: ["notes id=7", "teams id=100", "users id=100"],
  after: { [NOTES]: ["7 100 1 their words"], "select name from teams where id = 100": ["ours"] },
};
const LISTED = { left: ["notes id=7"], after: { [NOTES]: [] } };

export const DELETION_CASES: SharedCase[] = [
  {
    name: "a stranger's note comes back with the team that the actor deleted",
    writes: [SIGN_UP, TEAM, THEIR_NOTE, ASKED],
    ...BACK,
  },
  {
    name: "it comes back after the journey's own deletion",
    writes: [SIGN_UP, TEAM, THEIR_NOTE, { run: DELETE }],
    ...BACK,
  },
  {
    name: "it comes back after the actor closes their account",
    writes: [SIGN_UP, TEAM, THEIR_NOTE, { post: "delete from users where id = 100", http: { path: "/account/close" } }],
    ...BACK,
  },
  {
    name: "the actor's deleted things that nobody needs stay deleted",
    writes: [
      ...[SIGN_UP, TEAM, THEIR_NOTE, "insert into orders values (100, 100, 'paid')"],
      { post: "delete from users where id = 100", http: { path: "/account/close" } },
    ],
    left: BACK.left,
    after: { "select id from orders": [] },
  },
  {
    name: "a declared part stays deleted",
    config: { ...CONFIG, parts: ["notes.team_id"] },
    writes: [SIGN_UP, TEAM, THEIR_NOTE, ASKED],
    after: { [NOTES]: [], "select id from teams": ["1"] },
  },
  {
    name: "a moderator's deletion of the actor's team is not undone",
    writes: [SIGN_UP, TEAM, THEIR_NOTE, { outsider: DELETE }],
    after: { [NOTES]: [], "select id from teams": ["1"] },
  },
  {
    name: "nor is it during a request about something else, but the note is listed",
    writes: [SIGN_UP, TEAM, THEIR_NOTE, { post: DELETE, http: { path: "/teams/1/visits" } }],
    ...LISTED,
  },
  {
    name: "a note that its author deletes while the actor edits the team stays deleted",
    writes: [SIGN_UP, TEAM, THEIR_NOTE, { post: "delete from notes", http: { path: "/teams/100/edit" } }],
    ...LISTED,
  },
  {
    name: "a note that cannot come back is listed",
    schema: "create table tags (name text primary key, team_id int references teams on delete cascade);",
    writes: [
      ...[SIGN_UP, TEAM, { stranger: "insert into tags values ('red', 100)" }, ASKED],
      { stranger: "insert into tags values ('red', 1)" },
    ],
    left: ["tags name=red", "teams id=100", "users id=100"],
    after: { "select name, team_id from tags": ["red 1"] },
  },
];
