/** A check's own functions get a `db` that is the check's transaction, for as long as they run and no longer. */
import type pg from "pg";
import type { CheckContext } from "../../project/check.ts";
import type { Db } from "../../project/journey.ts";
import { Unverifiable } from "../compare/unverifiable.ts";
import type { CheckEnvironment } from "../outcome.ts";
import { singleStatement } from "./stream-rows.ts";

const ENDS_TRANSACTION = ["COMMIT", "ROLLBACK", "PREPARE"];

/** Also gives the fields of every query that `use` made. */
export async function lendContext<T>(
  client: pg.PoolClient,
  environment: CheckEnvironment,
  use: (context: CheckContext) => T | Promise<T>,
): Promise<{ value: T; fields: pg.FieldDef[] }> {
  const fields = new Map<string, pg.FieldDef>();
  let isLent = true;
  // Queries run one at a time, and none runs after a failure: so none runs outside the transaction.
  let queue: Promise<unknown> = Promise.resolve();

  const run = async (text: string, values?: unknown[]): Promise<pg.QueryResult> => {
    const result = await client.query(singleStatement(text, values));
    if (ENDS_TRANSACTION.includes(result.command)) {
      throw new Unverifiable(`It ran ${result.command}. A check reads one snapshot, so leave its transaction alone.`);
    }
    for (const field of result.fields) fields.set(field.name, field);
    return result;
  };
  const query = (text: string, values?: unknown[]): Promise<unknown> => {
    if (!isLent) return Promise.reject(new Error("A check's `db` was used after its function had returned."));
    queue = queue.then(() => run(text, values));
    queue.catch(() => undefined);
    return queue;
  };

  // Copied as descriptors, because a getter throws when the run has no such thing.
  const others = Object.getOwnPropertyDescriptors(environment.context);
  const context = Object.defineProperties({}, { ...others, db: { value: { query } as Db, enumerable: true } });
  let value: T;
  try {
    value = await use(context as CheckContext);
  } finally {
    isLent = false;
    // Throws a failure that the function swallowed: rows built around a failed read prove nothing.
    await queue;
  }
  return { value, fields: [...fields.values()] };
}
