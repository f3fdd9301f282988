/**
 * Some of what a request depends on lives outside Postgres, where no rewind reaches. A renewal gets round that for each
 * request as it is sent, which is much cheaper than restarting the app.
 */
import { randomBytes } from "node:crypto";
import pg from "pg";
import { exchangesOf, type JourneyRun } from "../../journey/journey-run.ts";
import type { TableShape } from "../../model/tables.ts";
import type { RawRequest } from "../../record/http/exchange.ts";
import { withFreshTokens } from "../../record/requests/fresh-tokens.ts";
import { cookiesOf, tokenHeadersOf, withHeaders } from "../../record/requests/headers.ts";
import type { Renewal, Replayer } from "../replayer.ts";
import type { WriteRequest } from "./write-request.ts";

const MIN_TOKEN_CHARS = 24;
const RENAMED_CHARS = 8;
const READS_TO_BE_STEADY = 2;

/**
 * The ways to send this request again, in the order to try them. No renewal comes last: a stale cache or a spent token
 * may spoil a trial although the control passed.
 */
export function renewalsFor(journeyRun: JourneyRun, request: WriteRequest): { renewal?: Renewal }[] {
  const raw = request.exchange.request;
  const session = sessionColumn(journeyRun, raw);
  const renamed = session && renamedSession(session);
  const hasBoth = raw.headers.authorization !== undefined && raw.headers.cookie !== undefined;
  const ofSession = renamed ? [renamed, ...(hasBoth ? [withoutCookies(renamed)] : [])] : [];
  return [...[...ofSession, freshFormTokens(journeyRun, request)].map((renewal) => ({ renewal })), {}];
}

/** A signed cookie may hold the same token as the header, under its old name. */
function withoutCookies(renewal: Renewal): Renewal {
  return {
    ...renewal,
    apply: async (request, replayer) => withHeaders(await renewal.apply(request, replayer), { cookie: undefined }),
  };
}

/** For one-time tokens: the page that gave one is read again. */
export function freshFormTokens(journeyRun: JourneyRun, { exchange }: WriteRequest): Renewal {
  const earlier = exchangesOf(journeyRun, exchange).filter(({ event }) => event.at < exchange.event.at);
  /** For each rewound state, how often a request's tokens were still the same in it. */
  const timesUnchanged = new WeakMap<Replayer, Map<RawRequest, number>>();
  return {
    of: "form token",
    async apply(request, replayer) {
      const counts = timesUnchanged.get(replayer) ?? new Map<RawRequest, number>();
      timesUnchanged.set(replayer, counts);
      const times = replayer.isAsRewound ? (counts.get(request) ?? 0) : undefined;
      if (times === READS_TO_BE_STEADY) return request;
      const fresh = await withFreshTokens(request, earlier, (read) => replayer.send(read));
      if (times !== undefined) counts.set(request, fresh === request ? times + 1 : 0);
      return fresh;
    },
  };
}

interface SessionColumn {
  table: TableShape;
  column: string;
}

/** For sessions that are cached by their token: it gets another ending in its row and in the request, so no cache knows it. */
function renamedSession({ table, column }: SessionColumn): Renewal {
  const name = pg.escapeIdentifier(column);
  const rename = `update ${table.sqlName} set ${name} = $2 where ${name}::text like $1`;
  return {
    of: "session",
    async apply(request, { rig, renewed }) {
      let { headers } = request;
      for (const token of tokensIn(request)) {
        const stem = token.slice(0, -RENAMED_CHARS);
        if (!renewed.has(stem)) {
          const fresh = stem + randomBytes(RENAMED_CHARS / 2).toString("hex");
          const { rowCount } = await rig.sandbox.pool.query(rename, [`${stem.replace(/[\\%_]/g, "\\$&")}%`, fresh]);
          renewed.set(stem, rowCount ? fresh : token);
        }
        const swapped = Object.entries(headers).map(([header, text]) => [
          header,
          typeof text === "string" ? text.replaceAll(token, () => renewed.get(stem) ?? token) : text,
        ]);
        headers = Object.fromEntries(swapped);
      }
      return withHeaders(request, headers);
    },
  };
}

/** Where the journey stored, just as it is, a token that the request carries. Nothing may point at it or compare it. */
function sessionColumn({ steps, rig }: JourneyRun, request: RawRequest): SessionColumn | undefined {
  const tokens = tokensIn(request);
  for (const { table, rows } of steps.flatMap(({ changes }) => changes).filter(({ table }) => rig.scratch.has(table))) {
    const shape = rig.state.shapes().get(table);
    const cells = rows.flatMap(({ after }) => Object.entries(after ?? {}));
    const [column] = cells.find(([, value]) => value !== null && tokens.includes(value)) ?? [];
    if (shape && column) return { table: shape, column };
  }
  return undefined;
}

function tokensIn(request: RawRequest): string[] {
  return [...tokenHeadersOf(request), ...cookiesOf(request)]
    .map(({ value }) => value)
    .filter(({ length }) => length >= MIN_TOKEN_CHARS);
}
