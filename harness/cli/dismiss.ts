/** `gauntlet dismiss F-007 --why "…"`: records in AUDIT.md that a finding is intended behaviour. */
import { dirname } from "node:path";
import { dismissFinding } from "../findings/audit/dismiss.ts";
import { LEDGER_FILE } from "../findings/audit/ledger-file.ts";
import { findConfig } from "../project/find-config.ts";
import { EXIT } from "../support/errors.ts";
import { oneLine } from "../support/text/escape.ts";

export async function dismiss(finding: string, { config, why }: { config?: string; why: string }): Promise<number> {
  const { id, reality, state } = await dismissFinding(dirname(findConfig(config)), finding, why);
  const outcome =
    state === "dismissed"
      ? "was dismissed already, and has the new reason too"
      : "is dismissed, and fails no run from now on";
  console.log(`${id} ${outcome}.\n  ${oneLine(reality)}`);
  console.log(`Commit ${LEDGER_FILE}. To undo it, move the entry from "Dismissed findings" to "Open findings".`);
  return EXIT.clean;
}
