/** A finding as the user names it. The ledger has the last word on ids, because people may renumber its entries. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../../support/errors.ts";
import { uniqueBy } from "../../support/group.ts";
import { type Repro, readRepro, readReproFile, reproFilesNamed } from "../repro/repro-file.ts";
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

/**
 * A repro that the ledger does not list, such as one that somebody sent, goes by its file's name or path. Failing
 * that, it is looked for in `runFolders`, where a run with `--no-audit` keeps its own. The first that has it counts.
 */
export async function reproNamed(root: string, name: string, runFolders: readonly string[] = []): Promise<Repro> {
  if (name.endsWith(".yaml")) return reproAt(name, root);
  const entry = entryNamed(await readLedger(root), name);
  if (entry?.reproFile && existsSync(join(root, entry.reproFile)))
    return { ...readReproFile(root, entry.reproFile), id: entry.id };
  const wanted = entry?.fingerprint ?? name;
  const home = [root, ...runFolders].find((folder) => reproFilesNamed(folder, wanted).length > 0) ?? root;
  return entry ? { ...readRepro(home, wanted, entry.id), id: entry.id } : readRepro(home, wanted);
}

function reproAt(path: string, root: string): Repro {
  const file = [resolve(path), resolve(root, path)].find((one) => statSync(one, { throwIfNoEntry: false })?.isFile());
  if (file) return readReproFile(dirname(file), basename(file));
  throw new UsageError({ seen: `There is no file ${path}.`, fix: "Give a repro's path, or a finding's id." });
}
