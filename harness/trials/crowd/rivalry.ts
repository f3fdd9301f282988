/**
 * Two members of a crowd go for one thing. They make the same moves in turn, which shows the request that each would
 * send from the state before. The trial runner then races those two requests like the journey's own.
 */
import type { StationCheck } from "../../checks/stations/station-check.ts";
import type { Candidate } from "../../findings/candidate.ts";
import type { Move } from "../../findings/repro/recipe.ts";
import type { JourneyRun, RecordedStep } from "../../journey/journey-run.ts";
import type { SavedState } from "../../journey/rig/app-state.ts";
import { isOnRoute, isWriteRequest } from "../../model/route.ts";
import type { TableChange } from "../../model/tables.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import { rivals } from "../kinds/rivals.ts";
import { sayReason } from "../reasons.ts";
import { ROWS_PER_TRIAL, type WriteRequest } from "../requests/write-request.ts";
import { candidatesOf } from "../results.ts";
import { TrialRunner, type Tried } from "../runner.ts";
import type { Report } from "../trial.ts";
import { CrowdRun, type DeepStation } from "./crowd-run.ts";
import { listMoves } from "./moves.ts";

export interface RivalryOptions {
  /** Its rig stands just after `step`. */
  journeyRun: JourneyRun;
  station: DeepStation;
  step: RecordedStep;
  /** The journey's own. */
  requests: WriteRequest[];
  checks: StationCheck[];
  /** Both members make each of these, whoever it was planned for. */
  moves: Move[];
  /** Asked of each move that changed rows for the first member. */
  isWanted(meeting: Meeting): boolean;
  hasTime(): boolean;
}

export interface Meeting {
  action: string;
  /** Its place in `moves`. */
  index: number;
  /** The same move then changed nothing for the second member, so the first may have taken the last of something. */
  isExclusive: boolean;
}

/** One move, raced. */
export interface RacedMove extends Tried {
  candidates: Candidate[];
}

interface MadeMove {
  writes: Exchange[];
  changes: TableChange[];
}

export async function raceMembers(options: RivalryOptions): Promise<RacedMove[]> {
  const { journeyRun, station, moves } = options;
  const { rig } = journeyRun;
  const members = await rig.clients.openMembers();
  const crowdRun = new CrowdRun(journeyRun, station, members, options.requests);
  const make = async (move: Move, actor: number): Promise<MadeMove> => {
    const from = await rig.sandbox.journal.position();
    const calls = await crowdRun.moveOnce({ ...move, actor });
    const changes = await crowdRun.changesSince(from, ROWS_PER_TRIAL);
    await crowdRun.settle();
    return { writes: calls.filter(({ event }) => isWriteRequest(event)), changes };
  };

  const raced: RacedMove[] = [];
  const effective: Move[] = [];
  try {
    await crowdRun.join([1, 2]);
    for (const [index, move] of moves.entries()) {
      if (!rig.sandbox.appIsRunning() || !options.hasTime()) break;
      const before = await rig.state.save();
      const [first, second] = [await make(move, 1), await make(move, 2)];
      if (first.changes.length + second.changes.length > 0) effective.push(move);
      const [ours, theirs] = [first.writes[0], second.writes[0]];
      if (!ours || !theirs || first.changes.length === 0) continue;
      if (!options.isWanted({ action: move.action, index, isExclusive: second.changes.length === 0 })) continue;

      const request = requestOf(options, ours, first.changes, before, crowdRun.requestsLike([ours.event.route]));
      let obstacle = await obstacleTo(options, request, first);
      const after = await rig.state.save();
      let reports: Report[] = [];
      if (!obstacle) {
        const start = crowdRun.setsOffJobs ? await rig.state.afterJobs(before) : before;
        ({ reports, obstacle } = await race(options, { ...request, before: start }, theirs));
      }
      if (obstacle) reports = [untried(move, obstacle)];
      raced.push({ request, reports, candidates: candidatesAmong({ request, reports }, station, effective) });
      await rig.state.rewind(after);
    }
    return raced;
  } finally {
    await rig.clients.close(members);
  }
}

/** The request is given as long for its jobs as the journey's requests on the same route took. */
function requestOf(
  { journeyRun, step, requests }: RivalryOptions,
  exchange: Exchange,
  changes: TableChange[],
  before: SavedState,
  alike: WriteRequest[],
): WriteRequest {
  const twin = alike.find(({ route }) => isOnRoute(route, exchange.event.route));
  // An earlier move's job may have run meanwhile.
  const isAnothersJob = (table: string): boolean =>
    twin?.tables.includes(table) === false && requests.some(({ workload }) => workload.late.flat().includes(table));
  const prompt = changes.filter(({ table }) => !isAnothersJob(table));
  const tables = journeyRun.rig.scratch.without(prompt.map(({ table }) => table));
  return {
    step: { ...step, options: {} },
    exchange,
    route: twin?.route ?? exchange.event.route,
    before,
    prompt,
    promptTables: tables,
    tables,
    workload: twin?.workload ?? { prompt: [], late: [] },
    tailMs: Math.max(0, ...alike.map(({ tailMs }) => tailMs)),
    silenceMs: Math.max(0, ...alike.map(({ silenceMs }) => silenceMs)),
    stations: journeyRun.rig.registry.touchedBy(tables, [exchange.event]),
    isEntangled: false,
  };
}

async function obstacleTo(
  { journeyRun: { rig }, requests }: RivalryOptions,
  request: WriteRequest,
  made: MadeMove,
): Promise<string | undefined> {
  if (made.writes.length > 1) return "The action makes more than one write request.";
  if (requests.some(({ route }) => route === request.route)) return undefined;
  // A job that nobody has timed would write into a later attempt, and look like a race there.
  const from = await rig.sandbox.journal.position();
  await rig.quiet.drain();
  const late = await rig.state.changes({ from, rowLimit: 1 });
  return late.some(({ table }) => !rig.scratch.isNoisy(table))
    ? "It writes after its answer, on a route that the journey never took."
    : undefined;
}

async function race({ journeyRun, checks }: RivalryOptions, request: WriteRequest, theirs: Exchange): Promise<Tried> {
  const runner = new TrialRunner({
    journeyRun,
    trials: [rivals],
    journey: [],
    checks: () => checks,
    isThorough: false,
    hasTime: () => true,
    secondActor: { request: theirs.request, before: request.before },
  });
  await runner.run([request]);
  return runner.tried[0] as Tried;
}

function untried({ action }: Move, why: string): Report {
  const what = `Two of the crowd did "${action}" at once`;
  return { kind: "rivals", what, verdict: "unverified", reason: "not-set-up", outcome: sayReason("not-set-up", why) };
}

function candidatesAmong(tried: Tried, station: DeepStation, moves: Move[]): Candidate[] {
  const inTurn = moves.flatMap((move) => [1, 2].map((actor) => ({ ...move, actor })));
  return candidatesOf(tried).map(({ finding, recipe, ...rest }) => ({
    ...rest,
    finding: { ...finding, actions: [...listMoves(inTurn), "the last two at once"] },
    recipe: {
      how: "crowd",
      station: station.name,
      moves: inTurn,
      lastTwoAtOnce: true,
      lastOf: recipe.how === "trial" ? recipe.lastOf : undefined,
    },
  }));
}
