import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { LIKE_A_BROWSER } from "./localhost.ts";

const CONNECT_TIMEOUT_MS = 1000;

/** Below the range from which systems give ports to outgoing connections, and above those that browsers refuse. */
const PORTS = { from: 10_100, to: 32_700 };
const MAX_PICKS = 50;

/**
 * A loopback port for a process that will listen on it later, and again after each restart. The same number is held
 * for UDP meanwhile, which keeps other runs of Gauntlet off it and is no obstacle to that process.
 */
export async function freePort(): Promise<number> {
  for (let picks = 1; ; picks++) {
    const port = randomInt(PORTS.from, PORTS.to);
    const reservation = createSocket("udp4").unref();
    try {
      await once(reservation.bind(port, "127.0.0.1"), "listening");
      const server = createServer().listen(port, "127.0.0.1");
      await once(server, "listening");
      await new Promise((resolve) => server.close(resolve));
      return port;
    } catch (error) {
      reservation.close();
      if (picks === MAX_PICKS) throw error;
    }
  }
}

/** Whether something accepts connections there. Nothing is sent to it. */
export async function isListening(port: number, host = "127.0.0.1"): Promise<boolean> {
  const socket = connect({ ...LIKE_A_BROWSER, port, host });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Takes a host name or an address, as a URL or Postgres writes it. A socket's folder counts too. */
export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost|(::ffff:)?127(\.\d+){3}|\[?::1\]?|\/.*)$/i.test(host);
}
