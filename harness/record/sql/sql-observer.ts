/** Each process gets a proxy of its own, so the port that a connection came in by says whose it is. */
import { createServer } from "node:net";
import type { SqlWitness } from "../../model/sql-witness.ts";
import { parseDatabaseUrl } from "../../stores/postgres/server/database-url.ts";
import { listenOnLoopback } from "../listen.ts";
import type { Observer, ObserverContext } from "../observer.ts";
import { Conversation } from "./conversation.ts";
import { parseDatabaseAddress } from "./database-address.ts";
import { relay } from "./relay.ts";
import { SqlControl } from "./sql-control.ts";

export function observeSql({ target, record, secrets, teardown }: ObserverContext): Observer & { control: SqlControl } {
  const urlsByProxy = new Map<string, Promise<string>>();
  const conversations = new Set<Conversation>();
  const control = new SqlControl(conversations);
  let connections = 0;
  let transactions = 0;
  let silence: string | undefined = "No statement came through the proxy. The app may not read DATABASE_URL.";
  let gap: string | undefined;

  function converse(process: string, witness?: SqlWitness): Conversation {
    return new Conversation({
      process,
      connection: ++connections,
      nextTransaction: () => ++transactions,
      readRow: secrets.read && ((...row) => secrets.read?.learnRow(...row)),
      record(event) {
        silence = undefined;
        if (event.kind === "sql" && event.command !== null) witness?.ran(event.text, event);
        record(event);
        control.announce(event);
      },
    });
  }

  async function openProxy(process: string, databaseUrl: string, witness?: SqlWitness): Promise<string> {
    secrets.learnUrl(databaseUrl);
    const address = parseDatabaseAddress(databaseUrl, target.root);
    if (!address) {
      gap = "The proxy needs a database URL with one host, so the app was connected directly.";
      return databaseUrl;
    }
    // Half open, because a client may hang up right after a cancel request or a last statement, and both must arrive.
    const server = createServer({ noDelay: true, allowHalfOpen: true }, async (socket) => {
      const conversation = converse(process, witness);
      conversations.add(conversation);
      await relay(socket, {
        address,
        onlyDatabase:
          target.isolation === "throwaway" ? undefined : (parseDatabaseUrl(databaseUrl).database ?? undefined),
        conversation,
        traps: control.trapsOf(process),
        serverOptions: () => witness?.connecting(process),
        onUnreachable(reason) {
          silence &&= `The proxy could not reach the database: ${reason}.`;
        },
        onUnreadable(reason) {
          gap = `The proxy lost track of one of ${process}'s connections: ${reason}.`;
        },
      });
      conversations.delete(conversation);
    });
    return address.urlThrough(await listenOnLoopback(server, teardown));
  }

  return {
    name: "sql",
    control,
    async variables(name, databaseUrl, witness) {
      const proxy = JSON.stringify([name, databaseUrl]);
      const opening = urlsByProxy.get(proxy) ?? openProxy(name, databaseUrl, witness);
      urlsByProxy.set(proxy, opening);
      return { DATABASE_URL: await opening };
    },
    inFlight: () => [...conversations].flatMap((conversation) => conversation.work() ?? []).concat(control.heldWork()),
    blindSpot: () => gap ?? silence,
  };
}
