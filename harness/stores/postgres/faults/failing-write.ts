/**
 * Makes the nth write to some tables fail, inside the database, so it works for any app. The count lives in a sequence,
 * which a rollback does not undo. It is moved with setval(), because nextval() would change what lastval() tells the
 * app. Everything sits in the journal's schema, and goes with it.
 */
import pg from "pg";
import type { TableShape } from "../../../model/tables.ts";

const INSTALL = `
  create sequence if not exists gauntlet.writes_until_fault minvalue -1000000 start 1;
  create sequence if not exists gauntlet.failed_table minvalue -1;
  create or replace function gauntlet.fail_write() returns trigger
  language plpgsql security definer set search_path = pg_catalog as $$
  declare
    this_write text := statement_timestamp()::text || tg_argv[0];
    counted bigint;
  begin
    if (select last_value >= 0 from gauntlet.writes_until_fault) then return null; end if;
    if current_setting('gauntlet.last_write', true) is not distinct from this_write then return null; end if;
    perform set_config('gauntlet.last_write', this_write, true);
    -- The lock keeps two sessions from counting at once. Rolling the block back lets go of it and keeps the count.
    begin
      perform pg_advisory_xact_lock('gauntlet.writes_until_fault'::regclass::oid::int, 0);
      select setval('gauntlet.writes_until_fault', last_value + 1) into counted from gauntlet.writes_until_fault;
      raise sqlstate 'GA001';
    exception when sqlstate 'GA001' then null;
    end;
    if counted = 0 then
      perform setval('gauntlet.failed_table', tg_argv[0]::int);
      raise exception 'Gauntlet failed this write on purpose' using errcode = 'io_error';
    end if;
    return null;
  end $$;`;

const LOCK_TIMEOUT = "set local lock_timeout = '5s';";

export class FailingWrite {
  readonly #pool: pg.Pool;
  readonly #tables: TableShape[];

  private constructor(pool: pg.Pool, tables: TableShape[]) {
    this.#pool = pool;
    this.#tables = tables;
  }

  static async install(pool: pg.Pool, tables: TableShape[]): Promise<FailingWrite> {
    const triggers = tables.map(
      ({ sqlName }, index) => `create trigger gauntlet_fault after insert or update or delete on ${sqlName}
        for each row execute function gauntlet.fail_write(${pg.escapeLiteral(String(index))});`,
    );
    await pool.query(LOCK_TIMEOUT + INSTALL + triggers.join(""));
    return new FailingWrite(pool, tables);
  }

  /** The nth write from now fails, once. */
  async arm(nth: number): Promise<void> {
    await this.#pool.query("select setval('gauntlet.writes_until_fault', $1), setval('gauntlet.failed_table', -1)", [
      -nth,
    ]);
  }

  async hasFired(): Promise<boolean> {
    const { rows } = await this.#pool.query("select from gauntlet.failed_table where last_value >= 0");
    return rows.length > 0;
  }

  /** Gives the table whose write failed, or nothing when the fault never fired. */
  async disarm(): Promise<string | undefined> {
    const { rows } = await this.#pool.query<{ index: number }>(
      "select setval('gauntlet.writes_until_fault', 1), last_value::int as index from gauntlet.failed_table",
    );
    return this.#tables[rows[0]?.index ?? -1]?.name;
  }

  async remove(): Promise<void> {
    await this.#pool.query(`${LOCK_TIMEOUT} drop function if exists gauntlet.fail_write() cascade`);
  }
}
