/** A finding as the user names it. The ledger has the last word on ids, because people may renumber its entries. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../support/errors.ts";
import { uniqueBy } from "../../support/group.ts";
import { type Repro, readRepro, readReproFile } from "../repro/repro-file.ts";
import { LEDGER_FILE } from "./ledger-file.ts";
import { fingerprintsOf } from "./match-entries.ts";
import { type LedgerEntry, readLedger } from "./read-ledger.ts";

/** `name` is an id or a fingerprint. Only Gauntlet's own entries are looked at. */
export function entryNamed(entries: readonly LedgerEntry[], name: string): LedgerEntry | undefined {
  const wanted = name.trim();
  const named = entries.filter(
    (entry) =>
      entry.fingerprint !== null && (entry.id === wanted.toUpperCase() || fingerprintsOf(entry).includes(wanted)),
  );
  const distinct = uniqueBy(named, ({ fingerprint }) => fingerprint);
  if (distinct.length <= 1) return distinct[0];
  throw new UsageError({
    seen: `More than one finding in ${LEDGER_FILE} is named ${wanted}.`,
    fix: `Renumber one, or name it by its fingerprint: ${distinct.map(({ fingerprint }) => fingerprint).join(" or ")}.`,
  });
}

/** A repro that the ledger does not list, such as one that somebody sent, goes by its file's name. */
export async function reproNamed(root: string, name: string): Promise<Repro> {
  const entry = entryNamed(await readLedger(root), name);
  if (!entry) return readRepro(root, name);
  const { id, fingerprint, reproFile } = entry;
  if (reproFile && existsSync(join(root, reproFile))) return { ...readReproFile(root, reproFile), id };
  return { ...readRepro(root, fingerprint ?? id, id), id };
}
