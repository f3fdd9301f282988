import type pg from "pg";
import { now } from "../../model/clock.ts";
import type { Db } from "../../project/journey.ts";
import type { DirectQuery } from "../../record/attribution/played-step.ts";
import { mayWrite } from "../../record/sql/statement-facts.ts";

const READ_COMMANDS = new Set(["SELECT", "SHOW", "EXPLAIN"]);

/** The `db` that journeys and crowds get. It tells `heard` of every query. */
export function directDb(pool: pg.Pool, signal: AbortSignal, heard: (query: DirectQuery) => void): Db {
  return {
    async query(text, values) {
      signal.throwIfAborted();
      const at = now();
      const answer: pg.QueryResult | pg.QueryResult[] = await pool.query(text, values);
      const results = [answer].flat();
      const writes = mayWrite(text) || results.some(({ command }) => !READ_COMMANDS.has(command));
      heard({
        text: values?.length ? `${text} -- ${values.map(String).join(", ")}` : text,
        at,
        endedAt: now(),
        writes,
      });
      return results.at(-1) as pg.QueryResult;
    },
  };
}
