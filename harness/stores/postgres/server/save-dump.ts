import { existsSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Target } from "../../../project/target.ts";
import { runToEnd } from "../../../support/process/run-to-end.ts";
import { clientVariables } from "./database-url.ts";
import { findBinaries } from "./find-binaries.ts";

const DUMP_TIMEOUT_MS = 6 * 60 * 60_000;

/** Dumps a database to a new, private file in the config's folder, and gives that file's name. */
export async function saveDump(url: string, { name, root }: Target): Promise<string> {
  const stem = name.replace(/[^\w-]/g, "_");
  let file = `${stem}.dump`;
  for (let copy = 2; existsSync(join(root, file)); copy++) file = `${stem}-${copy}.dump`;

  const draft = join(root, `${file}.partial`);
  await writeFile(draft, "", { mode: 0o600 });
  try {
    await runToEnd({
      name: "pg_dump",
      command: [join(findBinaries()?.folder ?? "", "pg_dump"), "--format=custom", "--no-password", `--file=${draft}`],
      cwd: root,
      env: clientVariables(url),
      timeoutMs: DUMP_TIMEOUT_MS,
      fix: "Use a pg_dump at least as new as the server. GAUNTLET_POSTGRES_BIN chooses its folder.",
    });
    await rename(draft, join(root, file));
    return file;
  } finally {
    await rm(draft, { force: true });
  }
}
