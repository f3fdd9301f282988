import type { Diagnosis } from "../setup/doctor/diagnosis.ts";
import { diagnose } from "../setup/doctor/doctor.ts";
import { EXIT } from "../support/errors.ts";
import { terminalText } from "../support/text/escape.ts";
import { count } from "../support/text/words.ts";
import { attended, printJson } from "./attended.ts";

const MARKS: Record<Diagnosis["status"], string> = { ok: "✓", note: "!", wrong: "✗", skipped: "-" };
const MARGIN = 12;

export async function doctor({
  json,
  ...flags
}: {
  config?: string;
  target?: string;
  json?: boolean;
}): Promise<number> {
  const diagnoses = await attended((attendance) => diagnose({ ...flags, ...attendance }));
  const wrong = diagnoses.filter(({ status }) => status === "wrong").length;
  const verdict =
    wrong > 0
      ? `${count(wrong, "thing")} to fix before a sweep.`
      : "Nothing that was tried stands in the way of a sweep.";
  if (json) printJson({ format: 1, diagnoses });
  else process.stdout.write(`${diagnoses.map(textOf).join("\n")}\n\n${verdict}\n`);
  return wrong > 0 ? EXIT.inconclusive : EXIT.clean;
}

function textOf({ part, status, seen, fix }: Diagnosis): string {
  const text = terminalText(fix ? `${seen}\nFix: ${fix}` : seen);
  return `${`${MARKS[status]} ${part}`.padEnd(MARGIN)}${text.replaceAll("\n", `\n${" ".repeat(MARGIN)}`)}`;
}
