/** JUnit XML for CI. Whatever keeps a run from being clean is a failure or an error here, never only a skip. */

import { headlineOf, methodOf } from "../findings/harm.ts";
import {
  SAID_AS,
  sayCheck,
  sayExit,
  sayPlanted,
  sayQuestion,
  sayRestore,
  sayRun,
  sayWhere,
} from "../findings/wording.ts";
import type { CheckResult, DismissedFinding, Finding, Result, StationResult, Verdict } from "../model/result.ts";
import { EXIT } from "../support/errors.ts";
import { terminalText } from "../support/text/escape.ts";

type Outcome = "passed" | "failure" | "error" | "skipped";

interface TestCase {
  name: string;
  outcome: Outcome;
  message: string;
}

const OUTCOMES: Record<Verdict, Outcome> = { held: "passed", broken: "failure", unverified: "error" };

export function junitOf(result: Result): string {
  const suites: [string, TestCase[]][] = [
    ["findings", [...result.findings.map(findingCase), ...(result.dismissed ?? []).map(dismissedCase)]],
    ...result.stations.map((station): [string, TestCase[]] => [
      `station ${station.name}`,
      stationCases(station, result),
    ]),
    ["run", runCases(result)],
  ];
  const totals = countsOf(suites.flatMap(([, cases]) => cases));
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${attributes({ name: `gauntlet ${sayRun(result)}`, ...totals, time: result.durationMs / 1000 })}>`,
    ...suites.flatMap(([name, cases]) => (cases.length > 0 ? suiteXml(`${sayRun(result)}: ${name}`, cases) : [])),
    "</testsuites>\n",
  ].join("\n");
}

function findingCase(finding: Finding): TestCase {
  return {
    name: `${finding.id} [${finding.class}] ${finding.claim}`,
    outcome: finding.class === "confirmed" ? "failure" : "error",
    message:
      `${[headlineOf(finding), methodOf(finding)].join(" ").trim()} (${sayWhere(finding)}) ${sayQuestion(finding)}`.trimEnd(),
  };
}

function dismissedCase({ id, claim, why }: DismissedFinding): TestCase {
  return { name: `${id} [dismissed] ${claim}`, outcome: "skipped", message: `It is intended: ${why}` };
}

/** A trial's finding names no check. With no other finding in the run, a dismissed one is all that can have broken it. */
function isDismissed(station: StationResult, check: CheckResult, { findings, dismissed = [] }: Result): boolean {
  const isItsOwn = (finding: Finding): boolean => finding.station === station.name && finding.check === check.name;
  return check.verdict === "broken" && dismissed.some((finding) => isItsOwn(finding) || findings.length === 0);
}

function stationCases(station: StationResult, result: Result): TestCase[] {
  const isReached = station.depth !== "unreached";
  if (station.checks.length === 0) {
    return [{ name: "no checks", outcome: "skipped", message: isReached ? SAID_AS.none : "not reached" }];
  }
  return station.checks.map((check) => ({
    name: check.name,
    outcome:
      (check.verdict === "unverified" && !isReached) || isDismissed(station, check, result)
        ? "skipped"
        : OUTCOMES[check.verdict],
    message: `${sayCheck(check)}; ${sayPlanted(check)}`,
  }));
}

function runCases(result: Result): TestCase[] {
  const cases = result.doubts.map((doubt): TestCase => ({ name: doubt, outcome: "error", message: doubt }));
  if (result.journey !== null) {
    const outcome = result.restore.status === "incomplete" ? "error" : "passed";
    cases.push({ name: "restore", outcome, message: sayRestore(result.restore) });
  }
  const failed = result.exitCode === EXIT.finding ? "failure" : "error";
  const outcome = result.exitCode === EXIT.clean ? "passed" : failed;
  return [...cases, { name: "verdict", outcome, message: `exit ${result.exitCode}: ${sayExit(result)}` }];
}

function countsOf(cases: readonly TestCase[]): Record<string, number> {
  const withOutcome = (outcome: Outcome): number => cases.filter((test) => test.outcome === outcome).length;
  return {
    tests: cases.length,
    failures: withOutcome("failure"),
    errors: withOutcome("error"),
    skipped: withOutcome("skipped"),
  };
}

function suiteXml(suite: string, cases: readonly TestCase[]): string[] {
  const caseXml = ({ name, outcome, message }: TestCase): string => {
    const opening = outcome === "passed" ? "system-out" : `${outcome} ${attributes({ message })}`;
    const body = `<${opening}>${xmlText(message)}</${outcome === "passed" ? "system-out" : outcome}>`;
    return `    <testcase ${attributes({ classname: suite, name })}>${body}</testcase>`;
  };
  return [`  <testsuite ${attributes({ name: suite, ...countsOf(cases) })}>`, ...cases.map(caseXml), "  </testsuite>"];
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}="${xmlText(String(value))}"`)
    .join(" ");
}

/** XML has no way to write control characters, lone surrogates, U+FFFE or U+FFFF. */
function xmlText(text: string): string {
  return terminalText(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}
