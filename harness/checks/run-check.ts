/** Runs one check on one read-only snapshot. Whatever keeps it from a verdict makes it unverified, with the reason. */
import pg from "pg";
import type { Check, Shadow } from "../project/check.ts";
import { quoteData } from "../secrets/quoted-rows.ts";
import { GauntletError, messageOf } from "../support/errors.ts";
import { Unverifiable } from "./compare/unverifiable.ts";
import { judgeInvariant } from "./invariant.ts";
import { type CheckEnvironment, type CheckOutcome, unverified } from "./outcome.ts";
import { type OpenSource, sourcesOn } from "./read/source.ts";
import { inTransaction } from "./read/transaction.ts";
import { findDisputed } from "./shadow/find-disputed.ts";
import { narrowQueries } from "./shadow/narrow.ts";
import { reconcile } from "./shadow/reconcile.ts";

const READ_ONLY_TRANSACTION = "25006";
const DATA_EXCEPTION = "22";
const INSUFFICIENT_PRIVILEGE = "42501";

/** Throws only when the signal aborts. */
export async function runCheck(check: Check, environment: CheckEnvironment): Promise<CheckOutcome> {
  try {
    return await inTransaction(environment, "read only", async (client) => {
      if (check.kind === "corpus") {
        const { runCorpus } = await import("./corpus/run-corpus.ts");
        return runCorpus(check, client, environment);
      }
      const open = sourcesOn(client, environment);
      if (check.kind === "invariant") return judgeInvariant(check, open("over", check.over));
      return runShadow(check, open, environment.signal);
    });
  } catch (error) {
    environment.signal.throwIfAborted();
    const code = error instanceof pg.DatabaseError ? (error.code ?? null) : null;
    return { ...unverified(reasonFor(error)), threw: { code } };
  }
}

async function runShadow(shadow: Shadow, open: OpenSource, signal: AbortSignal): Promise<CheckOutcome> {
  const sides = { actual: open("actual", shadow.actual), from: open("from", shadow.from) };
  const { outcome, tally, copied } = await reconcile(shadow, sides, signal);
  if (outcome.verdict !== "broken") return outcome;
  const narrowed = narrowQueries(shadow, tally, copied);
  const found = narrowed && (await findDisputed(shadow, open("from", narrowed.from), tally));
  // Only an extra row has no `from` row. Otherwise Postgres spells the key in another way, as it does an `inet`.
  const isFound = found?.disputed.length || [...tally.wrongKeys.values()].every((problem) => problem === "extra");
  if (found && isFound) return { ...outcome, ...found, narrowed };
  return { ...outcome, ...(await findDisputed(shadow, sides.from, tally)) };
}

function reasonFor(error: unknown): string {
  if (error instanceof Unverifiable) return error.message;
  if (error instanceof GauntletError) return `${error.explanation.seen} ${error.explanation.fix}`;
  if (!(error instanceof pg.DatabaseError)) return `It threw: ${messageOf(error)}`;
  if (error.code === READ_ONLY_TRANSACTION) return `A check may only read: ${error.message}.`;
  if (error.code === INSUFFICIENT_PRIVILEGE) {
    return `It may not read every row: ${error.message}. Connect as a role that can, with BYPASSRLS under row security.`;
  }
  const quotesValue = error.code?.startsWith(DATA_EXCEPTION);
  return `Its query failed: ${quotesValue ? error.message.replace(/".*"/s, quoteData) : error.message}.`;
}
