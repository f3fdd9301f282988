/** Once the journey has been played, learns the app's rules and puts those that it exercised on the scoreboard. */
import type { Innocence } from "../checks/learned/appraise.ts";
import { journeyOutcome } from "../checks/learned/judge.ts";
import { plantInRule } from "../checks/learned/plant.ts";
import type { LearnedRule } from "../checks/learned/rule.ts";
import { isEstablished, isUsable } from "../checks/learned/weigh.ts";
import type { Registered, Registry } from "../checks/stations/registry.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import { identityOf, type StationCheck } from "../checks/stations/station-check.ts";
import { fingerprintOf } from "../findings/finding.ts";
import { JourneyRun } from "../journey/journey-run.ts";
import { learnFrom } from "../journey/learning.ts";
import { playAndAttribute } from "../journey/play-run.ts";
import type { Gap } from "../model/result.ts";
import { GauntletError, messageOf } from "../support/errors.ts";

const MORE_ACTORS = 2;
const LONGEST_REPEATED_JOURNEY_MS = 20_000;
/** With this many old rows, more actors would add little. */
const ENOUGH_OLD_ROWS = 5;
/** A reading that slips more often than this was a coincidence, and is not worth a word. */
const KEPT_PER_SLIP = 3;

const EXCUSES: Record<Innocence, string> = {
  "new-kind-of-row": "the row is of a kind that the rule was never seen on",
  "job-pending": "a job or a later request may catch up with it",
  "never-kept": "the app was never seen to keep it, so a job may do that later",
  "running-total": "the column may be a running total that never goes down",
  "set-on-purpose": "the value may have been set on purpose",
  "best-effort": "the missing row may only be a note of what was done",
  clamped: "the value may stop at zero",
  "outlives-parent": "these rows may be meant to outlive their parent",
  "thin-evidence": "too little speaks for the rule",
};

export interface LearningOptions {
  /** The fingerprints that AUDIT.md records as intended. */
  dismissed?: ReadonlySet<string>;
  /** More actors may play the journey. What they add only ever judges trials, so a run with none does without. */
  bringsActors: boolean;
}

/** To meet these findings again, rules have to be learned only if one of them is about a check that nobody wrote. */
export function learningFor(
  findings: { check: string | null }[],
  registry: Registry,
  bringsActors: boolean,
): LearningOptions | undefined {
  const written = writtenNames(registry);
  return findings.some(({ check }) => check !== null && !written.has(check)) ? { bringsActors } : undefined;
}

function writtenNames({ stations }: Registry): Set<string> {
  return new Set(stations.flatMap(({ definition }) => definition?.checks ?? []).map(({ name }) => name));
}

/** Gives what it saw and could not judge. */
export async function addLearnedRules(
  journeyRun: JourneyRun,
  board: Scoreboard,
  options: LearningOptions,
): Promise<Gap[]> {
  const { rig } = journeyRun;
  let rules: LearnedRule[];
  try {
    rules = await rulesOf(journeyRun, options);
  } catch (error) {
    rig.signal.throwIfAborted();
    if (error instanceof GauntletError) throw error;
    return [{ what: "Learned rules", why: `The rows could not be read: ${messageOf(error)}` }];
  }

  const spokenFor = board.breaks.flatMap(([{ station }]) => station.tables);
  const plantings = new Map(
    rules.filter(({ standing }) => standing === "held").map((rule) => [rule, plantInRule(rule)]),
  );
  const judged = rules.filter((rule) =>
    rule.standing === "broken" ? !spokenFor.includes(rule.table) : plantings.get(rule)?.caught,
  );
  for (const entry of atStations(judged, rig.registry, options.dismissed)) {
    const rule = entry.check as LearnedRule;
    const { outcome, step } = journeyOutcome(rule);
    const planting = plantings.get(rule);
    board.add(entry);
    board.note(entry, outcome, step);
    if (planting) board.notePlanting(entry, planting);
  }
  const held = judged.map(({ cases }) => cases[0].reading.reads[0]);
  return rules.flatMap((rule) => gapOf(rule, held));
}

/** Where too few rows were there to tell a rule from a coincidence, more actors play the journey and add theirs. */
export async function rulesOf(journeyRun: JourneyRun, { bringsActors }: LearningOptions): Promise<LearnedRule[]> {
  const { rig, steps, runOptions } = journeyRun;
  rig.progress.say("Learning the app's rules");
  const rules = await learnFrom([journeyRun]);
  const wantsRows = ({ standing, cases: [{ reading, evidence }] }: LearnedRule): boolean =>
    standing === "thin" &&
    !rig.registry.ownersOf(reading.table.name).some(({ definition }) => definition?.checks?.length) &&
    ["count", "sum", "moves"].includes(reading.kind) &&
    evidence.keptIn.some(({ seen }) => seen.before !== undefined) &&
    evidence.oldValues.length < ENOUGH_OLD_ROWS;
  const tookMs = steps.reduce((sum, { startedAt, endedAt }) => sum + endedAt - startedAt, 0);
  const isRepeatable =
    bringsActors && rig.state.canRewind && steps.every(({ failure, options }) => !failure && !options.global);
  if (!isRepeatable || tookMs > LONGEST_REPEATED_JOURNEY_MS || !rules.some(wantsRows)) return rules;

  const walks: [JourneyRun, ...JourneyRun[]] = [journeyRun];
  // An actor may be refused what an earlier one took the last of, and need not wait long to find that out.
  const timeoutMs = Math.min(
    rig.quiet.timeoutMs,
    1000 + 3 * Math.max(...steps.map((step) => step.actedAt - step.startedAt)),
  );
  while (walks.length <= MORE_ACTORS && !walks.at(-1)?.steps.at(-1)?.failure) {
    rig.progress.say("Playing the journey as another actor, for more rows to learn from");
    const actorGroup = `${runOptions.actorGroup}, for evidence ${walks.length}`;
    const other = await JourneyRun.begin(rig, { ...runOptions, actorGroup }, await rig.state.save(), timeoutMs);
    walks.push(other);
    await playAndAttribute(other, {}, journeyRun).finally(() => other.close());
  }
  const wanted = new Set(rules.filter(wantsRows).map(({ cases }) => cases[0].reading.topic));
  const isWanted = ({ cases }: LearnedRule): boolean => wanted.has(cases[0].reading.topic);
  const again = await learnFrom(walks);
  // A finding has to come from the journey itself, which is what its repro plays.
  return [
    ...rules.filter((rule) => !isWanted(rule)),
    ...again.filter((rule) => isWanted(rule) && rule.standing !== "broken"),
  ];
}

/** Each rule goes to the station of its table, unless it was dismissed or has been written out as a check. */
export function atStations(rules: LearnedRule[], registry: Registry, dismissed?: ReadonlySet<string>): StationCheck[] {
  const written = writtenNames(registry);
  const open = rules.filter(({ name }) => !written.has(name));
  registry.discover(open.map(({ table }) => table));
  return open
    .flatMap((check) =>
      registry
        .ownersOf(check.table)
        .toSorted((left, right) => shareOf(check, right) - shareOf(check, left))
        .slice(0, 1)
        .map((station) => ({ station, check })),
    )
    .filter((entry) => !dismissed?.has(fingerprintOf(identityOf(entry))));
}

/** Of several stations that claim a rule's table, the one that claims most of what it reads is the nearest. */
function shareOf({ cases: [{ reading }] }: LearnedRule, { tables }: Registered): number {
  return reading.tables.filter(({ name }) => tables.includes(name)).length;
}

function gapOf({ name, excuse, cases: [one] }: LearnedRule, held: (string | undefined)[]): Gap[] {
  const { keptIn, slips } = one.evidence;
  const wasKept = isUsable(one) && keptIn.length >= KEPT_PER_SLIP * slips.length && excuse?.why !== "set-on-purpose";
  const isBelievable = isEstablished(one) || wasKept;
  if (!excuse || !isBelievable || !one.reading.measure || held.includes(one.reading.reads[0])) return [];
  const why = `It did not hold after "${excuse.slip.span.step}", but ${EXCUSES[excuse.why]}. An invariant would settle it.`;
  return [{ what: `The possible rule "${name}"`, why }];
}
