import type { Walk } from "../../journey/walk.ts";
import { withFreshTokens } from "../../record/requests/fresh-tokens.ts";
import type { ReplayerOptions } from "../replayer.ts";
import type { WriteRequest } from "./write-request.ts";

/** For an app that hands out one-time tokens and keeps them outside Postgres: the page that gave one is read again. */
export function renewTokens({ steps }: Walk, { exchange }: WriteRequest): ReplayerOptions["renew"] {
  const earlier = steps
    .flatMap(({ sends }) => sends.map((send) => send.exchange))
    .filter(({ event }) => event.at < exchange.event.at);
  return (request, replayer) => withFreshTokens(request, earlier, (read) => replayer.send(read));
}
