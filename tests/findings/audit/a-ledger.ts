import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readLedger } from "../../../harness/findings/audit/read-ledger.ts";
import { updateLedger } from "../../../harness/findings/audit/update-ledger.ts";
import type { Result } from "../../../harness/model/result.ts";
import { aResult } from "../../report/sample-result.ts";
import { scratchFolder } from "../../support/project.ts";

export function aLedger(text?: string | Buffer) {
  const root = scratchFolder();
  const path = join(root, "AUDIT.md");
  if (text !== undefined) writeFileSync(path, text);
  const read = () => readFileSync(path, "utf8");
  return {
    root,
    path,
    read,
    edit: (change: (text: string) => string) => writeFileSync(path, change(read())),
    record: (changes: Partial<Result>) => updateLedger(root, aResult(changes), async ({ id }) => `repros/${id}.json`),
    states: async () => (await readLedger(root)).map((entry) => `${entry.id} ${entry.state}`),
  };
}
