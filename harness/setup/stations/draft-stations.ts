/** Plays every journey, and writes the rules that it learns out as stations, for the tables that have none. */

import { join } from "node:path";
import type { LearnedRule } from "../../checks/learned/rule.ts";
import { isEstablished, sayEvidence } from "../../checks/learned/weigh.ts";
import type { Registered } from "../../checks/stations/registry.ts";
import { dismissedFingerprints } from "../../findings/audit/dismiss.ts";
import { beginAgain, playAndAttribute } from "../../journey/play-run.ts";
import type { Rig } from "../../journey/rig/rig.ts";
import { withRig } from "../../journey/rig/with-rig.ts";
import { isWriteRequest } from "../../model/route.ts";
import { loadProject } from "../../project/load-project.ts";
import { withServerVariables } from "../../project/server-variables.ts";
import type { Playable } from "../../project/spec-test.ts";
import type { PlayedStep } from "../../record/attribution/played-step.ts";
import { groupBy } from "../../support/group.ts";
import { comment, indent, literal } from "../../support/text/code.ts";
import { count } from "../../support/text/words.ts";
import { chooseJourneys } from "../../sweep/choose-journeys.ts";
import { atStations, rulesOf } from "../../sweep/learn.ts";
import type { CommonOptions } from "../../sweep/options.ts";
import { JOURNEY_ACTORS } from "../../sweep/run-repros.ts";
import { inSetting } from "../../sweep/setting.ts";
import { failureOf } from "../../sweep/sweep.ts";
import { createFile } from "../create-file.ts";

const SEED = 1;
const NO_CHECKS = [
  comment("Its rows show no rule that Postgres does not enforce already."),
  comment("Until you add an invariant() or a shadow(), only races and repeats are tried here."),
  "checks: [],",
];

interface Draft {
  station: Registered;
  routes: string[];
  rules: LearnedRule[];
}

/** Gives the lines to show. */
export async function draftStations(options: CommonOptions): Promise<string[]> {
  const project = await loadProject(options.config);
  const journeys = await chooseJourneys(project, {}, options.progress);
  const drafts = await inSetting(journeys.reduce(withServerVariables, project), options, async (setting) => {
    const ending = await withRig(setting, (rig) => draftsFrom(rig, journeys));
    if (!ending.finished || ending.restore.status === "incomplete") throw failureOf(ending);
    return ending.value;
  });
  if (drafts.length === 0) return ["Nothing to draft: the journeys wrote no table that lacks a station."];

  const lines = [`From ${count(journeys.length, "journey")}:`];
  for (const draft of drafts) {
    const names = draft.rules.filter(({ cases }) => cases[0].reading.sql).map(({ name }) => name);
    const file = join("stations", `${draft.station.name.match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "table"}.ts`);
    const isNew = await createFile(project.root, file, stationSource(draft));
    lines.push(isNew ? `Wrote ${file}, with ${count(names.length, "check")}` : `Kept ${file}, which is there already`);
    if (isNew) lines.push(...indent(names));
  }
  return [
    ...lines,
    "",
    "Each check is a rule that the app's rows keep. Delete any that is not meant to hold.",
    "Next: npx gauntlet sweep",
  ];
}

async function draftsFrom(rig: Rig, journeys: Playable[]): Promise<Draft[]> {
  const steps: PlayedStep[] = [];
  const learned: LearnedRule[] = [];
  for (const journey of journeys) {
    const journeyRun = await beginAgain(rig, { journey, seed: SEED, actorGroup: `${JOURNEY_ACTORS} ${journey.name}` });
    await playAndAttribute(journeyRun, {});
    await journeyRun.leave();
    learned.push(...(await rulesOf(journeyRun, { bringsActors: true })));
    await journeyRun.close();
    steps.push(...journeyRun.steps);
    const stop = journeyRun.steps.find(({ failure }) => failure);
    rig.progress.done(
      stop ? `✗ ${journey.name} stopped at "${stop.title}": ${stop.failure?.message}` : `✓ ${journey.name}`,
    );
  }

  const { registry } = rig;
  registry.discover(steps.flatMap(({ changes }) => changes.map(({ table }) => table)));
  const checks = atStations(agreedOn(learned), registry, await dismissedFingerprints(rig.target.root));
  return registry.stations
    .filter(({ definition }) => !definition)
    .map((station) => ({
      station,
      routes: routesOf(steps.filter((step) => registry.touchedByStep(step).includes(station))),
      rules: checks.filter((entry) => entry.station === station).map(({ check }) => check as LearnedRule),
    }))
    .filter(({ station, rules }) => station.stakes !== "low" || rules.length > 0);
}

/** A written check has no innocent readings, so a rule that any journey or any old row gives an exception to is left out. */
function agreedOn(learned: LearnedRule[]): LearnedRule[] {
  const isException = ({ standing, blamed, cases }: LearnedRule): boolean =>
    standing === "excused" ||
    cases[0].evidence.oldWrong > 0 ||
    blamed.some(({ appraisal }) => appraisal === "question");
  const isBelieved = ({ standing, cases: [one] }: LearnedRule): boolean => {
    const { kind, looksUp } = one.reading;
    if (standing !== "idle") return standing !== "thin";
    if (kind === "reference") return one.evidence.oldRows + one.evidence.keptIn.length > 0;
    return isEstablished(one) && !looksUp && kind !== "sign" && kind !== "counterpart";
  };
  return [...groupBy(learned, ({ cases }) => cases[0].reading.topic).values()].flatMap((alike) => {
    const kept = ({ cases }: LearnedRule): number => cases[0].evidence.keptIn.length;
    const believed = alike.filter(isBelieved).sort((left, right) => kept(right) - kept(left));
    return alike.some(isException) ? [] : believed.slice(0, 1);
  });
}

function routesOf(steps: PlayedStep[]): string[] {
  const routes = steps.flatMap(({ calls }) =>
    calls.flatMap(({ event }) => (isWriteRequest(event) && !event.background ? [event.route] : [])),
  );
  return [...new Set(routes)].filter((route) => /^[A-Z]+ \/[^\s[\]]*$/.test(route));
}

function checkSource({ name, cases: [one] }: LearnedRule): string[] {
  const { sql, tolerance } = one.reading;
  const evidence = comment(sayEvidence(one));
  if (!sql)
    return [evidence, comment("That is a rule about writes and not about rows, so each sweep learns it again.")];
  return [
    evidence,
    `invariant(${literal(name)}, {`,
    ...indent([
      `over: ${literal(sql)},`,
      `holds: (row) => Math.abs(Number(row.stored) - Number(row.expected)) <= ${tolerance},`,
    ]),
    "}),",
  ];
}

function stationSource({ station: { name, tables, stakes }, routes, rules }: Draft): string {
  const checks = rules.flatMap(checkSource);
  const body = [
    `tables: [${tables.map(literal).join(", ")}],`,
    ...(routes.length > 0 ? [`routes: [${routes.map(literal).join(", ")}],`] : []),
    `stakes: ${literal(stakes)},`,
    ...(checks.length > 0 ? ["checks: [", ...indent(checks), "],"] : NO_CHECKS),
  ];
  const hasInvariant = rules.some(({ cases }) => cases[0].reading.sql);
  return `// Drafted by \`gauntlet init --stations\`. Keep the checks that are rules of your app, and add those that matter more.
import { defineStation${hasInvariant ? ", invariant" : ""} } from "gauntlet-harness";

export default defineStation(${literal(name)}, {
${indent(body).join("\n")}
});
`;
}
