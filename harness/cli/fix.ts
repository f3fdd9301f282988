import { findFixable } from "../agents/fix/finding.ts";
import { closeFinding, driveFix, type FixOptions } from "../agents/fix/fix-finding.ts";
import { chooseHost, type HostOptions } from "../agents/run/hosts/hosts.ts";
import { whileLocked } from "../agents/run/state/layout.ts";
import { findRepository } from "../agents/run/workspace/repository.ts";
import { LEDGER_FILE } from "../findings/audit/ledger-file.ts";
import { loadProject } from "../project/load-project.ts";
import { reportOutcome } from "./run.ts";

export async function fix(id: string, options: FixOptions & HostOptions & { config?: string }): Promise<void> {
  const project = await loadProject(options.config);
  const repository = await findRepository(project.root);
  const finding = await findFixable(repository, project, id);
  const host = chooseHost(options);
  await whileLocked(repository, async () => {
    const run = await driveFix(repository, finding, host, options);
    const passed = run.record.outcome === "PASSED";
    if (passed) await closeFinding(run, finding);
    reportOutcome(run);
    if (passed) console.log(`${finding.entry.id} is closed in ${LEDGER_FILE}.`);
  });
}
