import type pg from "pg";

/** Enough for a person to recognise a database. It is read from the catalog, and scans no table. */
export interface Overview {
  role: string;
  size: string;
  tables: number;
  /** `rows` is the planner's estimate, and negative where it has none. */
  largest: { name: string; rows: number }[];
  connections: number;
}

export async function readOverview(pool: pg.Pool): Promise<Overview> {
  const { rows } = await pool.query(`
    with tables as (
      select oid::regclass::text as name, reltuples::bigint as rows, relpages from pg_class
      where relkind = 'r' and relnamespace::regnamespace::text !~ '^(pg_|information_schema$|gauntlet$)'
    )
    select current_user as role,
           pg_size_pretty(pg_database_size(current_database())) as size,
           (select count(*)::int from tables) as tables,
           (select coalesce(json_agg(top), '[]')
            from (select name, rows from tables order by rows desc, relpages desc, name limit 3) top) as largest,
           (select count(*)::int from pg_stat_activity
            where datname = current_database() and usesysid is not null and pid <> pg_backend_pid()) as connections`);
  return rows[0];
}
