import fc from "fast-check";
import { expect, test } from "vitest";
import { notesOf, openShared, SIGN_UP } from "./shared-world.ts";
import { useDatabases } from "./support.ts";

const createDatabase = useDatabases();
const ACTOR_ID = 100;

/** Each is one request of the app's, for any user. A team is whoever's was made last, so the two sides mix. */
const REQUESTS = {
  buy: (user: number, id: number) =>
    `insert into orders values (${id}, ${user}); insert into lines values (${id}, ${1 + (id % 2)}, ${id % 5});
     update products set stock = stock - ${id % 5}, changed_at = clock_timestamp() where id = ${1 + (id % 2)};
     update users set credits = credits - 1 where id = ${user}`,
  cancel: (user: number) =>
    `with going as (delete from orders where id = (select max(id) from orders where user_id = ${user}) returning id),
       back as (update users set credits = credits + (select count(*) from going) where id = ${user})
     update products set stock = stock + quantity from lines, going where order_id = going.id and products.id = product_id`,
  team: (user: number, id: number) => `insert into teams values (${id}, ${user})`,
  note: (user: number, id: number) =>
    `insert into notes select ${id}, max(id), ${user} from teams; update teams set notes = notes + 1 where id = (select max(id) from teams);
     insert into notifications (user_id, note_id) select owner_id, ${id} from teams order by id desc limit 1`,
  cron: (_: number, id: number) => `update users set name = 'cron ${id}'; update products set sold = ${id}`,
};

/** What strangers do to the actor, in rows that name nobody else. Each table has ids that the actor's rows have too. */
const STRANGERS_SCHEMA = `create table likes (id int primary key, user_id int references users on delete cascade, body text);
  create table members (id int primary key, user_id int references users on delete cascade, team_id int references teams)`;
const DEEDS = [
  (id: number) => `insert into likes values (${id}, ${ACTOR_ID})`,
  (id: number) => `insert into likes values (${id}, ${ACTOR_ID}, 'well done')`,
  (id: number) => `insert into members values (${id}, ${ACTOR_ID}, 1)`,
  (id: number) => `insert into notifications (id, user_id) values (-${id}, ${ACTOR_ID})`,
];
/** Requests of the actor's that write nothing. */
const IDLE_REQUESTS = [
  () => ({ path: "/slow" }),
  () => ({ path: `/users/${ACTOR_ID}/likes` }),
  () => ({ path: "/teams/1/export", body: { format: "csv" } }),
  () => ({ path: "/likes", body: { body: "well done" }, status: 422 }),
  (id: number) => ({ path: "/refresh", json: { id } }),
  (id: number) => ({ path: "/inbox/next", status: 303, location: `/likes/${id}` }),
];

const THEIRS = `select 'user', id, concat(name, ' ', credits) from users where id <> ${ACTOR_ID}
  union all select 'order', id, (select quantity::text from lines where order_id = id) from orders where user_id <> ${ACTOR_ID}
  union all select 'team', id, '' from teams where owner_id <> ${ACTOR_ID}
  union all select 'note', id, team_id::text from notes where author_id <> ${ACTOR_ID}
  union all select 'like', id, body from likes union all select 'member', id, '' from members
  union all select 'notification', id, '' from notifications where id < 0
  union all select 'product', id, sold::text from products order by 1, 2`;
const BROKEN_SUMS = `select 'stock', id from products where stock + (select coalesce(sum(quantity), 0) from lines where product_id = id) <> 50
  union all select 'credits', id from users where credits + (select count(*) from orders where user_id = users.id) <> 0
  union all select 'notes', id from teams where notes <> (select count(*) from notes where team_id = teams.id)`;

test("whatever the traffic, other people's rows are untouched, sums hold, and what stays is listed", async () => {
  const request = fc.tuple(fc.constantFrom(...Object.values(REQUESTS)), fc.constantFrom(1, ACTOR_ID));
  const outcomes = new Set<boolean>();
  const property = fc.asyncProperty(
    fc.array(request, { minLength: 6, maxLength: 20, size: "max" }),
    fc.array(fc.tuple(fc.constantFrom(...DEEDS), fc.constantFrom(...IDLE_REQUESTS)), { maxLength: 4, size: "max" }),
    async (requests, strangers) => {
      const schema = `alter table teams add notes int not null default 0; ${STRANGERS_SCHEMA}`;
      const world = await openShared(createDatabase, { schema });
      await world.serve(SIGN_UP, ...requests.map(([sql, user], turn) => sql(user, turn + 2)));
      for (const [turn, [deed, idle]] of strangers.entries()) {
        await world.during(() => world.app.query(deed(turn + 2)), ...notesOf(idle(turn + 2)));
      }
      const theirs = await world.lines(THEIRS);

      const left = await world.restore();
      expect(await world.lines(THEIRS)).toEqual(theirs);
      expect(await world.lines(BROKEN_SUMS)).toEqual([]);
      const ours = await world.lines(`select 'users id=' || id from users where id = ${ACTOR_ID}
      union all select 'orders id=' || id from orders where user_id = ${ACTOR_ID}
      union all select 'teams id=' || id from teams where owner_id = ${ACTOR_ID}
      union all select 'notes id=' || id from notes where author_id = ${ACTOR_ID}`);
      expect(left).toEqual(expect.arrayContaining(ours));
      outcomes.add(ours.every((row) => row.startsWith("users")));
      await Promise.all([world.pool.end(), world.app.end(), world.outsider.end()]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.GAUNTLET_PROPERTY_RUNS ?? 15) });
  expect(outcomes).toEqual(new Set([true, false]));
});
