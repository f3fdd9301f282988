/** How a result is put into words. Every view uses these, so that no view can claim more than another. */

import type {
  CheckResult,
  Finding,
  Replay,
  Restore,
  Result,
  SourcePlace,
  StationResult,
  Strength,
} from "../model/result.ts";
import { EXIT } from "../support/errors.ts";
import { count } from "../support/text/words.ts";

export const SAID_AS: Record<Strength, string> = {
  shadow: "reconciled against a shadow",
  breakdown: "re-derived from its own breakdown",
  invariant: "verified by invariants only",
  learned: "kept a learned rule",
  property: "verified by properties only",
  none: "a load test, not a proof",
};

const BROKEN_AS: Record<CheckResult["strength"], string> = {
  shadow: "wrong against a shadow",
  breakdown: "wrong against its own breakdown",
  invariant: "wrong by an invariant",
  learned: "wrong by a learned rule",
  property: "went wrong",
};

export const FOUND_BY: Record<SourcePlace["foundBy"], string> = {
  "sql-comment": "from the statement's comment",
  span: "from a span",
  "stack-trace": "from a stack trace",
  "statement-search": "by a search for the statement",
  "route-search": "by a search for the route",
};

const EXIT_MEANINGS: Record<number, string> = {
  [EXIT.clean]: "something was verified, and nothing was found",
  [EXIT.finding]: "a confirmed finding",
  [EXIT.inconclusive]: "inconclusive, which is not a pass",
  [EXIT.refused]: "refused, because the target is not a sandbox",
  [EXIT.restoreIncomplete]: "the restore is incomplete",
};

export const NO_FAULTS_PLANTED = "gauntlet check plants no faults, so it does not show that these checks can fail";

export function figure(amount: number): string {
  return amount.toLocaleString("en-US");
}

/** Postgres prints bytes in hex, which tells a reader nothing. */
export function withoutHex(text: string): string {
  return text.replace(/\\+x[0-9a-f]{16,}…?/g, "(binary data)");
}

export function sayPlace({ file, line }: SourcePlace): string {
  return `${file}:${line}`;
}

export function sayDuration(durationMs: number): string {
  if (durationMs < 10) return `${durationMs.toFixed(1)} ms`;
  if (durationMs < 1000) return `${Math.round(durationMs)} ms`;
  if (durationMs < 120_000) return `${(durationMs / 1000).toFixed(1)} s`;
  return `${(durationMs / 60_000).toFixed(1)} min`;
}

export function sayTime(isoTime: string): string {
  return `${isoTime.slice(0, 10)} ${isoTime.slice(11, 16)} UTC`;
}

export function sayRun(result: Result): string {
  const shard = result.shard ? ` (shard ${result.shard.index}/${result.shard.total})` : "";
  return `${result.journey ?? "check"} on ${result.target}${shard}`;
}

export function sayDriver(result: Result): string {
  return result.driver === "agent" ? "agent-driven" : "watched by a person";
}

/** A check's verdict with its strength, its rows and any tolerance. */
export function sayCheck(check: CheckResult): string {
  const tolerances = Object.entries(check.tolerance ?? {}).map(([column, amount]) => `${column} ±${amount}`);
  return tolerances.length > 0 ? `${sayVerdict(check)} (tolerance: ${tolerances.join(", ")})` : sayVerdict(check);
}

function sayVerdict(check: CheckResult): string {
  if (check.verdict === "unverified") return `unverified ${check.strength}: ${check.reason ?? "no reason was given"}`;
  if (check.isCorpus)
    return check.verdict === "held"
      ? `${count(check.rows, "labelled case")} scored within the gates`
      : `broken: ${count(check.rows, "labelled case")} scored outside the gates`;
  const unit = check.strength === "property" ? "trial" : "row";
  const judged = count(check.rows, unit);
  if (check.verdict === "broken") {
    return `broken: ${figure(check.wrong)} of ${judged} ${BROKEN_AS[check.strength]}`;
  }
  const rows = check.journeyRows ?? check.rows;
  const afterCrowd = check.journeyRows === undefined ? "" : `; ${figure(check.rows)} after the crowd`;
  if (check.strength === "shadow") return `reconciled ${figure(rows)} of ${figure(rows)} against a shadow${afterCrowd}`;
  return `${count(rows, unit)} ${SAID_AS[check.strength]}${afterCrowd}`;
}

export function sayPlanted({ planted, caught }: Pick<CheckResult, "planted" | "caught">): string {
  return planted === 0 ? "no faults planted" : `caught ${figure(caught)} of ${count(planted, "planted fault")}`;
}

export type Health = "broken" | "unverified" | "held" | "unchecked" | "unreached";

/** The worst that is known about a station. A finding counts even when no check of the station saw it. */
export function healthOf(station: StationResult, findings: readonly Finding[]): Health {
  const own = findings.filter((finding) => finding.station === station.name);
  const verdicts = station.checks.map((check) => check.verdict);
  if (own.some((finding) => finding.class === "confirmed")) return "broken";
  if (station.depth === "unreached" && !verdicts.includes("broken")) return "unreached";
  // A broken check whose finding is unconfirmed, or the rig's fault, has not shown that the app is wrong.
  if (own.length > 0) return "unverified";
  if (verdicts.includes("broken")) return "broken";
  if (verdicts.includes("unverified")) return "unverified";
  return station.strength === "none" ? "unchecked" : "held";
}

export function sayStation(
  station: StationResult,
  findings: readonly Finding[],
  dismissed: readonly Finding[] = [],
): string {
  const health = healthOf(station, findings);
  if (health === "unreached") return "not reached";
  if (health === "unchecked") return SAID_AS.none;
  if (health === "held") {
    const best = station.checks.find((check) => check.verdict === "held" && check.strength === station.strength);
    return best ? sayCheck(best) : SAID_AS[station.strength];
  }
  const ids = findings.filter((finding) => finding.station === station.name).map((finding) => finding.id);
  const failed = station.checks.filter((check) => check.verdict !== "held").map((check) => check.name);
  const intended = dismissed.filter((finding) => finding.station === station.name).map((finding) => finding.id);
  const excuse = intended.length > 0 ? ` (dismissed: ${intended.join(", ")})` : "";
  return `${health}: ${(ids.length > 0 ? ids : failed).join(", ")}${excuse}`;
}

/** The class `rig` keeps that name in stored files only. */
export function sayClass(finding: Finding): string {
  return finding.class === "rig" ? "test fault" : finding.class;
}

export function dismissCommand({ id }: Pick<Finding, "id">): string {
  return `gauntlet dismiss ${id} --why "…"`;
}

/** A suspected finding's question, and what to do if the answer is yes. Empty for any other finding. */
export function sayQuestion(finding: Finding): string {
  return finding.class === "suspected" ? `${questionOf(finding)} If so: ${dismissCommand(finding)}` : "";
}

export function questionOf({ question }: Finding): string {
  return question ?? "Is this intended?";
}

export function sayDismissed({ dismissed = [] }: Result): string {
  if (dismissed.length === 0) return "";
  return `met ${count(dismissed.length, "dismissed finding")}: ${dismissed.map(({ id }) => id).join(", ")}`;
}

export function sayWhere(finding: Finding): string {
  const places = [
    finding.step !== null && `step "${finding.step}"`,
    finding.station !== null && `station ${finding.station}`,
    finding.check !== null && `check "${finding.check}"`,
  ];
  return places.filter(Boolean).join(", ") || "the run as a whole";
}

export function sayRecurrence({ recurrence }: Finding): string {
  if (recurrence.tries === 0) return "It was not tried again.";
  return `It came back in ${figure(recurrence.seen)} of ${count(recurrence.tries, "try", "tries")}.`;
}

function sayFindingCounts(findings: readonly Finding[]): string {
  const nouns = {
    confirmed: "confirmed finding",
    suspected: "suspected finding",
    unconfirmed: "unconfirmed finding",
    rig: "test fault",
  };
  const counts = Object.entries(nouns).flatMap(([findingClass, noun]) => {
    const amount = findings.filter((finding) => finding.class === findingClass).length;
    return amount > 0 ? [count(amount, noun)] : [];
  });
  return counts.join(", ") || "No findings";
}

export function sayHeadline({ findings, exitCode }: Result): string {
  const having = (status: Finding["status"]): number => findings.filter((one) => one.status === status).length;
  if (having("known") > 0) {
    const regressions = having("regression") > 0 ? `${count(having("regression"), "regression")}, ` : "";
    return `${figure(having("new"))} new, ${regressions}${figure(having("known"))} known (${sayFindingCounts(findings)})`;
  }
  const isQuietFailure = findings.length === 0 && exitCode !== EXIT.clean;
  return sayFindingCounts(findings) + (isQuietFailure ? ", but this run is not a pass" : "");
}

/** A run that passes with known findings is not shown as a clean one. */
export function toneOf({ exitCode, findings }: Result): "good" | "warn" | "bad" {
  if (exitCode === EXIT.clean) return findings.length === 0 ? "good" : "warn";
  return exitCode === EXIT.inconclusive ? "warn" : "bad";
}

export function sayReplay(replay: Replay): string {
  const outcomes = { reproduced: "still reproduces", passed: "passed", "not-run": "was not run" };
  return `${replay.id} ${outcomes[replay.outcome]}${replay.reason ? ` (${replay.reason})` : ""}`;
}

/** The written tables at which a check broke: those that a finding's rows name, or else all of the station's. */
export function brokenTablesOf({ stations, findings, coverage }: Result): string[] {
  const named = findings.flatMap(({ samples }) => samples.flatMap(({ table }) => table ?? []));
  const broken = stations
    .filter(({ checks }) => checks.some(({ verdict }) => verdict === "broken"))
    .flatMap(({ tables }) =>
      tables.some((one) => named.includes(one)) ? tables.filter((one) => named.includes(one)) : tables,
    );
  return coverage.tables.written.filter((table) => broken.includes(table));
}

/** A table was checked whether its check held or broke. */
export function checkedTablesOf(result: Result): string[] {
  return [...new Set([...result.coverage.tables.checked, ...brokenTablesOf(result)])];
}

/** Each once, and none that a finding shows to be wrong. */
export function uncheckedColumnsOf(stations: readonly StationResult[], findings: readonly Finding[]): string[] {
  const columns = stations.flatMap(({ unchecked, tables, name }) => {
    const samples = findings.flatMap((finding) =>
      finding.samples.filter(({ table }) => table || finding.station === name),
    );
    const wrong = samples
      .filter(({ problem }) => problem === "differs" || problem === "violates")
      .flatMap(({ table, actual }) =>
        (table ? [table] : tables).flatMap((one) => Object.keys(actual ?? {}).map((column) => `${one}.${column}`)),
      );
    return unchecked.filter((column) => !wrong.includes(column));
  });
  return [...new Set(columns)];
}

export function sayCoverage(result: Result): string {
  const { coverage, journey, stations } = result;
  const { tables, routes, handoffs } = coverage;
  if (journey === null) return `${count(stations.length, "station")}, on the data as it stands`;
  const knownRoutes = routes.walked.length + routes.notWalked.length;
  return [
    `${tables.written.length}/${tables.total} tables written, ${checkedTablesOf(result).length} checked`,
    `${routes.walked.length}/${knownRoutes} routes`,
    `${handoffs.tried}/${handoffs.total} cross-station writes tried`,
  ].join("; ");
}

export function sayWeakest({ coverage, stations }: Result): string {
  const reached = stations.filter(({ depth }) => depth !== "unreached");
  const weakest = reached.filter((station) => station.weakest === coverage.weakest).map(({ name }) => name);
  const where = weakest.length > 0 && weakest.length < reached.length ? `, at ${weakest.join(", ")}` : "";
  // These are weaker still, but they only add to a check that somebody wrote.
  const isWritten = !["none", "property", "learned"].includes(coverage.weakest);
  const added = reached
    .flatMap(({ checks }) => checks)
    .filter(({ strength }) => ["property", "learned"].includes(strength));
  const besides = isWritten && added.length > 0 ? `, not counting ${count(added.length, "automatic check")}` : "";
  return `${coverage.weakest} (${SAID_AS[coverage.weakest]})${where}${besides}`;
}

export function sayRestore({ status, left }: Restore): string {
  const leftovers = count(left.length, "item");
  if (status === "incomplete") return left.length > 0 ? `incomplete: ${leftovers} left` : "incomplete";
  if (status === "exact") return "exact: the database is as it was";
  return `the run's own rows were taken back${left.length > 0 ? `; ${leftovers} left on purpose` : ""}`;
}

export function sayExit(result: Result): string {
  // `--fail-on new` lets a run pass with findings that the ledger already holds.
  const passedWithFindings = result.exitCode === EXIT.clean && result.findings.length > 0;
  if (passedWithFindings) return "nothing new was found; known findings are still open";
  const asks = result.findings.some((finding) => finding.class === "suspected");
  if (asks && result.exitCode === EXIT.inconclusive) return "a suspected finding is open: fix it, or dismiss it";
  if (result.exitCode === EXIT.clean && result.dismissed?.length) return "nothing was found but what is dismissed";
  return EXIT_MEANINGS[result.exitCode] ?? "the run was stopped";
}
