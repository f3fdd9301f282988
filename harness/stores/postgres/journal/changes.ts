/**
 * The row view. An entry lies between two positions when its transaction had committed by the second and not by the
 * first. The order of the entries says nothing, because transactions commit in another order than they write.
 */
import pg from "pg";
import { now } from "../../../model/clock.ts";
import type { RowChange, TableChange } from "../../../model/tables.ts";
import type { ChangeQuery, Commit, Position } from "./journal.ts";
import { namedImage } from "./row-image.ts";
import type { Relation } from "./tables.ts";
import type { Queryable } from "./transaction.ts";

/** Takes the two snapshots as $1 and $2. */
export const BETWEEN = `xid >= pg_snapshot_xmin($1::pg_snapshot) and not pg_visible_in_snapshot(xid, $1::pg_snapshot)
  and ($2::pg_snapshot is null or pg_visible_in_snapshot(xid, $2::pg_snapshot))`;

/**
 * Leaves out what somebody else wrote to an exclusive database. The lock of a run whose machine was lost is held for
 * minutes more, so there the heartbeat says when the app's writes stopped being the run's.
 */
export const OWN_ENTRY = `(writer is null or source <> 'app' or (writer in (select writer from gauntlet.app_writers)
  and at <= (select coalesce(to_timestamp(pg_sequence_last_value('gauntlet.heartbeat') + 5), 'infinity'))))`;

/** Narrows a query to some entries, by their addresses. Null is all of them. */
export type EntryFilter = string[] | null;

export async function readPosition(client: Queryable): Promise<Position> {
  const { rows } = await client.query("select pg_current_snapshot()::text as snapshot");
  return rows[0];
}

type Value = string | number | string[] | null | undefined;

/**
 * The journal has no statistics, and the planner's guesses would have it compile even the smallest of these queries.
 * Settings and query share one round trip only in the simple protocol, which takes its values as literals.
 */
async function ask<Row>(client: Queryable, text: string, values: Value[]): Promise<Row[]> {
  const literal = (value: Value): string =>
    value === null || value === undefined
      ? "null"
      : pg.escapeLiteral(Array.isArray(value) ? `{${value.map((item) => JSON.stringify(item))}}` : String(value));
  const filled = text.replace(/\$(\d)/g, (_, place) => literal(values[place - 1]));
  const results = await client.query(`set local jit = off; set local work_mem = '64MB'; ${filled}`);
  return [results].flat().at(-1)?.rows ?? [];
}

interface Side {
  relation: number;
  image: string;
}

interface ChangeRow {
  name: string;
  inserted: number;
  updated: number;
  deleted: number;
  before: Side | null;
  after: Side | null;
}

const FLOOD_ROWS = 10_000;

const CHANGES = `
  with chosen as not materialized (
    select relation, before, after from gauntlet.entries
    where ${BETWEEN} and source <> 'reshaped' and ${OWN_ENTRY}
      and ($3::xid8[] is null or xid = any ($3)) and ($4::tid[] is null or ctid = any ($4))
  ), floods as (
    -- A mass of inserts alone, or of deletes alone, has nothing to cancel or pair, and is only counted.
    select name collate "C", array_agg(id) as relations, sum(given)::int as inserted, sum(taken)::int as deleted
    from (select relation, count(before) as taken, count(after) as given from chosen group by 1) sizes
    join gauntlet.relations on id = relation
    group by name having least(sum(taken), sum(given)) = 0 and sum(taken + given) > ${FLOOD_ROWS}
  ), net as (
    select relation, image, sum(copies)::int as copies, bool_or(by_update) as by_update
    from chosen, lateral (values (before, -1, after is not null), (after, 1, before is not null)) _(image, copies, by_update)
    where image is not null and relation not in (select unnest(relations) from floods)
    group by 1, 2 having sum(copies) <> 0
  ), sides as (
    select name collate "C", relation, image, copies > 0 as added, by_update, key_fields
    from net join gauntlet.relations on id = relation, generate_series(1, abs(copies))
  ), keyed as (
    -- Without a key, the images that updates took away are paired with those that updates brought.
    select name, relation, image, added, case
      when key_fields <> '{}' then gauntlet.key_of(image, key_fields)
      when by_update then '' else added::text end collate "C" as key
    from sides
  ), pairs as (
    select name, key, min(image) filter (where not added) as before, min(relation) filter (where not added) as was_in,
      min(image) filter (where added) as after, min(relation) filter (where added) as is_in
    from (select *, row_number() over (partition by name, key, added) as turn from keyed) turns
    group by name, key, turn
  ), counts as (
    select name, count(*) filter (where before is null)::int as inserted, count(*) filter (where after is null)::int as deleted,
      count(*) filter (where before is not null and after is not null)::int as updated
    from pairs group by name
  ), sample as (
    -- Numbered within each kind of change, so that a flood of inserts does not crowd out the one update.
    select * from (
      select *, row_number() over (partition by name, before is null, after is null order by length(key), key) as turn from pairs
    ) numbered where turn <= $5
  ), shown as (
    select name, inserted, updated, deleted, was_in, before, is_in, after, turn from counts left join sample using (name)
    union all
    select name, inserted, 0, deleted, relation, before, relation, after, 0
    from floods left join lateral (select * from chosen where relation = any (relations) limit $5) first on true
  )
  select name, inserted, updated, deleted,
    case when before is not null then json_build_object('relation', was_in, 'image', before) end as before,
    case when after is not null then json_build_object('relation', is_in, 'image', after) end as after
  from shown order by name, turn`;

export async function readChanges(
  client: Queryable,
  relations: Map<number, Relation>,
  query: ChangeQuery,
  only: EntryFilter,
): Promise<TableChange[]> {
  const rowLimit = Math.min(query.rowLimit, Number.MAX_SAFE_INTEGER);
  const values = [query.from.snapshot, query.to?.snapshot, query.transactions, only, rowLimit];
  const rows = await ask<ChangeRow>(client, CHANGES, values);
  const named = (side: Side | null): RowChange["before"] => {
    const relation = side && relations.get(side.relation);
    return relation ? namedImage(relation, side.image) : null;
  };

  const changes = new Map<string, TableChange>();
  for (const { name, before, after, ...counts } of rows) {
    const change = changes.get(name) ?? { table: name, ...counts, rows: [] };
    changes.set(name, change);
    if (change.rows.length < rowLimit) change.rows.push({ before: named(before), after: named(after) });
  }
  return [...changes.values()];
}

const COMMITS = `
  select xid::text as transaction, array_agg(name order by at) as tables, (extract(epoch from min(at)) * 1000)::float8 as at,
    bool_and(direct) as direct
  from (
    select xid, name, min(at) as at, bool_and(direct) as direct
    from (
      select xid, relation, min(at) as at, bool_and(source = 'run') as direct from gauntlet.entries
      where ${BETWEEN} and source in ('app', 'run') and ${OWN_ENTRY}
        and ($3::tid[] is null or ctid = any ($3)) group by 1, 2
    ) written join gauntlet.relations on id = relation group by 1, 2
  ) firsts group by xid order by min(at)`;

export async function readCommits(
  client: Queryable,
  range: { from: Position; to: Position | undefined },
  only: EntryFilter,
  clockOffsetMs: number,
): Promise<Commit[]> {
  const rows = await ask<Commit>(client, COMMITS, [range.from.snapshot, range.to?.snapshot, only]);
  return rows.map((commit) => ({ ...commit, at: commit.at + clockOffsetMs }));
}

const CLOCK_READINGS = 5;

/** What to add to the server's clock to get the history's. The quickest round trip gives the best reading. */
export async function measureClockOffsetMs(client: Queryable): Promise<number> {
  let best = { tripMs: Number.POSITIVE_INFINITY, offsetMs: 0 };
  for (let reading = 0; reading < CLOCK_READINGS; reading++) {
    const sent = now();
    const { rows } = await client.query("select (extract(epoch from clock_timestamp()) * 1000)::float8 as at");
    const tripMs = now() - sent;
    const offsetMs = sent + tripMs / 2 - rows[0].at;
    // An offset that the trip itself can explain is no evidence that the clocks differ.
    if (tripMs < best.tripMs) best = { tripMs, offsetMs: Math.abs(offsetMs) <= tripMs / 2 ? 0 : offsetMs };
  }
  return best.offsetMs;
}
