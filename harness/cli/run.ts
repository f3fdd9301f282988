import { resolve } from "node:path";
import { beginRun, driveToOutcome } from "../agents/run/driver/drive-pack.ts";
import { chooseHost, type HostOptions } from "../agents/run/hosts/hosts.ts";
import { readPack } from "../agents/run/pack/read-pack.ts";
import { whileLocked } from "../agents/run/state/layout.ts";
import type { Run } from "../agents/run/state/run.ts";
import { statusText } from "../agents/run/views/terminal.ts";
import { findRepository } from "../agents/run/workspace/repository.ts";
import { EXIT } from "../support/errors.ts";

export interface PackOptions {
  manifest?: string;
  fresh?: boolean;
}

/** A path that was typed is relative to the current folder. The default is relative to the repository. */
export function manifestPath({ manifest }: PackOptions): string | undefined {
  return manifest && resolve(manifest);
}

export function reportOutcome(finished: Run): void {
  console.log(statusText(finished));
  process.exitCode = finished.record.outcome === "PASSED" ? EXIT.clean : EXIT.finding;
}

export async function run(options: PackOptions & HostOptions): Promise<void> {
  const repository = await findRepository(process.cwd());
  const pack = readPack(repository.root, manifestPath(options));
  const host = chooseHost(options);
  await whileLocked(repository, async () => {
    const begun = await beginRun(repository, pack, host, options.fresh ?? false);
    reportOutcome(await driveToOutcome(begun, host));
  });
}
