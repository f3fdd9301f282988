/** One number for all the rows that a check judges, whatever their order, to tell whether a run has changed any. */
import { createHash } from "node:crypto";
import type { Check } from "../../project/check.ts";
import type { CheckEnvironment } from "../outcome.ts";
import { sourcesOn } from "./source.ts";
import { sourcesOf } from "./tables-read.ts";
import { inTransaction } from "./transaction.ts";

const asText = (_: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);

/** No rows, and rows that cannot be read, are both 0. Throws only when the signal aborts. */
export async function digestRows(check: Check, environment: CheckEnvironment): Promise<bigint> {
  if (check.kind === "corpus") return 0n;
  let digest = 0n;
  const add = (row: unknown): void => {
    digest += createHash("sha1").update(JSON.stringify(row, asText)).digest().readBigUInt64BE();
  };
  try {
    await inTransaction(environment, "read only", async (client) => {
      const open = sourcesOn(client, environment);
      for (const [option, rows] of sourcesOf(check)) await open(option, rows).scan(() => add);
    });
    return digest;
  } catch {
    environment.signal.throwIfAborted();
    return 0n;
  }
}
