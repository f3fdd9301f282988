import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import type { Teardown } from "../support/process/teardown.ts";

export const LOOPBACK = "127.0.0.1";

/** Listens on a free loopback port. The teardown drops open connections, since an app's pool never lets go. */
export async function listenOnLoopback(server: Server, teardown: Teardown): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  teardown.add(async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of sockets) socket.destroy();
    await closed;
  });
  await once(server.listen(0, LOOPBACK), "listening");
  return (server.address() as AddressInfo).port;
}
