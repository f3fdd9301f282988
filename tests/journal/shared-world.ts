import { expect } from "vitest";
import type { DatabaseConfig } from "../../harness/project/config.ts";
import { answerNoteOf } from "../../harness/record/requests/answer-note.ts";
import { RequestNotes } from "../../harness/record/requests/request-notes.ts";
import type { AnswerNote, RequestNote } from "../../harness/stores/postgres/journal/journal.ts";
import { keyedValue } from "../../harness/support/text/fingerprint.ts";
import { targetOf, type useDatabases } from "./support.ts";

export const ACTOR = { name: "Ada Quill", email: "ada.quill@example.test", username: "adaquill7", password: "secret" };
export const CONFIG: DatabaseConfig = { actors: "users.email", counters: ["products.stock", "users.credits"] };

/** User 1 is somebody else, and user 100 is the actor. */
export const SCHEMA = `
  create table users (id serial primary key, email text unique, name text, credits int not null default 0,
    seen_at timestamptz, referrer_id int references users);
  create table teams (id int primary key, owner_id int references users on delete cascade, name text);
  create table notes (id serial primary key, team_id int references teams on delete cascade,
    author_id int references users on delete cascade, body text);
  create table products (id int primary key, stock int check (stock <= 100), sold int default 0, changed_at timestamptz,
    low boolean generated always as (stock < 10) stored);
  create table orders (id int primary key, user_id int references users on delete cascade, status text);
  create table lines (order_id int references orders on delete cascade, product_id int references products, quantity int);
  create table notifications (id serial primary key, user_id int references users on delete cascade, note_id int references notes);
  insert into users (email) values ('someone@example.test');
  insert into teams values (1, 1, 'theirs');
  insert into products (id, stock) values (1, 50), (2, 50);`;

export const SIGN_UP = `insert into users (id, email) values (100, '${ACTOR.email}')`;

export function buy(order: number, user: number, quantity: number, set = "") {
  return `insert into orders values (${order}, ${user}, 'paid'); insert into lines values (${order}, 1, ${quantity});
    update products set stock = stock - ${quantity} ${set} where id = 1`;
}

/** The answer of an app that says what it made: the row of the transaction's first `insert into … values (id`. */
export function createdBy(text: string): AnswerNote {
  const [, table, id] = /insert into (\w+) (?:values \(|select )(\d+)/.exec(text) ?? [];
  return id ? { created: true, keys: [keyedValue(table, id)] } : {};
}

/** A write request of the run's, and its answer. `shown` is a page that came before it. */
export interface Http {
  path: string;
  body?: object;
  shown?: string;
  status?: number;
  location?: string;
  cookie?: string;
  json?: unknown;
}

export function notesOf({ path, body, shown = "", status = 200, location, cookie, json }: Http) {
  const headers = { "content-type": "application/json" };
  const exchange = {
    request: { method: "POST", url: `http://app.test${path}`, headers, body: Buffer.from(JSON.stringify(body ?? {})) },
    event: { method: "POST", status },
    answer: JSON.stringify(json) ?? "",
    location,
    cookies: cookie ? [cookie] : [],
  };
  const notes = new RequestNotes();
  notes.noteAnswer({ answer: shown });
  return [notes.of(exchange), answerNoteOf(exchange)] as const;
}

/** `app` is the app's connection, which serves everybody. `outsider` is a script, or a person at psql. */
export async function openShared(
  createDatabase: ReturnType<typeof useDatabases>,
  { schema = "", config = CONFIG, plainOwner = true } = {},
) {
  const db = await createDatabase(SCHEMA + schema, plainOwner);
  const journal = await db.open(targetOf("shared", config));
  await journal.adopt([ACTOR]);
  const outsider = await db.connect();
  /** Does the work while a request of the run's is with the app. */
  async function during(work: () => Promise<unknown>, note: Partial<RequestNote> = {}, answer?: AnswerNote) {
    const answered = await journal.noteRequest({ writes: true, ...note });
    await work();
    await answered(answer);
  }
  const reasons: string[] = [];
  return {
    ...db,
    reasons,
    during,
    journal,
    outsider,
    /** Each text is one transaction on the app's connection. One that mentions 100 is a request of the run's, answered by `createdBy`. */
    async serve(...transactions: string[]) {
      for (const text of transactions) {
        await (/\b100\b/.test(text) ? during(() => db.app.query(text), {}, createdBy(text)) : db.app.query(text));
      }
    },
    /** Restores, and returns what was left as `table key`. */
    async restore() {
      const { status, left } = await journal.restore();
      reasons.push(...left.map(({ reason }) => reason));
      expect(status).toBe("owned");
      expect(await db.lines("select 1 from pg_namespace where nspname = 'gauntlet'")).toEqual([]);
      return left.map(({ table, key }) => `${table} ${key}`.trim()).sort();
    },
  };
}
