import type pg from "pg";
import { now } from "../../model/clock.ts";
import type { Db } from "../../project/journey.ts";
import type { DirectQuery } from "../../record/attribution/played-step.ts";

const READ_COMMANDS = new Set(["SELECT", "SHOW", "EXPLAIN"]);
/** A SELECT can write too, through a function or a WITH. */
const MAY_WRITE =
  /\b(insert|update|delete|merge)\b|^\s*select\s+(?!count|sum|max|min|coalesce)[\w.]+\s*\([^)]*\)\s*;?\s*$/i;

/** The `db` that journeys and crowds get. It tells `heard` of every query. */
export function directDb(pool: pg.Pool, signal: AbortSignal, heard: (query: DirectQuery) => void): Db {
  return {
    async query(text, values) {
      signal.throwIfAborted();
      const at = now();
      const answer: pg.QueryResult | pg.QueryResult[] = await pool.query(text, values);
      const results = [answer].flat();
      const writes = MAY_WRITE.test(text) || results.some(({ command }) => !READ_COMMANDS.has(command));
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
