/**
 * What the app sends on one connection passes through its gate. While no trap is set, bytes go straight on. While one
 * is, they go on message by message, and the gate can stop before a statement. Everything that was sent earlier is
 * answered first, so a hold in the middle of a pipeline is at the same place as one between two round trips.
 */
import { isUtf8 } from "node:buffer";
import type { Socket } from "node:net";
import { Writable } from "node:stream";
import type { Conversation } from "./conversation.ts";
import { frame, HEADER_BYTES, sizeOfMessage, wholeMessages } from "./framer.ts";
import { BodyReader } from "./messages.ts";
import { MAX_BODY_BYTES } from "./requests.ts";
import { splitStatements } from "./split-statements.ts";
import { factsOf } from "./statement-facts.ts";
import type { Action, AnyTrap } from "./trap.ts";

const FLUSH = frame("H");
const NOTHING: Buffer = Buffer.alloc(0);

export interface GateOptions {
  client: Socket;
  server: Socket;
  conversation: Conversation;
  /** The traps that are set for this connection's process. It changes as they come and go. */
  traps: ReadonlySet<AnyTrap>;
  /** Is given every byte that goes to the server. */
  read(bytes: Buffer): void;
}

const typeOf = (message: Buffer | undefined): string => message?.toString("latin1", 0, 1) ?? "";
const bodyOf = (message: Buffer): BodyReader => new BodyReader(message.subarray(HEADER_BYTES));
const query = (statements: string[]): Buffer => frame("Q", Buffer.from(`${statements.join("\n;")}\0`));

export class Gate extends Writable {
  readonly #options: GateOptions;
  #pending = NOTHING;
  /** The next Bind was counted along with its Parse. */
  #bindIsCounted = false;

  constructor(options: GateOptions) {
    super();
    this.#options = options;
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
    const { server, traps } = this.#options;
    const next = (): void => void (server.writableNeedDrain ? server.once("drain", done) : done());
    if (traps.size === 0 && this.#pending.length === 0) {
      this.#send(chunk);
      next();
    } else {
      this.#pending = Buffer.concat([this.#pending, chunk]);
      this.#sendPending().then(next, done);
    }
  }

  override _final(done: () => void): void {
    this.#options.server.end(this.#pending);
    done();
  }

  #send(bytes: Buffer): void {
    this.#options.server.write(bytes);
    this.#options.read(bytes);
  }

  #take(count: number): Buffer {
    const taken = this.#pending.subarray(0, count);
    this.#pending = this.#pending.subarray(count);
    return taken;
  }

  async #sendPending(): Promise<void> {
    const { conversation, server, traps } = this.#options;
    while (this.#pending.length > 0 && !server.destroyed) {
      const owed = traps.size === 0 || conversation.isAbandoned ? Infinity : conversation.fromClient.bytesOwed;
      if (owed > 0) {
        this.#bindIsCounted = false;
        this.#send(this.#take(owed));
        continue;
      }
      const size = sizeOfMessage(this.#pending);
      if (size === undefined || this.#pending.length < Math.min(size, MAX_BODY_BYTES)) return;
      await this.#pass(this.#take(size));
    }
  }

  async #pass(message: Buffer): Promise<void> {
    const { conversation, traps } = this.#options;
    const statements = await this.#statementsStartedBy(message);
    let sprung: { action: Action; index: number } | undefined;
    for (const trap of traps) {
      if (typeOf(message) === "S" && !trap.awaitsCommitOf(conversation.connection)) continue;
      const index = statements.findIndex((text) => trap.springsAt(conversation.connection, text));
      if (index >= 0) sprung ??= { action: trap.action, index };
    }
    if (!sprung) return this.#send(message);

    const { action, index } = sprung;
    await this.#untilAnswered();
    if (action.type === "lose-answer") return this.#loseAnswer(message, action.onLost);
    const held = index > 0 ? await this.#runStartOfQuery(message, index) : message;
    if (!held) return;
    action.onHeld(conversation.connection);
    if ((await action.fate) === "send") this.#send(held);
    else this.#hangUp();
  }

  /** A prepared statement takes its snapshot at the Bind, or at a Parse that comes along with it. */
  async #statementsStartedBy(message: Buffer): Promise<string[]> {
    const { conversation, traps } = this.#options;
    const body = bodyOf(message);
    switch (typeOf(message)) {
      case "Q":
        return splitStatements(body.sql().text);
      case "P": {
        const name = body.name();
        const next = wholeMessages(this.#pending, 2).find((other) => typeOf(other) !== "D");
        this.#bindIsCounted = next !== undefined && typeOf(next) === "B" && statementBoundBy(next) === name;
        return this.#bindIsCounted ? [body.sql().text] : [];
      }
      case "B": {
        const isCounted = this.#bindIsCounted;
        this.#bindIsCounted = false;
        return isCounted ? [] : [conversation.preparedText(statementBoundBy(message))];
      }
      case "S":
        // Outside a transaction block, it is the Sync that commits.
        if (![...traps].some((trap) => trap.awaitsCommitOf(conversation.connection))) return [];
        await this.#untilAnswered();
        return conversation.isInBlock ? [] : ["COMMIT"];
      default:
        return [];
    }
  }

  #untilAnswered(): Promise<void> {
    const { conversation } = this.#options;
    // The server keeps its answers back until a Sync or a Flush.
    if (!conversation.isAnswered) this.#send(FLUSH);
    return conversation.untilAnswered();
  }

  /**
   * Runs the statements of a simple query that come before the held one, and gives the rest, or nothing when one of
   * them failed. Outside a transaction block a cut would commit the first part, so there the whole query is held.
   */
  async #runStartOfQuery(message: Buffer, count: number): Promise<Buffer | undefined> {
    const { client, conversation } = this.#options;
    const bytes = message.subarray(HEADER_BYTES, -1);
    const text = bytes.toString();
    const statements = splitStatements(text);
    const start = statements.slice(0, count).map(factsOf);
    const control = start.findLast(({ control }) => control && control !== "savepoint")?.control;
    const isWhole = message.length === sizeOfMessage(message) && isUtf8(bytes) && factsOf(text).parsed;
    const copies = start.some(({ writes }) => writes.some(({ verb }) => verb === "copy"));
    const isInBlock = control ? control === "begin" : conversation.isInBlock;
    const isBetweenTransactions = start.at(-1)?.control === "commit";
    if (!isWhole || copies || !(isInBlock || isBetweenTransactions)) return message;

    const answers = await this.#exchange(query(statements.slice(0, count)));
    const failed = answers.some((answer) => typeOf(answer) === "E");
    client.write(Buffer.concat(answers.filter((answer) => failed || typeOf(answer) !== "Z")));
    return failed ? undefined : query(statements.slice(count));
  }

  /** A statement that fails, or that leaves its transaction open, is answered as usual. */
  async #loseAnswer(message: Buffer, onLost: () => void): Promise<void> {
    const following = typeOf(message) === "Q" || typeOf(message) === "S" ? [] : wholeMessages(this.#pending);
    const sync = following.findIndex((other) => typeOf(other) === "S");
    const rest = Buffer.concat(following.slice(0, sync + 1));
    this.#take(rest.length);
    this.#bindIsCounted &&= sync < 0;
    const sent = Buffer.concat([message, rest]);
    if (sync < 0 && !"QS".includes(typeOf(message))) return this.#send(sent);

    const answers = await this.#exchange(sent);
    const isRefusal = (answer: Buffer): boolean =>
      typeOf(answer) === "E" || (typeOf(answer) === "C" && bodyOf(answer).name() === "ROLLBACK");
    if (answers.length === 0 || answers.some(isRefusal) || this.#options.conversation.isInBlock) {
      this.#options.client.write(Buffer.concat(answers));
    } else {
      onLost();
      this.#hangUp();
    }
  }

  /** Sends messages that end in a Sync or a simple query, and keeps their answers from the app. */
  async #exchange(messages: Buffer): Promise<Buffer[]> {
    const { client, server, conversation } = this.#options;
    const chunks: Buffer[] = [];
    const keep = (chunk: Buffer): void => void chunks.push(chunk);
    server.unpipe(client).on("data", keep).resume();
    this.#send(messages);
    await conversation.untilAnswered();
    server.off("data", keep).pipe(client);
    return wholeMessages(Buffer.concat(chunks));
  }

  #hangUp(): void {
    this.#options.client.destroy();
    this.#options.server.destroy();
  }
}

function statementBoundBy(bind: Buffer): string {
  const body = bodyOf(bind);
  body.name();
  return body.name();
}
