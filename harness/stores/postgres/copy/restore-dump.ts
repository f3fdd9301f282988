/** Loads the dump with its owners, grants and policies, and without what would tie the copy to another server or run. */
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { RigFault } from "../../../support/errors.ts";
import { runToEnd } from "../../../support/process/run-to-end.ts";
import { clip } from "../../../support/text/words.ts";
import { clientVariables } from "../server/database-url.ts";
import { runSql } from "../server/db.ts";
import { COPY_TIMEOUT_MS, type DumpOptions, JOBS } from "./dump-source.ts";

const ERRORS_SHOWN = 5;
/** The logins of foreign tables, and the triggers of a sweep that is under way on the source. */
const LEFT_OUT = /^\d+; \d+ \d+ (?:USER MAPPING |TRIGGER .* gauntlet_(?:insert|update|delete|truncate|fault) )/;
/** What a newer pg_restore sets for its own session, and an older server does not know. */
const HARMLESS = /parameter "transaction_timeout"/;
const FIX =
  "Use a Postgres of the source's version, with the same extensions, and check that the temporary folder has room.";

type Options = Pick<DumpOptions, "programs" | "progress" | "signal">;

/** Call it once for a dump, before `restoreDump`. */
export async function chooseContents(folder: string, { programs, signal }: Options): Promise<void> {
  const list = listIn(folder);
  await runToEnd({
    name: "Listing the dump",
    command: [join(programs, "pg_restore"), "--list", `--file=${list}`, folder],
    cwd: "/",
    timeoutMs: COPY_TIMEOUT_MS,
    fix: FIX,
    signal,
  });
  const entries = (await readFile(list, "latin1")).split("\n");
  await writeFile(list, entries.filter((entry) => !LEFT_OUT.test(entry)).join("\n"), "latin1");
}

export async function restoreDump(folder: string, url: string, { programs, progress, signal }: Options): Promise<void> {
  const tables = (await readFile(listIn(folder), "latin1")).match(/^\d+; \d+ \d+ TABLE DATA /gm)?.length ?? 0;
  const errors: string[] = [];
  let begun = 0;
  let onlyHarmless = false;
  const onLine = (line: string): void => {
    if (line.includes("processing data for table")) progress(`Loading the copy: table ${++begun} of ${tables}`);
    else if (begun === tables && /: creating (?:INDEX|CONSTRAINT)/.test(line)) progress("Building the copy's indexes");
    else if (line.includes("errors ignored on restore")) onlyHarmless = errors.length === 0;
    else if (line.startsWith("pg_restore: error") && !HARMLESS.test(line) && errors.length < ERRORS_SHOWN)
      errors.push(clip(line, 300));
  };
  const variables = clientVariables(url);
  progress("Loading the copy");
  await runToEnd({
    name: "pg_restore",
    command: [
      join(programs, "pg_restore"),
      ...[`--dbname=${variables.PGDATABASE}`, `--jobs=${JOBS}`, `--use-list=${listIn(folder)}`],
      ...["--no-password", "--no-tablespaces", "--verbose", folder],
    ],
    cwd: "/",
    env: { ...variables, PGOPTIONS: "-c maintenance_work_mem=256MB", LC_ALL: "C" },
    onLine,
    timeoutMs: COPY_TIMEOUT_MS,
    fix: FIX,
    signal,
  }).catch((error: unknown) => {
    signal?.throwIfAborted();
    if (onlyHarmless) return;
    // The rest of the log quotes the rows that failed.
    const why = errors.join("\n") || (error instanceof RigFault ? error.explanation.seen : undefined);
    throw new RigFault({ seen: "The copy did not load whole.", why, fix: FIX });
  });
  progress("Gathering the copy's statistics");
  await runSql(url, "analyze");
}

function listIn(folder: string): string {
  return join(folder, "contents.list");
}
