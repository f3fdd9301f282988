/**
 * Turns one connection's bytes into SQL events. The server answers requests strictly in order, so a queue of the
 * unanswered ones says which statement each answer is about, however deeply the client pipelines.
 */

import { now } from "../../model/clock.ts";
import type { SqlError, SqlEvent } from "../../model/events.ts";
import type { RowReader } from "../../model/sql-witness.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import type { Work } from "../in-flight.ts";
import { Framer, type Wanted } from "./framer.ts";
import { BodyReader, readCommandTag } from "./messages.ts";
import { bareStatement, Prepared, type Statement } from "./prepared.ts";
import { type Request, readRequest, WANTED_FROM_CLIENT } from "./requests.ts";
import { ResultRows, WANTED_FOR_ROWS } from "./result-rows.ts";
import { factsOf } from "./statement-facts.ts";

const WANTED_FROM_SERVER: Wanted = {
  1: 0,
  2: 0,
  3: 0,
  T: 0,
  n: 0,
  I: 0,
  s: 0,
  G: 0,
  Z: 1,
  K: 4,
  C: 64,
  t: 4096,
  E: 16_384,
};
const MAX_UNANSWERED = 200_000;
const MAX_RUNNING_SHOWN = 20;
const MAX_DESCRIPTION_LENGTH = 120;
const ENDS_TRANSACTION = new Set(["COMMIT", "ROLLBACK", "PREPARE TRANSACTION"]);
const TO_SAVEPOINT = /\brollback\s+(?:(?:work|transaction)\s+)?to\b/i;
const CONNECTION_LOST: SqlError = { code: "08006", message: "the connection ended before the server answered" };

export interface ConversationOptions {
  process: string;
  connection: number;
  nextTransaction(): number;
  record(event: SqlEvent): void;
  /** Without it, result rows pass unread. */
  readRow?: RowReader | undefined;
}

export interface ConnectionState {
  connection: number;
  process: string;
  /** The server's process, as `pg_locks` knows it. */
  pid: number | undefined;
  /** The first few statements that are not answered yet. The server may be working on any of them. */
  running: string[];
  inTransaction: boolean;
}

interface Transaction {
  id: number;
  since: number;
  /** Drivers put no comment on COMMIT, so a trace id holds for the rest of its transaction. */
  traceId: string | undefined;
  lastText: string;
}

export class Conversation {
  readonly fromClient = new Framer(WANTED_FROM_CLIENT, (type, body) => this.#onRequest(type, body));
  readonly fromServer: Framer;
  readonly #rows: ResultRows | undefined;
  readonly #options: ConversationOptions;
  readonly #prepared = new Prepared();
  #unanswered: Request[] = [];
  #transaction: Transaction | undefined;
  /** The last statement before a Sync. Its implicit commit may still fail on a deferred constraint. */
  #uncommitted: SqlEvent | undefined;
  /** The request that failed. The server ignores those after it, up to the next Sync. */
  #failed: Request | undefined;
  #signedIn = false;
  /** In a pipeline, a statement starts when the one before it ends. */
  #lastEnd = 0;
  #preparingSince: number | undefined;
  #pid: number | undefined;
  #waiting: (() => void)[] = [];
  /** Between a BEGIN and the end of its transaction. */
  isInBlock = false;
  isAbandoned = false;

  constructor(options: ConversationOptions) {
    this.#options = options;
    this.#rows = options.readRow && new ResultRows(options.readRow);
    this.fromServer = new Framer({ ...WANTED_FROM_SERVER, ...(this.#rows && WANTED_FOR_ROWS) }, (type, body) => {
      this.#onAnswer(type, body);
      this.#wake();
    });
  }

  get connection(): number {
    return this.#options.connection;
  }

  /** Nothing more will come from the server until more is sent. */
  get isAnswered(): boolean {
    if (this.isAbandoned || this.#unanswered.length === 0) return true;
    return this.#failed !== undefined && !this.#unanswered.some(({ type }) => type === "sync" || type === "query");
  }

  async untilAnswered(): Promise<void> {
    if (!this.isAnswered) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  /** The text of a prepared statement, also of one whose Parse is not answered yet. */
  preparedText(name: string): string {
    const parse = this.#unanswered.findLast((request) => request.type === "parse" && request.name === name);
    return parse?.type === "parse" ? parse.sql.text : this.#prepared.textOf(name);
  }

  state(): ConnectionState {
    const { connection, process } = this.#options;
    const running = this.#unanswered.slice(0, MAX_RUNNING_SHOWN).flatMap((request) => {
      if (request.type === "query") return request.statements.slice(request.answered).slice(0, MAX_RUNNING_SHOWN);
      return [this.#prepared.statementOf(request).text];
    });
    return { connection, process, pid: this.#pid, running, inTransaction: this.#transaction !== undefined };
  }

  work(): Work | undefined {
    const describe = (what: string, text: string): string =>
      `${this.#options.process}'s ${what} ${clip(oneLine(text), MAX_DESCRIPTION_LENGTH)}`;
    const [request] = this.#unanswered;
    if (request) {
      const { text } = this.#prepared.statementOf(request);
      return { kind: "statement", description: describe("statement", text), since: request.at };
    }
    if (!this.#transaction) return undefined;
    const { lastText, since } = this.#transaction;
    return { kind: "transaction", description: describe("open transaction, after", lastText), since };
  }

  end(): void {
    const cutOff = this.#uncommitted ?? this.#unanswered.find(({ type }) => type !== "sync" && type !== "close");
    if (cutOff && !this.#failed) this.#onError(CONNECTION_LOST);
    this.abandon();
  }

  /** Forgets what is under way, without a word on how it ended. */
  abandon(): void {
    this.#unanswered = [];
    this.#uncommitted = undefined;
    this.#transaction = undefined;
    this.isAbandoned = true;
    this.#wake();
  }

  #wake(): void {
    if (this.#waiting.length > 0 && this.isAnswered) for (const resolve of this.#waiting.splice(0)) resolve();
  }

  #onRequest(type: string, body: Buffer): void {
    if (this.#unanswered.push(readRequest(type, body, now())) > MAX_UNANSWERED) {
      throw new Error("too many requests went unanswered");
    }
  }

  #onAnswer(type: string, body: Buffer): void {
    const [request] = this.#unanswered;
    if (type === "T" && request) this.#rows?.describe(this.#prepared.statementOf(request), body);
    if (type === "E") this.#onError(new BodyReader(body).error());
    else if (type === "Z") this.#onReady(body.toString() === "I");
    else if (type === "K") this.#pid = body.length === 4 ? body.readInt32BE() : undefined;
    else if (!request) return;
    else if (type === "D") this.#rows?.read(this.#prepared.statementOf(request), body);
    else if (type === "C") this.#onResult(request, readCommandTag(new BodyReader(body).name()));
    else if (type === "s") this.#onSuspended(request);
    else if (type === "G") this.#onCopyIn(request);
    else if (type === "t" && request.type === "describe") {
      this.#prepared.learnTypes(request.name, new BodyReader(body).integers(4));
    } else if (request.type !== "query") {
      this.#preparingSince ??= request.at;
      this.#prepared.apply(request);
      this.#unanswered.shift();
    }
  }

  /** During COPY FROM STDIN the server ignores a Sync that was sent along with the Execute. */
  #onCopyIn(request: Request): void {
    while (request.type === "execute" && this.#unanswered[1]?.type === "sync") this.#unanswered.splice(1, 1);
  }

  /** A statement that stopped at the client's row limit gets no tag, though a write with RETURNING is done by then. */
  #onSuspended(request: Request): void {
    const { verb = "select" } = factsOf(this.#prepared.statementOf(request).text);
    this.#onResult(request, { command: verb.toUpperCase(), rows: null });
  }

  #onResult(request: Request, result: Pick<SqlEvent, "command" | "rows">): void {
    const statement = this.#prepared.statementOf(request);
    if (request.type === "query") request.answered++;
    else this.#unanswered.shift();
    if (statement.recorded) return;
    statement.recorded = true;

    const event = this.#eventFor(statement, request.at, result);
    if (request.type === "execute" && this.#unanswered[0]?.type === "sync") this.#uncommitted = event;
    else this.#options.record(event);
    if (ENDS_TRANSACTION.has(result.command ?? "") && !TO_SAVEPOINT.test(event.text)) {
      this.#transaction = undefined;
      this.isInBlock = false;
    }
    if (result.command === "BEGIN" || result.command === "START TRANSACTION") this.isInBlock = true;
  }

  #onError(error: SqlError): void {
    const [request] = this.#unanswered;
    const failure = { command: null, rows: null, error };
    if (this.#uncommitted) {
      this.#options.record({ ...this.#uncommitted, ...failure, durationMs: now() - this.#uncommitted.at });
    } else if (!this.#signedIn) {
      this.#options.record(this.#eventFor(bareStatement("(connect)"), now(), failure));
    } else if (request && !this.#failed) {
      this.#options.record(this.#eventFor(this.#prepared.statementOf(request, error.code), request.at, failure));
    }
    this.#uncommitted = undefined;
    this.#failed ??= request;
  }

  #onReady(idle: boolean): void {
    if (this.#uncommitted) {
      this.#options.record({ ...this.#uncommitted, durationMs: now() - this.#uncommitted.at });
    }
    if (this.#signedIn) {
      const head = this.#unanswered[0]?.type;
      const standsAlone = head === "query" || head === "function-call";
      this.#unanswered.splice(0, standsAlone ? 1 : this.#unanswered.findIndex(({ type }) => type === "sync") + 1);
    }
    this.#signedIn = true;
    this.#uncommitted = undefined;
    this.#failed = undefined;
    this.#preparingSince = undefined;
    this.isInBlock = !idle;
    if (idle) this.#transaction = undefined;
  }

  #eventFor(statement: Statement, askedAt: number, outcome: Pick<SqlEvent, "command" | "rows" | "error">): SqlEvent {
    const { process, connection, nextTransaction } = this.#options;
    const { text, params } = statement;
    const at = Math.max(this.#preparingSince ?? askedAt, this.#lastEnd);
    this.#preparingSince = undefined;
    this.#lastEnd = now();

    this.#transaction ??= { id: nextTransaction(), since: at, traceId: undefined, lastText: text };
    this.#transaction.lastText = text;
    this.#transaction.traceId = statement.traceId ?? this.#transaction.traceId;
    const { id: transaction, traceId } = this.#transaction;
    const durationMs = this.#lastEnd - at;
    const event: SqlEvent = { kind: "sql", at, process, connection, transaction, text, params, durationMs, ...outcome };
    if (traceId) event.traceId = traceId;
    return event;
  }
}
