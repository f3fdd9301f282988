/** The stations' checks and the rules that the rows suggest, on the data as it stands: no journey, no browser, no app and no writes. */

import { setTimeout as sleep } from "node:timers/promises";
import { openDatabase } from "../app/open-database.ts";
import { controlOf } from "../checks/control.ts";
import { learnRules } from "../checks/learned/learn.ts";
import { speaksOfOldRows, surveyRule } from "../checks/learned/survey.ts";
import { openScoreboard } from "../checks/open-scoreboard.ts";
import type { CheckEnvironment, CheckOutcome } from "../checks/outcome.ts";
import { inTransaction } from "../checks/read/transaction.ts";
import { runCheck } from "../checks/run-check.ts";
import { lookAtDisputed, secondLook } from "../checks/second-look.ts";
import { rankStations } from "../checks/stations/rank.ts";
import { Registry } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import { brokenCheckFinding, type StationCheck } from "../checks/stations/station-check.ts";
import { strengthOf } from "../checks/stations/strength.ts";
import { dismissedFingerprints } from "../findings/audit/dismiss.ts";
import { doubtsAbout, type FailOn } from "../findings/exit-code.ts";
import { triage } from "../findings/finding.ts";
import { NameHints } from "../model/name-hints.ts";
import { type Finding, type Gap, RESULT_FORMAT, type Result, type StationResult } from "../model/result.ts";
import { lateWriteMsOf } from "../project/target.ts";
import { requireRoomForReports } from "../report/run-folders.ts";
import { messageOf } from "../support/errors.ts";
import { weakestReached } from "./coverage.ts";
import { atStations } from "./learn.ts";
import type { CommonOptions } from "./options.ts";
import { publish } from "./publish.ts";
import { inSetting, openProject, type Setting } from "./setting.ts";

export interface CheckOptions extends CommonOptions {
  failOn?: FailOn;
}

export async function check(options: CheckOptions = {}): Promise<Result> {
  const startedAt = new Date();
  const project = await openProject(options);
  return inSetting(project, { ...options, needsApp: false }, async (setting) => {
    await requireRoomForReports(project.root);
    const registry = new Registry(project.stations);
    const { board, faults } = openScoreboard(registry.stations);
    const gaps: Gap[] = [];
    const findings = [...(await runChecks(setting, { board, registry, gaps })), ...faults];
    const stations = rankStations(registry, [], [], findings).map(({ station, risk, reasons }): StationResult => {
      const checks = board.resultsAt(station, false);
      const { name, stakes, tables } = station;
      return {
        name,
        discovered: station.definition === undefined,
        stakes,
        tables,
        steps: [],
        risk,
        reasons,
        depth: "surface",
        ...strengthOf(checks),
        checks,
        unchecked: [],
        trials: [],
        smells: [],
      };
    });
    const result: Result = {
      format: RESULT_FORMAT,
      run: "",
      journey: null,
      target: setting.target.name,
      isolation: setting.target.isolation,
      seed: 0,
      startedAt: startedAt.toISOString(),
      durationMs: Date.now() - startedAt.getTime(),
      driver: "agent",
      actor: null,
      steps: [],
      stations,
      handoffs: [],
      findings,
      replays: [],
      coverage: {
        tables: { total: 0, written: [], checked: [] },
        routes: { walked: [], notWalked: [] },
        handoffs: { total: 0, tried: 0 },
        notWalked: [
          ...gaps,
          { what: "Planted faults", why: "`gauntlet check` plants none, so nothing shows that its checks can fail." },
        ],
        sideDoors: [],
        sources: [{ name: "rows", observed: true }],
        weakest: weakestReached(stations),
      },
      restore: { status: "exact", left: [] },
      doubts: doubtsAbout(stations),
      exitCode: 0,
    };
    return publish(setting, result, {
      audit: false,
      failOn: options.failOn ?? "any",
      reproducibles: [],
      pictures: new Map(),
    });
  });
}

interface Tally {
  board: Scoreboard;
  registry: Registry;
  gaps: Gap[];
}

async function runChecks(setting: Setting, { board, registry, gaps }: Tally): Promise<Finding[]> {
  const { target, progress, signal } = setting;
  const database = await openDatabase(target, { progress: progress.say, signal });
  const environment: CheckEnvironment = { pool: database.pool, root: target.root, context: WITHOUT_APP, signal };
  const findings: Finding[] = [];
  try {
    // Nobody asked for the learned rules, so a table that they cannot read must not cost the written checks their verdicts.
    const asGap =
      (what: string) =>
      (error: unknown): undefined => {
        signal.throwIfAborted();
        gaps.push({ what, why: `The rows could not be read: ${messageOf(error)}` });
      };
    const learned = (await learnFromOldRows(setting, environment, registry).catch(asGap("Learned rules"))) ?? [];
    const look = ({ check }: StationCheck): Promise<CheckOutcome | undefined> =>
      check.kind === "learned"
        ? inTransaction(environment, "read only", (client) => surveyRule(client, check)).catch(
            asGap(`The rule "${check.name}"`),
          )
        : runCheck(check, environment);
    const firstLooks = [];
    for (const entry of [...board.checks, ...learned]) {
      progress.say(`Checking "${entry.check.name}"`);
      // A look sees the rows as they are when it begins.
      const at = performance.now();
      const first = await look(entry);
      if (first) firstLooks.push({ entry, first, at });
    }
    for (const { entry, first, at } of firstLooks) {
      let outcome = first;
      if (first.verdict === "broken") {
        // Whoever was half-way through a change gets time to finish it.
        progress.say(`Taking a second look at "${entry.check.name}"`);
        if (target.isolation !== "throwaway")
          await sleep(Math.max(0, at + lateWriteMsOf(target) - performance.now()), null, { signal });
        const settled = entry.check.kind !== "learned" && (await lookAtDisputed(entry.check, first, environment));
        outcome = settled || secondLook(first, (await look(entry)) ?? first);
      }
      if (entry.check.kind === "learned") board.add(entry);
      board.note(entry, outcome, null);
      if (outcome.verdict !== "broken") continue;
      findings.push(
        triage(brokenCheckFinding(entry, outcome), await controlOf(entry.check, outcome, false), { tries: 1, seen: 1 }),
      );
    }
    return findings;
  } finally {
    await database.close();
  }
}

async function learnFromOldRows(
  { project, target, progress }: Setting,
  environment: CheckEnvironment,
  registry: Registry,
): Promise<StationCheck[]> {
  progress.say("Learning rules from the rows");
  const declared = target.database.links;
  const rules = await inTransaction(environment, "read only", (client) =>
    learnRules(client, { declared, hints: new NameHints(project.config.hints) }),
  );
  return atStations(rules.filter(speaksOfOldRows), registry, await dismissedFingerprints(project.root));
}

function missing(name: string): never {
  throw new Error(`\`${name}\` needs the app, which only a sweep starts.`);
}

const WITHOUT_APP: CheckEnvironment["context"] = {
  get request() {
    return missing("request");
  },
  get page() {
    return missing("page");
  },
  get mail() {
    return missing("mail");
  },
  get outbound() {
    return missing("outbound");
  },
};
