/**
 * Carries out gauntlet.plan. The app's triggers and rules are off meanwhile, but the journal's stay on, and what they
 * record must be exactly what was planned: a row that was not found, or a cascade, fails the whole transaction.
 */
import pg from "pg";
import { RigFault } from "../../../support/errors.ts";
import { type Relation, unfiltered } from "../journal/tables.ts";
import type { Queryable } from "../journal/transaction.ts";

/** Up to here, looking each row up by its key beats whatever the planner picks without statistics. */
const SMALL_PLAN_ROWS = 5_000;

export interface Work {
  relation: Relation;
  /** How many planned rows have a `before`, and how many an `after`. */
  taken: number;
  given: number;
}

/**
 * `replica` and `unlinked` delete and insert, with foreign keys out of the way: by a superuser's setting, or because
 * the caller has dropped them. `linked` updates in place and does all in one statement, so that they hold throughout.
 */
export type Method = "replica" | "unlinked" | "linked";

export async function readWork(client: Queryable, relations: Map<number, Relation>): Promise<Work[]> {
  const { rows } = await client.query(
    "select relation, count(before)::int as taken, count(after)::int as given from gauntlet.plan group by 1 order by 1",
  );
  return rows.map((row) => ({ ...row, relation: relations.get(row.relation) }));
}

/** Returns whether it had to write to the catalog, to switch something off and on again. */
export async function applyPlan(client: Queryable, work: Work[], method: Method): Promise<boolean> {
  if (work.length === 0) return false;
  const relations = work.map(({ relation }) => relation);
  const switches = await readSwitches(client, relations, method);
  const writes = work.map((item) => writesFor(item, method === "linked"));
  const statements = (method === "linked" ? [writes.flat()] : writes).map((parts) => `with ${parts.join(", ")} select`);
  const small = work.reduce((sum, { taken, given }) => sum + taken + given, 0) <= SMALL_PLAN_ROWS;
  // The app's own search path comes back, because functions in its checks and indexes may depend on it.
  const settings = [
    ["search_path", "default", "pg_catalog, pg_temp"],
    ...(method === "replica" ? [["session_replication_role", "replica", "default"]] : []),
    ...(small ? ["hashjoin", "mergejoin", "seqscan"].map((node) => [`enable_${node}`, "off", "default"]) : []),
  ];
  const script = [
    ...switches.map(({ off }) => off),
    ...(small ? [] : ["analyze gauntlet.plan (relation)"]),
    ...settings.map(([name, during]) => `set local ${name} = ${during}`),
    "set constraints all deferred",
    ...statements,
    "set constraints all immediate",
    ...settings.map(([name, , after]) => `set local ${name} = ${after}`),
    ...switches.map(({ on }) => on),
  ];
  await unfiltered(client, relations, () => client.query(script.join(";\n")));
  return switches.length > 0 || relations.some((relation) => relation.filtered);
}

/** The triggers and rules that would fire, with the statements that switch each off and back. */
export async function readSwitches(
  client: Queryable,
  relations: Relation[],
  method: Method,
): Promise<{ table: string; off: string; on: string }[]> {
  const { rows } = await client.query(
    `select target::regclass::text as table, format('alter table only %s disable %s %I', target::regclass, kind, name) as off,
       format('alter table only %s enable %s %s %I', target::regclass,
         case state when 'A' then 'always' when 'R' then 'replica' end, kind, name) as on
     from (
       select tgrelid, 'trigger', tgname, tgenabled from pg_trigger
       where not tgisinternal and tgfoid <> 'gauntlet.record'::regproc
       union all select ev_class, 'rule', rulename, ev_enabled from pg_rewrite
     ) as _(target, kind, name, state)
     where target = any ($1::regclass[]::oid[]) and state in ('A', $2)`,
    [relations.map((relation) => relation.sqlName), method === "replica" ? "R" : "O"],
  );
  return rows;
}

/** One table's part of a WITH list. Each write waits for the one before, so unique values are free when needed. */
function writesFor({ relation, taken, given }: Work, inPlace: boolean): string[] {
  const { id, sqlName, key } = relation;
  const stored = relation.columns.filter((column) => !column.generated);
  const settable = stored.filter((column) => !column.alwaysIdentity).map(({ name }) => pg.escapeIdentifier(name));
  const updates = inPlace && key.length > 0 && settable.length > 0;
  // OFFSET 0 keeps the image from being parsed once for each column.
  const planned = (side: string, filter: string): string =>
    `(select ${side}::${sqlName} as image from gauntlet.plan where relation = ${id} and ${filter} offset 0) planned`;
  const alone = (side: string, other: string): string =>
    planned(side, `${side} is not null${updates ? ` and ${other} is null` : ""}`);
  const sameKey = key
    .map(({ name, equals }) => [pg.escapeIdentifier(name), equals])
    .map(([name, equals]) => `t.${name} ${equals} (planned.image).${name}`)
    .join(" and ");

  const writes: string[] = [];
  if (taken > 0 && key.length > 0) {
    writes.push(`delete from only ${sqlName} t using ${alone("before", "after")} where ${sameKey}`);
  } else if (taken > 0) {
    const addresses = `array(select gauntlet.locate(${pg.escapeLiteral(sqlName)}, ${id}))`;
    writes.push(`delete from only ${sqlName} t where t.ctid = any (${addresses})`);
  }
  if (taken > 0 && given > 0 && updates) {
    const assignments = settable.map((name) => `${name} = (planned.image).${name}`);
    const pairs = planned("after", "before is not null and after is not null");
    writes.push(`update only ${sqlName} t set ${assignments} from ${pairs} where ${sameKey}`);
  }
  if (given > 0) {
    const names = stored.map(({ name }) => pg.escapeIdentifier(name));
    const target = names.length > 0 ? `${sqlName} (${names}) overriding system value` : sqlName;
    const values = names.map((name) => `(planned.image).${name}`);
    writes.push(`insert into ${target} select ${values} from ${alone("after", "before")} where true`);
  }
  return writes.map((write, turn) => {
    const wait = turn > 0 ? ` and (select count(*) from write_${id}_${turn - 1}) >= 0` : "";
    return `write_${id}_${turn} as (${write}${wait} returning 1)`;
  });
}

export class PlanMismatch extends RigFault {
  readonly tables: string[];

  constructor(tables: string[]) {
    super({
      seen: `The rows of ${tables.join(", ")} did not come back as the journal has them.`,
      why: "Something wrote to them while the journal's triggers were off. Nothing was undone.",
      fix: "Keep the app from disabling triggers, and make the database again.",
    });
    this.tables = tables;
  }
}

/**
 * Compares what this transaction wrote with the plan, and empties the plan. A `computed` plan has new images that
 * Postgres never wrote, and whose generated columns are stale, so those are only counted.
 */
export async function confirmPlan(client: Queryable, { computed = false } = {}): Promise<void> {
  const { rows } = await client.query(
    `with planned as (delete from gauntlet.plan returning *), sides as (
       select relation, before, after, 1 as copies from gauntlet.entries where xid = pg_current_xact_id()
       union all select relation, before, after, -1 from planned
     )
     select name from gauntlet.relations where id in (
       select relation from sides, lateral (values (false, before), (true, after)) _(given, image)
       where image is not null group by relation, given, case when not (given and $1) then image end having sum(copies) <> 0)`,
    [computed],
  );
  if (rows.length > 0) throw new PlanMismatch(rows.map((row) => row.name));
}
