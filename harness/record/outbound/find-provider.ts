/** A provider answers at its sandbox's URL, or at a stand-in that is started here. */

import { standInEnvironment } from "../../app/environment.ts";
import type { ProviderConfig } from "../../project/config.ts";
import { UsageError } from "../../support/errors.ts";
import { freePort, isListening } from "../../support/process/ports.ts";
import { startProcess } from "../../support/process/start-process.ts";
import { waitUntilReady } from "../../support/process/wait-until-ready.ts";
import { LOOPBACK } from "../listen.ts";
import type { ObserverContext } from "../observer.ts";

const STAND_IN_READY_MS = 60_000;

export interface Provider {
  url: string;
  /** False once a stand-in has ended by itself. */
  isUp(): boolean;
}

async function startStandIn(name: string, command: string, context: ObserverContext): Promise<Provider> {
  const port = await freePort();
  const env = { ...(await standInEnvironment(context.target)), PORT: String(port) };
  const process = startProcess({ command, cwd: context.target.root, env });
  context.teardown.add(() => process.stop());
  let host = LOOPBACK;
  await waitUntilReady({
    name: `The stand-in for "${name}"`,
    async probe() {
      if (await isListening(port)) return true;
      // A server that listens on `localhost` may get the IPv6 address alone.
      if (await isListening(port, "::1")) host = "[::1]";
      return host !== LOOPBACK;
    },
    process,
    timeoutMs: STAND_IN_READY_MS,
    fix: `Make providers.${name}.command listen on the port in PORT.`,
    signal: context.signal,
  });
  let up = true;
  void process.exited.then(({ stopped }) => {
    up = stopped;
  });
  return { url: `http://${host}:${port}`, isUp: () => up };
}

export async function findProvider(name: string, config: ProviderConfig, context: ObserverContext): Promise<Provider> {
  const { command, url = "" } = config;
  if (command !== undefined) return startStandIn(name, command, context);
  context.secrets.learnUrl(url);
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return { url, isUp: () => true };
  throw new UsageError({
    seen: `providers.${name}.url is ${url ? "not an http or https URL" : "not set"}.`,
    why: "The app's calls to this provider would have nowhere to go.",
    fix: "Give the URL of the provider's sandbox, or a `command` that starts a stand-in.",
  });
}
