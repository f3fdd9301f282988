import { compilePack } from "../agents/run/driver/compile.ts";
import { chooseHost, type HostOptions } from "../agents/run/hosts/hosts.ts";
import { whileLocked } from "../agents/run/state/layout.ts";
import { packLine } from "../agents/run/views/terminal.ts";
import { findRepository } from "../agents/run/workspace/repository.ts";

export async function compile(request: string, options: HostOptions & { force?: boolean }): Promise<void> {
  const repository = await findRepository(process.cwd());
  const host = chooseHost(options);
  const pack = await whileLocked(repository, () => compilePack(repository, host, request, options.force ?? false));
  console.log(`${packLine(pack)}\nRead it, since its commands will run on this machine. Then: gauntlet run`);
}
