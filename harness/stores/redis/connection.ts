/** One of Gauntlet's own connections to Redis. Keys and values may be any bytes, so they travel as Latin-1 strings. */
import { messageOf, RigFault } from "../../support/errors.ts";
import type { Teardown } from "../../support/process/teardown.ts";
import type { RedisAddress } from "./server.ts";

export type Command = (string | number)[];
/** A command that failed inside a transaction gives an Error. */
export type Reply = string | number | null | Error | Reply[];

export interface Connection {
  send(command: Command): Promise<Reply>;
  /** Runs the commands as one transaction, and gives their replies. */
  atomically(commands: Command[]): Promise<Reply[]>;
  /** Likewise, in one logical database. */
  inDatabase(database: number, commands: Command[]): Promise<Reply[]>;
  /** From here on, the connection does nothing but hear every command that the server runs. */
  monitor(onLine: (line: string) => void): Promise<void>;
}

export async function connectTo(address: RedisAddress, teardown: Teardown): Promise<Connection> {
  // The library is large, and most runs have no Redis.
  const { createClient, RESP_TYPES } = await import("@redis/client");
  const client = createClient({ RESP: 2, socket: { ...address, reconnectStrategy: false }, disableClientInfo: true });
  // The next command reports it.
  client.on("error", () => {});
  await client.connect();
  teardown.add(() => client.isOpen && client.destroy());

  const options = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer }, timeout: undefined };
  async function send(command: Command): Promise<Reply> {
    const parts = command.map((part) => Buffer.from(String(part), "latin1"));
    try {
      return decoded(await client.sendCommand(parts, options));
    } catch (cause) {
      const seen = `The throwaway Redis did not answer ${command[0]}: ${messageOf(cause)}`;
      throw new RigFault({ seen, fix: "Keep the app from stopping Redis or changing who may use it." }, { cause });
    }
  }
  const atomically = async (commands: Command[]): Promise<Reply[]> =>
    (await Promise.all([["MULTI"], ...commands, ["EXEC"]].map(send))).at(-1) as Reply[];
  return {
    send,
    atomically,
    inDatabase: async (database, commands) => (await atomically([["SELECT", database], ...commands])).slice(1),
    monitor: (onLine) => client.monitor((line) => onLine(String(line))),
  };
}

/** The strings of a list reply. A key of another type gives none. */
export function stringsOf(reply: Reply | undefined): string[] {
  return Array.isArray(reply) ? reply.filter((item) => typeof item === "string") : [];
}

/** `[a, 1, b, 2]` as `[[a, 1], [b, 2]]`. */
export function pairsOf<T>(items: T[]): [T, T][] {
  return items.flatMap((item, index): [T, T][] => (index % 2 === 1 ? [[items[index - 1] as T, item]] : []));
}

export function asUtf8(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

function decoded(reply: unknown): Reply {
  if (Buffer.isBuffer(reply)) return reply.toString("latin1");
  return Array.isArray(reply) ? reply.map(decoded) : (reply as Reply);
}
