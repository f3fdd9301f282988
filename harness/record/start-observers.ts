/** Starts every observer that the target can have, and joins them into one. */

import type { Recorder } from "../model/events.ts";
import type { Target } from "../project/target.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { UsageError } from "../support/errors.ts";
import { openOrUndo } from "../support/process/teardown.ts";
import { observeLogs } from "./logs/log-observer.ts";
import { observeMail } from "./mail/mail-observer.ts";
import { absentObserver, type Observer, type ObserverContext, type Variables } from "./observer.ts";
import type { Observers } from "./observers.ts";
import { observeOutbound } from "./outbound/outbound-observer.ts";
import { observeSql } from "./sql/sql-observer.ts";
import { loadSqlParser } from "./sql/statement-facts.ts";
import { observeTraces } from "./traces/trace-observer.ts";

const NOT_STARTED_HERE = "Gauntlet does not start this app, so it cannot route it through an observer.";

export interface ObserverOptions {
  target: Target;
  record: Recorder;
  secrets: Secrets;
  /** Cuts the start short. Observers that have started run until `close`. */
  signal?: AbortSignal | undefined;
}

/** The observers that work by setting the app's environment. */
interface Routed extends Pick<Observers, "injectProviderFault" | "sql"> {
  observers: Observer[];
}

async function startRouted(context: ObserverContext): Promise<Routed> {
  const outbound = await observeOutbound(context);
  const sql = observeSql(context);
  const observers = [sql, await observeTraces(context), outbound, await observeMail(context)];
  return { observers, sql: sql.control, injectProviderFault: outbound.injectProviderFault };
}

const UNROUTED: Routed = {
  observers: (["sql", "spans", "outbound", "mail"] as const).map((name) => absentObserver(name, NOT_STARTED_HERE)),
  sql: undefined,
  injectProviderFault(provider) {
    const seen = `No fault can be injected into "${provider}".`;
    throw new UsageError({ seen, why: NOT_STARTED_HERE, fix: "Choose a target with `app.command`." });
  },
};

export function startObservers({ target, record, secrets, signal }: ObserverOptions): Promise<Observers> {
  return openOrUndo(async (teardown): Promise<Observers> => {
    await loadSqlParser();
    const context = { target, record, secrets, signal, teardown };
    const routed = target.app.command === undefined ? UNROUTED : await startRouted(context);
    const observers = [...routed.observers, await observeLogs(context)];
    signal?.throwIfAborted();

    let closing: Promise<void> | undefined;
    return {
      async instrument(process, databaseUrl, witness) {
        const variables: Variables = { DATABASE_URL: databaseUrl };
        for (const observer of observers)
          Object.assign(variables, await observer.variables?.(process, databaseUrl, witness));
        return variables;
      },
      inFlight: () => observers.flatMap((observer) => observer.inFlight?.() ?? []),
      injectProviderFault: routed.injectProviderFault,
      sql: routed.sql,
      sources: () =>
        observers.map(({ name, blindSpot }) => {
          const reason = blindSpot();
          return reason === undefined ? { name, observed: true } : { name, observed: false, reason };
        }),
      close: () => (closing ??= teardown.close()),
    };
  });
}
