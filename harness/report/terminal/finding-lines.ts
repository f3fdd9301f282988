/** One finding on the terminal. */
import { consequenceOf, headlineOf, methodOf } from "../../findings/harm.ts";
import { reproCommandOf } from "../../findings/repro/command.ts";
import { sayRemedy, sayStatement } from "../../findings/window-wording.ts";
import { dismissCommand, questionOf, sayClass, sayPlace } from "../../findings/wording.ts";
import type { Finding, Result } from "../../model/result.ts";
import { oneLine } from "../../support/text/escape.ts";
import { type Screen, wrap, wrapWithin } from "./screen.ts";

const MAX_LINES_PER_TEXT = 4;
const MAX_PLACES = 2;

/** Level 1 has the harm, the place and the command. Level 2 adds the method, and level 3 a race's statements. */
export function findingLines(finding: Finding, level: number, result: Result, { paint, width }: Screen): string[] {
  const within = (text: string): string[] => wrapWithin(text, width - 4, MAX_LINES_PER_TEXT);
  const { id, status, window, step } = finding;
  const saysStatus = status !== "new" || result.findings.some((other) => other.status === "known");
  const cost = finding.class === "rig" ? "" : ` [${consequenceOf(finding)}]`;
  const tags = `${id} [${sayClass(finding)}]${cost}${saysStatus ? ` (${status})` : ""}`;
  const headline = headlineOf(finding);
  const places = [
    step !== null && !headline.includes(`"${step}"`) && `step "${step}"`,
    finding.source?.slice(0, MAX_PLACES).map(sayPlace).join(", "),
  ].filter((place) => typeof place === "string");

  // The command is never broken, so that it can be copied.
  const command = oneLine(reproCommandOf(finding, result));
  const heading = wrap([tags, ...places].join(" · "), width - 2).slice(0, MAX_LINES_PER_TEXT);
  const sharesLine = heading.length === 1 && `  ${heading[0]} · ${command}`.length <= width;
  const tone = finding.class === "confirmed" ? paint.red : paint.yellow;
  const head = (sharesLine ? [`${heading[0]} · ${command}`] : heading).map((line) => line.replace(tags, tone));

  const asks = finding.class === "suspected" ? [questionOf(finding), `If so: ${dismissCommand(finding)}`] : [];
  const statements = window
    ? [`Read: ${sayStatement(window.read)}`, `Write: ${sayStatement(window.write)}`, `Fix: ${sayRemedy(window)}`]
    : [];
  const body = [
    ...within(headline).map(paint.bold),
    ...(level >= 2 ? within(methodOf(finding)) : []),
    ...(level >= 3 ? statements.flatMap(within) : []),
    ...asks.flatMap(within),
    ...(sharesLine ? [] : [command]),
  ];
  return [...head.map((line) => `  ${line}`), ...body.map((line) => `    ${line}`)];
}
