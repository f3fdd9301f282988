/** One proxied connection. Bytes are passed on and read on the side, so a fault in reading never reaches the app. */
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { blockedNotice } from "../../app/guard/outside/fence.ts";
import { messageOf } from "../../support/errors.ts";
import { signInIfBound } from "./channel-binding.ts";
import type { Conversation } from "./conversation.ts";
import type { DatabaseAddress } from "./database-address.ts";
import { type Framer, frame } from "./framer.ts";
import { Gate } from "./gate.ts";
import { type Adopt, connectToServer, greetClient } from "./handshake.ts";
import { withOptions } from "./startup-options.ts";
import type { AnyTrap } from "./trap.ts";

export interface Relay {
  address: DatabaseAddress;
  /** On a server that is not Gauntlet's own, the one database that may be reached. */
  onlyDatabase: string | undefined;
  conversation: Conversation;
  traps: ReadonlySet<AnyTrap>;
  /** What to add to the options in the client's startup message. */
  serverOptions(): string | undefined;
  onUnreachable(reason: string): void;
  onUnreadable(reason: string): void;
}

/** The app's driver prints this as it would the server's own refusal. */
function refusal(reason: string): Buffer {
  const fields = ["SFATAL", "VFATAL", "C08001", `MGauntlet's SQL proxy could not reach the database: ${reason}`];
  return frame("E", Buffer.from(`${fields.join("\0")}\0\0`));
}

function pipeAndRead(client: Socket, server: Socket, { conversation, traps, onUnreadable }: Relay): void {
  let readable = true;
  const readWith = (framer: Framer) => (chunk: Buffer) => {
    try {
      if (readable) framer.push(chunk);
    } catch (error) {
      readable = false;
      conversation.abandon();
      onUnreadable(messageOf(error));
    }
  };
  const gate = new Gate({ client, server, conversation, traps, read: readWith(conversation.fromClient) });
  client.pipe(gate).on("error", (error) => {
    onUnreadable(messageOf(error));
    client.destroy();
  });
  server.pipe(client);
  server.on("data", readWith(conversation.fromServer));
}

function requireDatabase(startup: Buffer, allowed: string | undefined): void {
  const fields = startup.toString("utf8", 8).split("\0");
  const given = (name: string): string | undefined =>
    fields.findLast((_, at) => at % 2 === 1 && fields[at - 1] === name);
  const wanted = given("database") || given("user");
  if (allowed !== undefined && wanted !== allowed) throw new Error(blockedNotice("Postgres", `/${wanted}`));
}

/** Settles when the app's side has closed. */
export async function relay(socket: Socket, options: Relay): Promise<void> {
  const closed = new Promise((resolve) => socket.once("close", resolve));
  const legs: Socket[] = [];
  const adopt: Adopt = (leg) => {
    legs.push(leg);
    if (socket.destroyed) leg.destroy();
    // An error is followed by `close`, which is what gets acted on.
    return leg.on("error", () => {});
  };
  void closed.then(() => {
    for (const leg of legs) leg.destroy();
  });

  try {
    const { client, opening, cancels } = await greetClient(adopt(socket), adopt);
    try {
      if (!cancels) requireDatabase(opening, options.onlyDatabase);
      const server = await connectToServer(options.address, adopt);
      const added = cancels ? undefined : options.serverOptions();
      server.write(added ? withOptions(opening, added) : opening);
      if (!cancels && server instanceof TLSSocket) server.unshift(await signInIfBound(client, server));
      server.once("close", () => client.destroySoon());
      pipeAndRead(client, server, options);
    } catch (error) {
      if (!client.destroyed) options.onUnreachable(messageOf(error));
      client.resume().end(refusal(messageOf(error)));
    }
  } catch {
    // Whatever connected was no Postgres client: a port probe, say.
    socket.destroy();
  }
  await closed;
  options.conversation.end();
}
