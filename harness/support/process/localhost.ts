/** Browsers send `localhost` and every name under it to this machine, whatever the system's resolver says. So do we. */
import { type LookupAddress, lookup } from "node:dns";
import type { LookupFunction } from "node:net";

const LOOPBACK: LookupAddress[] = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

export function isUnderLocalhost(host: string): boolean {
  return /(^|\.)localhost\.?$/i.test(host);
}

const lookUpLikeBrowser: LookupFunction = (host, options, done) => {
  if (isUnderLocalhost(host)) process.nextTick(done, null, LOOPBACK);
  else lookup(host, options, done);
};

/** Options for a connection or an agent. Both addresses are tried, since a server may listen on either alone. */
export const LIKE_A_BROWSER = { lookup: lookUpLikeBrowser, autoSelectFamily: true } as const;
