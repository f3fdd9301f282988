/**
 * Runs repros. One has passed only when all that it needs was there and really ran: its step, its check, its fault.
 * Anything less is "not run", which closes no finding.
 */

import { controlOf } from "../checks/control.ts";
import { openScoreboard } from "../checks/open-scoreboard.ts";
import type { Scoreboard } from "../checks/stations/scoreboard.ts";
import type { StationCheck } from "../checks/stations/station-check.ts";
import { OWN_CONTROL } from "../findings/app-errors.ts";
import { type Candidate, confirm, SEEN_BEFORE } from "../findings/candidate.ts";
import type { Recipe, Reproducible, TrialRecipe } from "../findings/repro/recipe.ts";
import type { Repro } from "../findings/repro/repro-file.ts";
import type { JourneyRun } from "../journey/journey-run.ts";
import { beginAgain } from "../journey/play-run.ts";
import type { Rig } from "../journey/rig/rig.ts";
import type { Replay } from "../model/result.ts";
import { withoutOperation } from "../model/route.ts";
import type { Playable } from "../project/spec-test.ts";
import { wroteRows } from "../record/attribution/causes.ts";
import { groupBy } from "../support/group.ts";
import { Crowd } from "../trials/crowd/crowd.ts";
import { idempotenceOf } from "../trials/crowd/crowd-run.ts";
import { formerFingerprint } from "../trials/defects.ts";
import { TRIALS } from "../trials/kinds/index.ts";
import { type WriteRequest, writeRequestsOf } from "../trials/requests/write-request.ts";
import { candidatesOf } from "../trials/results.ts";
import { TrialRunner } from "../trials/runner.ts";
import type { Report } from "../trials/trial.ts";
import { whatWasMet } from "./journey-findings.ts";
import { learningFor } from "./learn.ts";
import { Proof, withStrangers } from "./proof.ts";
import { surfacePass } from "./surface.ts";

export const JOURNEY_ACTORS = "journey";

export interface Rerun extends Replay {
  reproducible?: Reproducible;
  /** The fingerprint that this run would give it, where that has changed since. */
  alias?: string;
}

type Outcome = Pick<Rerun, "outcome" | "reason" | "reproducible" | "alias">;

type CrowdRecipe = Extract<Recipe, { how: "crowd" }>;

/** The journey, played with a repro's seed. */
interface Ground {
  journeyRun: JourneyRun;
  board: Scoreboard;
  met: Candidate[];
  requests: WriteRequest[];
}

const PASSED: Outcome = { outcome: "passed" };
const notRun = (reason: string): Outcome => ({ outcome: "not-run", reason });
const reproduced = (reproducible: Reproducible): Outcome => ({ outcome: "reproduced", reproducible });

export function runRepros(rig: Rig, journey: Playable, repros: Repro[]): Promise<Rerun[]> {
  return withStrangers(repros, (some, actorGroup = JOURNEY_ACTORS) => runAs(actorGroup, rig, journey, some));
}

async function runAs(actorGroup: string, rig: Rig, journey: Playable, repros: Repro[]): Promise<Rerun[]> {
  const reruns: Rerun[] = [];
  for (const [seed, alike] of groupBy(repros, (repro) => repro.seed)) {
    const journeyRun = await beginAgain(rig, { journey, seed, actorGroup });
    const wanted = new Set(alike.map(({ station }) => station));
    const { board } = openScoreboard(rig.registry.stations.filter(({ name }) => wanted.has(name)));
    const proof = await Proof.begin(journeyRun, board, alike);
    await surfacePass(journeyRun, board, {
      plants: true,
      onStep: proof.look,
      learns: learningFor(
        alike,
        rig.registry,
        alike.some(({ recipe }) => recipe.how !== "journey"),
      ),
    });
    await proof.look();
    const ground = {
      journeyRun,
      board,
      met: await whatWasMet(journeyRun, board),
      requests: rig.state.canRewind ? await writeRequestsOf(journeyRun) : [],
    };
    // A crowd's repro restarts the app, which may end the sessions that a trial replays.
    const restarts = ({ recipe }: Repro): number => Number(recipe.how === "crowd" && !recipe.lastTwoAtOnce);
    for (const repro of alike.toSorted((left, right) => restarts(left) - restarts(right))) {
      rig.progress.say(`Replaying ${repro.id}`);
      const rerun = { id: repro.id, fingerprint: repro.fingerprint, ...(await runRepro(repro, ground)) };
      reruns.push(proof.judge(repro, rerun));
    }
    await journeyRun.close();
  }
  return reruns;
}

async function runRepro(repro: Repro, ground: Ground): Promise<Outcome> {
  const { recipe } = repro;
  const met = ground.met.find(({ finding }) => finding.fingerprint === repro.fingerprint);
  if (met?.control.verdict === "rig") return notRun(met.control.explanation);
  if (met) return reproduced(await confirm(met, [SEEN_BEFORE]));

  const { steps } = ground.journeyRun;
  const stop = steps.at(-1);
  if (
    stop?.failure &&
    (recipe.how === "journey" || repro.step === stop.title || !steps.some(({ title }) => title === repro.step))
  ) {
    return notRun(`The journey stopped at "${stop.title}": ${stop.failure.message}`);
  }
  if (repro.step !== null && !steps.some(({ title }) => title === repro.step))
    return notRun(`The journey has no step "${repro.step}".`);
  if (recipe.how === "crowd") return runCrowd(repro, recipe, ground);
  const outcome = recipe.how === "trial" ? await runTrial(repro, recipe, ground) : errorsWereWatched(repro, ground);
  return outcome.outcome === "passed" ? checkHolds(repro, ground.board) : outcome;
}

function checkOf({ station, check }: Repro, board: Scoreboard): StationCheck | undefined {
  return board.checks.find((entry) => entry.station.name === station && entry.check.name === check);
}

function checkHolds(repro: Repro, board: Scoreboard): Outcome {
  if (repro.check === null) return PASSED;
  const check = checkOf(repro, board);
  if (!check) return notRun(`The station ${repro.station} has no usable check "${repro.check}".`);
  const { verdict, reason } = board.resultOf(check, true);
  return verdict === "held" ? PASSED : notRun(`The check "${repro.check}" is ${verdict}. ${reason ?? ""}`.trim());
}

function errorsWereWatched({ kind, process }: Repro, { journeyRun }: Ground): Outcome {
  const isWorker = process !== undefined && Object.hasOwn(journeyRun.rig.target.app.workers ?? {}, process);
  const worked = journeyRun.steps.some(({ events }) =>
    events.some((event) => event.kind === "sql" && event.process === process && wroteRows(event)),
  );
  if (isWorker && !worked)
    return notRun(
      `The error was ${process}'s, and it did no work this time. Give the step an \`until\`, or raise \`settle.timeoutMs\`.`,
    );
  const isWatched = journeyRun.rig.observers
    .sources()
    .some(({ name, observed }) => observed && (name === "sql" || name === "logs"));
  return kind === "hidden-error" && !isWatched
    ? notRun("Neither the app's SQL nor its logs are observed on this target.")
    : PASSED;
}

async function runTrial(repro: Repro, recipe: TrialRecipe, { journeyRun, board, requests }: Ground): Promise<Outcome> {
  if (!journeyRun.rig.state.canRewind) return notRun("It needs a rewind, which a shared database does not allow.");
  const matching = requests.filter(
    ({ step, route }) => step.title === repro.step && [route, withoutOperation(route)].includes(recipe.route),
  );
  if (matching.length === 0) return notRun(`"${repro.step}" no longer writes through ${recipe.route}.`);

  const trials = TRIALS.filter(({ kind }) => kind === recipe.trial);
  const runner = new TrialRunner({
    journeyRun,
    trials,
    journey: requests,
    recipe,
    checks: () => board.checks,
    isThorough: true,
    hasTime: () => true,
  });
  // One route may serve several of a step's requests, each with a defect of its own.
  const exact = matching.filter((request) => formerFingerprint(request, repro.kind) === repro.fingerprint);
  await runner.run(exact.length > 0 ? exact : matching);
  const reports = runner.tried.flatMap((tried) => tried.reports);
  if (reports.length === 0) return notRun(runner.gaps[0]?.why ?? "The trial no longer applies to the step.");
  return outcomeOfTrials(repro, recipe, reports, runner.tried.flatMap(candidatesOf));
}

/** The same trial of the same request is the same defect while it leaves one of the same tables wrong. */
function outcomeOfTrials(
  { fingerprint }: Repro,
  { lastOf, tables = [] }: Pick<TrialRecipe, "lastOf" | "tables">,
  reports: Report[],
  candidates: Candidate[],
): Outcome {
  const isAlike = ({ recipe }: Candidate): boolean =>
    tables.length === 0 || (recipe.how === "trial" && tables.some((table) => recipe.tables?.includes(table)));
  const met = candidates.find(({ finding }) => finding.fingerprint === fingerprint) ?? candidates.find(isAlike);
  if (met) {
    const alias = met.finding.fingerprint === fingerprint ? undefined : met.finding.fingerprint;
    return {
      ...reproduced({ ...met, finding: { ...met.finding, fingerprint, formerFingerprints: undefined } }),
      alias,
    };
  }
  const telling = reports.filter((report) => lastOf === undefined || report.recipe?.lastOf !== undefined);
  if (telling.some(({ verdict }) => verdict !== "unverified")) return PASSED;
  return notRun(telling[0]?.outcome ?? `The two requests no longer compete for the last of ${lastOf}.`);
}

async function runRacedMove(repro: Repro, recipe: CrowdRecipe, crowd: Crowd, { rig }: JourneyRun): Promise<Outcome> {
  if (!rig.state.canRewind) return notRun("It needs a rewind, which a shared database does not allow.");
  const moves = recipe.moves.filter(({ actor }) => actor === 1);
  const [raced] = await crowd.race({ isWanted: ({ index }) => index === moves.length - 1, hasTime: () => true }, moves);
  if (!raced) return notRun("The action that was raced no longer changes a row.");
  return outcomeOfTrials(repro, recipe, raced.reports, raced.candidates);
}

async function runCrowd(repro: Repro, recipe: CrowdRecipe, { journeyRun, board, requests }: Ground): Promise<Outcome> {
  const station = journeyRun.rig.registry.stations.find(({ name }) => name === recipe.station);
  const deep = station?.definition?.deep;
  const step = journeyRun.steps.find(({ title }) => title === repro.step);
  if (!station || !deep || !step) return notRun(`The station ${recipe.station} has no \`deep\` actions.`);
  const unknown = recipe.moves.find(({ action }) => !Object.hasOwn(deep.actions, action));
  if (unknown) return notRun(`The station ${recipe.station} has no action "${unknown.action}".`);

  const check = checkOf(repro, board);
  const crowd = new Crowd({ journeyRun, station: { ...station, deep }, step, board, requests });
  if (recipe.lastTwoAtOnce) return runRacedMove(repro, recipe, crowd, journeyRun);
  const performed = await crowd.replay(recipe.moves, check ? [check] : []);
  if (!performed) return notRun(`The journey did not reach "${step.title}" a second time.`);
  const trouble = performed.troubles.get(repro.fingerprint);
  if (trouble) {
    const control = trouble.broken
      ? await controlOf(trouble.broken.check.check, trouble.broken.outcome, board.hasHeld(trouble.broken.check))
      : OWN_CONTROL;
    return reproduced(await confirm(crowd.candidateOf(trouble.finding, control, recipe.moves), [SEEN_BEFORE]));
  }

  const threw = [...performed.crowdRun.tallies.values()].find((tally) => tally.threw)?.threw;
  if (threw) return notRun(`The crowd's own code threw: ${threw}`);
  // A fix may well turn the guilty action away, so it is the crowd as a whole that has to have got in.
  if (deep.join && performed.changes.length === 0) return notRun("The crowd changed no row.");
  if (repro.kind === "duplicate") {
    const repeated = [...performed.crowdRun.tallies].some(
      ([name, { repeats }]) => repeats > 0 && idempotenceOf(name) === repro.check,
    );
    return repeated ? PASSED : notRun("The action was never repeated.");
  }
  const outcome = check && performed.outcomes.get(check);
  if (outcome) board.noteDeep(check, outcome);
  if (outcome && !board.plantingOf(check)?.caught)
    board.notePlanting(check, await journeyRun.inspector.plant(check, "memory"));
  return checkHolds(repro, board);
}
