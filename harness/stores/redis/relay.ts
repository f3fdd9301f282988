/** Each of the app's processes reaches Redis through a port of its own, which tells who waits there for jobs. */
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Teardown } from "../../support/process/teardown.ts";
import type { RedisAddress } from "./server.ts";

const ASKS_FOR_WORK = /\r\n(?:b[lrz]m?pop\w*|blmove|xreadgroup)\r\n/i;

export async function startRelay(to: RedisAddress, onWaiting: () => void, teardown: Teardown): Promise<RedisAddress> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    const redis = connect({ ...to, noDelay: true });
    for (const [one, other] of [[client, redis] as const, [redis, client] as const]) {
      sockets.add(one);
      one.pipe(other);
      one.on("error", () => other.destroy());
      one.once("close", () => sockets.delete(one));
    }
    client.on("data", (chunk: Buffer) => ASKS_FOR_WORK.test(chunk.toString("latin1", 0, 64)) && onWaiting());
  });
  teardown.add(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { host: "127.0.0.1", port: (server.address() as AddressInfo).port };
}
