/** Could there be a server at this address? It is never asked: a port is only tried for being free, and a name looked up. */
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { isLoopback } from "../../../support/process/ports.ts";
import { within } from "../../../support/process/within.ts";
import type { Address } from "./store-kind.ts";

const LOOKUP_MS = 2000;
const RESERVED_NAME = /(?:^|\.)(?:example(?:\.(?:com|org|net))?|invalid)$/i;

async function isTaken(port: number, host: string): Promise<boolean> {
  const server = createServer().listen({ port, host, exclusive: true });
  try {
    await once(server, "listening");
    await new Promise((resolve) => server.close(resolve));
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EADDRINUSE";
  }
}

export async function mayBeInUse({ host, port }: Address): Promise<boolean> {
  if (host.startsWith("/")) return existsSync(host);
  if (RESERVED_NAME.test(host)) return false;
  if (!isLoopback(host)) {
    const isKnown = lookup(host).then(
      () => true,
      () => false,
    );
    return (await within(LOOKUP_MS, isKnown)) ?? true;
  }
  // Some systems let a loopback address be bound beside a server that listens on every address.
  for (const local of ["127.0.0.1", "::1", "0.0.0.0", "::"]) if (await isTaken(port, local)) return true;
  return false;
}
