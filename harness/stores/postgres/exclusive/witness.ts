/**
 * What Gauntlet sees of a run from outside the database: which connections came through the SQL proxy, and which
 * statements of the app's or the journey's changed the schema or wrote to a table.
 */
import { randomBytes } from "node:crypto";
import type pg from "pg";
import type { SqlWitness } from "../../../model/sql-witness.ts";
import { runSql } from "../server/db.ts";
import { type Completion, SeenWrites } from "./found-rows.ts";

const CHANGES_SCHEMA = /(^|;|\n|\*\/)\s*(create|alter|drop|grant|revoke|comment\s+on|do)\b|\blo_(creat|from|import)/i;
const MAX_STATEMENTS = 20_000;

export class Witness implements SqlWitness {
  /** The value of the setting `gauntlet.stamp` on the proxy's connections. */
  readonly stamp: string = randomBytes(8).toString("hex");
  /** Those that may have changed the schema, until they are explained or forgotten. */
  readonly statements: Set<string> = new Set();
  /** Since the journal last caught up with the catalog. */
  readonly writes: SeenWrites = new SeenWrites();
  /** The app's web process has made a stamped connection, so any connection without the stamp is somebody else's. */
  stampsApp = false;
  #options: string | undefined;

  /** A pooler may refuse server options or drop them, so the proxy passes the stamp only if it is seen to arrive. */
  static async open(url: string): Promise<Witness> {
    const witness = new Witness();
    const options = `-c gauntlet.stamp=${witness.stamp}`;
    const stamped = new URL(url);
    stamped.searchParams.set("options", `${stamped.searchParams.get("options") ?? ""} ${options}`.trim());
    const rows = await runSql(stamped.href, "select current_setting('gauntlet.stamp', true) as stamp").catch(() => []);
    if (rows[0]?.stamp === witness.stamp) witness.#options = options;
    return witness;
  }

  connecting(process: string): string | undefined {
    if (process === "app" && this.#options) this.stampsApp = true;
    return this.#options;
  }

  ran(statement: string, completion?: Completion): void {
    this.writes.add(statement, completion);
    if (this.statements.size < MAX_STATEMENTS && CHANGES_SCHEMA.test(statement)) this.statements.add(statement);
  }

  /** Hears the statements of a pool that does not pass the proxy. Call it before the pool connects. */
  listenTo(pool: pg.Pool): void {
    pool.on("connect", (client) => {
      client.query = new Proxy(client.query, {
        apply: (query, self, values) => {
          this.ran(String(values[0]?.text ?? values[0]));
          return Reflect.apply(query, self, values);
        },
      });
    });
  }
}
