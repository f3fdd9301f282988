import { cpSync } from "node:fs";
import { join } from "node:path";
import { readLedger } from "../../harness/findings/audit/read-ledger.ts";
import { sweepable } from "../support/library.ts";

export const STORED = join(import.meta.dirname, "0.1.0");
export const EVERY_BUG = { BUG: "swallow,fee,twice,race,torn,late" };
export const OPEN_IDS = ["F-002", "F-003", "F-004", "F-005", "F-006", "F-007"];

/** A copy of the project as a user of 0.1.0 left it. */
export function storedLibrary() {
  const project = sweepable({});
  cpSync(join(STORED, "library"), project.root, { recursive: true });
  const idsThatAre = async (state: string) =>
    (await readLedger(project.root)).flatMap((entry) => (entry.state === state ? [entry.id] : [])).sort();
  return { ...project, idsThatAre };
}

export const idsOf = (findings) => findings.map(({ id }) => id).sort();
