import { type WatchOptions, watch as watchPerson } from "../setup/watch/watch.ts";
import { attended, printSummary } from "./attended.ts";

export async function watch(flags: Pick<WatchOptions, "config" | "target" | "name">): Promise<number> {
  const { result, journey } = await attended((attendance) => watchPerson({ ...flags, ...attendance }));
  printSummary(result);
  const lines = journey
    ? [
        `Your clicks are saved in ${journey.file}.`,
        ...(journey.variables.length > 0
          ? [`What it must not hold, it reads from ${journey.variables.join(", ")}.`]
          : []),
        `Next: gauntlet sweep --journey ${journey.name}${flags.target ? ` --target ${flags.target}` : ""}`,
      ]
    : ["Nothing was clicked, so no journey was saved."];
  process.stdout.write(`\n${lines.join("\n")}\n`);
  return result.exitCode;
}
