/** `gauntlet serve`: the prompt writer as a page and an HTTP API, until it is stopped. */
import { type AddressInfo, isIPv6 } from "node:net";
import { readDefaults } from "../agents/prompt/model/settings.ts";
import { accessFor } from "../agents/prompt/server/access.ts";
import { startServer } from "../agents/prompt/server/server.ts";
import { UsageError } from "../support/errors.ts";

export interface ServeOptions {
  host?: string;
  port?: string;
  allowHost?: string[];
}

const MAX_PORT = 65_535;

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new UsageError({ seen: `--port "${text}" is not a port.`, fix: `Give a whole number from 0 to ${MAX_PORT}.` });
}

export async function serve(options: ServeOptions): Promise<void> {
  // To Node an empty host means every interface.
  const host = options.host || "127.0.0.1";
  const defaults = readDefaults(process.env);
  const givenToken = process.env.GAUNTLETX_TOKEN?.trim() || undefined;
  const access = accessFor(host, options.allowHost ?? [], givenToken);
  const server = await startServer(host, portOf(options.port ?? "7332"), defaults, access);
  // Not `once`: a second signal, which npx and some libraries send on, would kill the process as it closes.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => server.close().closeAllConnections());

  const address = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  console.log(`The prompt writer is at ${address}`);
  if (givenToken) console.log("It asks for the token in GAUNTLETX_TOKEN.");
  else if (access.token) console.log(`It asks for a token. This link carries it: ${address}/#token=${access.token}`);
  if (!defaults.url) console.log("GAUNTLETX_VLLM_URL is not set, so prompts come from templates.");
}
