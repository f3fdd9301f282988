/** A visitor who is not signed in. Where the app guards against forged requests, they first get a token of their own. */

import { exchangesOf } from "../../journey/journey-run.ts";
import type { SavedState } from "../../journey/rig/app-state.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { carriedBy } from "../../record/requests/carried.ts";
import { fieldsOf } from "../../record/requests/fields.ts";
import { tokenHeadersOf } from "../../record/requests/headers.ts";
import { namesForgeryToken } from "../../record/requests/hints.ts";
import { anonymous, asSession, missingTokens, Session } from "../../record/requests/session.ts";
import type { Replayer } from "../replayer.ts";
import { readsAmong } from "./pages.ts";

export interface Nobody {
  request: RawRequest;
  from?: SavedState;
  /** They have no token of their own, so a refusal may be for that alone. */
  lacksToken: boolean;
}

export async function bringNobody(replayer: Replayer): Promise<Nobody> {
  const { journeyRun, request } = replayer.options;
  const raw = request.exchange.request;
  const isGuarded = [...fieldsOf(raw), ...tokenHeadersOf(raw)].some(({ name }) => namesForgeryToken(name));
  const bare = { request: anonymous(raw), lacksToken: isGuarded };
  const journey = exchangesOf(journeyRun, request.exchange);
  const givers = journey.filter((page) => carriedBy(page).some(({ name }) => namesForgeryToken(name)));
  // The earliest is the likeliest to be open to all.
  const [read] = isGuarded ? readsAmong(givers, 0) : [];
  if (!read) return bare;

  await replayer.rewind();
  const actor = Session.of(journey);
  const visitor = Session.of([await replayer.send(asSession(read.request, actor, new Session()))]);
  if (missingTokens(raw, actor, visitor).some(namesForgeryToken)) return bare;
  await replayer.rig.quiet.settle(0);
  return { request: asSession(raw, actor, visitor), from: await replayer.rig.state.save(), lacksToken: false };
}
