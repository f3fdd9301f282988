/**
 * Decides which writers are the app's. A writer is a role, an address and a program. A connection that came through the
 * SQL proxy has none in the journal, and is the app's. Any other is the app's only if `database.writers` lists it, or
 * if the app does not pass the proxy and the writer:
 *
 * - was the first to store an actor's email, which only the app had been told; or, where nobody did that,
 * - stored what only a request of the run's or its answer carried. When it wrote is no evidence.
 */
import type pg from "pg";
import type { AnswerNote, RequestNote } from "../journal/journal.ts";
import { saveIdentities } from "../journal/store.ts";
import type { Watcher } from "../journal/watcher.ts";
import { ServedRequests } from "./served-requests.ts";
import type { Witness } from "./witness.ts";

/** An email that is in a segment was stored before any of the present entries. */
const FIRST_TO_STORE_AN_EMAIL = `
  select distinct writer from (
    select distinct on (value) value, writer, source from gauntlet.identities
    join gauntlet.entries on strpos(lower(after), value) > 0 order by value, at
  ) firsts
  where writer is not null and source = 'app'
    and not exists (select from gauntlet.segments where strpos(lower(image), value) > 0)`;

/** A run may be killed between an actor's sign-up and the moment when it would have recognised the app by it. */
export async function recogniseAppAfterKill(pool: pg.Pool): Promise<void> {
  await pool.query(`insert into gauntlet.app_writers ${FIRST_TO_STORE_AN_EMAIL} on conflict do nothing`);
}

export interface Writer {
  role: string;
  /** Null for a Unix socket. */
  address: string | null;
  program: string;
}

export function parseWriter(stored: string): Writer {
  const [role, address, program] = JSON.parse(stored);
  return { role, address, program };
}

/** Programs put process ids and counts in their names: `puma: cluster worker 2: 4711`. */
function identityOf(stored: string): string {
  const { role, address, program } = parseWriter(stored);
  return JSON.stringify([role, address, program.replace(/\d+/g, "0")]);
}

function matches(pattern: string, text: string): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s").test(text);
}

export interface AppWriterOptions {
  pool: pg.Pool;
  witness: Witness;
  /** `database.writers`. */
  listed: string[];
  /** What to add to the server's clock to get the history's. */
  clockOffsetMs: number;
}

export class AppWriters {
  readonly #options: AppWriterOptions;
  readonly #seen = new Set<string>();
  readonly #requests: ServedRequests;
  /** Identities. */
  readonly #known = new Set<string>();
  #stored = "";

  constructor(watcher: Watcher, options: AppWriterOptions) {
    this.#requests = new ServedRequests(watcher, options.clockOffsetMs);
    this.#options = options;
  }

  /** Whether the app has yet to be recognised by what it writes. */
  get isSearching(): boolean {
    return !this.#options.witness.stampsApp && this.#known.size === 0;
  }

  /** Call it before the app is told these emails. */
  async expectEmails(emails: string[]): Promise<void> {
    const { pool, witness } = this.#options;
    if (witness.stampsApp) return;
    await saveIdentities(
      pool,
      emails.filter(Boolean).map((email) => ({ kind: "email", value: email.toLowerCase() })),
    );
  }

  /** Call it as a write request is sent, and what it returns once the answer has come. */
  noteRequest(note: RequestNote): (answer?: AnswerNote) => void {
    return this.isSearching ? this.#requests.open(note) : () => {};
  }

  /** Brings gauntlet.app_writers up to date. Calls must not overlap. */
  async update(): Promise<void> {
    const { pool, witness } = this.#options;
    const { rows } = await pool.query(
      "select distinct writer from gauntlet.entries where writer is not null and source = 'app'",
    );
    for (const { writer } of rows) this.#seen.add(writer);
    if (!witness.stampsApp && rows.some(({ writer }) => !this.#known.has(identityOf(writer)))) {
      for (const { writer } of (await pool.query(FIRST_TO_STORE_AN_EMAIL)).rows) this.#known.add(identityOf(writer));
    }
    for (const writers of this.isSearching && rows.length > 0 ? await this.#requests.findWriters() : []) {
      const [identity, rival] = new Set(writers.map(identityOf));
      if (identity && !rival) this.#known.add(identity);
    }

    const writers = [...this.#seen].filter((writer) => this.#isApp(writer));
    if (writers.join() === this.#stored) return;
    await pool.query(
      `with wrong as (delete from gauntlet.app_writers where writer <> all ($1))
       insert into gauntlet.app_writers select unnest($1::text[]) on conflict do nothing`,
      [writers],
    );
    this.#stored = writers.join();
  }

  #isApp(writer: string): boolean {
    const { role, program } = parseWriter(writer);
    const isListed = this.#options.listed.some((pattern) => matches(pattern, role) || matches(pattern, program));
    return isListed || this.#known.has(identityOf(writer));
  }
}
