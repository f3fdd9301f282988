import { headlineOf } from "../findings/harm.ts";
import { withoutHex } from "../findings/wording.ts";
import { saySample } from "../findings/wrong-rows.ts";
import { describeLeftovers } from "../stores/restores.ts";
import { oneLine } from "../support/text/escape.ts";
import { type ReplayOptions, type ReplayResult, replay as runReplay } from "../sweep/replay.ts";
import { attended, printJson } from "./attended.ts";

export async function replay(
  finding: string,
  { json, ...flags }: Omit<ReplayOptions, "finding"> & { json?: boolean },
): Promise<number> {
  const result = await attended((attendance) => runReplay({ ...flags, ...attendance, finding }));
  if (json) printJson(result);
  else process.stdout.write(`${linesFor(result).join("\n")}\n`);
  return result.exitCode;
}

function linesFor({ id, target, outcome, reason, finding, restore }: ReplayResult): string[] {
  const verdicts = {
    reproduced: `${id} still reproduces on ${target}. ${reason ?? ""}`,
    passed: `${id} is fixed on ${target}: its repro ran and passed. If it is in AUDIT.md, the next sweep closes it.`,
    "not-run": `${id} could not be replayed on ${target}. ${reason}`,
  };
  const samples = [...new Set(finding?.samples.map(saySample))].slice(0, 3).map((row) => `Row:     ${row}`);
  const details = finding
    ? [
        `Harm:    ${headlineOf(finding)}`,
        `Step:    ${finding.step ?? "before the first"}`,
        `Claim:   ${finding.claim}`,
        `Reality: ${withoutHex(finding.reality)}`,
        ...samples,
      ]
    : [];
  const left = restore.left.length > 0 ? [`The restore (${restore.status}) left:`, describeLeftovers(restore)] : [];
  return [
    oneLine(verdicts[outcome]),
    ...details.map((line) => `  ${line.slice(0, 9)}${oneLine(line.slice(9))}`),
    ...left,
  ];
}
