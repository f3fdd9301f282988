import { EXIT, UsageError } from "../support/errors.ts";
import { terminalText } from "../support/text/escape.ts";
import { attended } from "./attended.ts";

export async function init({ stations, config }: { stations?: boolean; config?: string }): Promise<number> {
  if (config !== undefined && !stations) {
    throw new UsageError({ seen: "--config goes with --stations.", fix: "Run `gauntlet init` in the app's folder." });
  }
  const lines = stations
    ? await attended(async (attendance) =>
        (await import("../setup/stations/draft-stations.ts")).draftStations({ config, ...attendance }),
      )
    : await (await import("../setup/init/init.ts")).initProject(process.cwd());
  process.stdout.write(`${terminalText(lines.join("\n"))}\n`);
  return EXIT.clean;
}
