/**
 * Two members of a crowd go for one thing. They make the same moves in turn, which shows the request that each would
 * send from the state before. Those two requests then go on the trials' bench, to be raced like the journey's own.
 */

import type { StationCheck } from "../../checks/stations/station-check.ts";
import type { Move, Suspect } from "../../findings/repro/recipe.ts";
import type { Moment } from "../../journey/rig/rig.ts";
import type { Walk, WalkedStep } from "../../journey/walk.ts";
import { isOnRoute, isWrite } from "../../model/route.ts";
import type { TableChange } from "../../model/tables.ts";
import type { Exchange } from "../../record/http/exchange.ts";
import { runControl } from "../control.ts";
import { tablesThatMatter } from "../effects/effect.ts";
import { orUnverified, type Report, suspectOf } from "../report.ts";
import { raceRival } from "../rivals.ts";
import { ROWS_PER_TRIAL, type Tap } from "../tap.ts";
import { listMoves } from "./moves.ts";
import { type DeepStation, Performance } from "./performance.ts";

export interface RivalryOptions {
  /** Its rig stands just after `step`. */
  walk: Walk;
  station: DeepStation;
  step: WalkedStep;
  /** The journey's taps. */
  taps: Tap[];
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
export interface Duel {
  tap: Tap;
  reports: Report[];
  suspect?: Suspect;
}

interface Deed {
  writes: Exchange[];
  changes: TableChange[];
}

export async function raceMembers(options: RivalryOptions): Promise<Duel[]> {
  const { walk, station, moves } = options;
  const { rig } = walk;
  const members = await rig.openMembers();
  const performance = new Performance(walk, station, members, options.taps);
  const deedOf = async (move: Move, actor: number): Promise<Deed> => {
    const from = await rig.sandbox.journal.position();
    const calls = await performance.moveOnce({ ...move, actor });
    const changes = await performance.changesSince(from, ROWS_PER_TRIAL);
    await performance.settle();
    return { writes: calls.filter(({ event }) => isWrite(event.method)), changes };
  };

  const duels: Duel[] = [];
  const effective: Move[] = [];
  try {
    await performance.join([1, 2]);
    for (const [index, move] of moves.entries()) {
      if (!rig.sandbox.appIsRunning() || !options.hasTime()) break;
      const before = await rig.moment();
      const [first, second] = [await deedOf(move, 1), await deedOf(move, 2)];
      if (first.changes.length + second.changes.length > 0) effective.push(move);
      const [ours, theirs] = [first.writes[0], second.writes[0]];
      if (!ours || !theirs || first.changes.length === 0) continue;
      if (!options.isWanted({ action: move.action, index, isExclusive: second.changes.length === 0 })) continue;

      const tap = tapOf(options, ours, first.changes, before, performance.tapsLike([ours.event.route]));
      const what = `Two of the crowd did "${move.action}" at once`;
      rig.progress.say(what);
      const obstacle = await obstacleTo(options, tap, first);
      const after = await rig.moment();
      if (!obstacle && performance.setsOffJobs) tap.before = await rig.afterJobs(before);
      const reports: Report[] = obstacle
        ? [{ kind: "rivals", what, verdict: "unverified", outcome: obstacle }]
        : await orUnverified("rivals", what, () => raceOnBench(options, tap, theirs, what));
      duels.push({ tap, reports, suspect: suspectAmong(reports, tap, options, effective) });
      await rig.rewind(after);
    }
    return duels;
  } finally {
    await rig.dismiss(members);
  }
}

/** The request is given as long for its jobs as the journey's requests on the same road took. */
function tapOf(
  { walk, step, taps }: RivalryOptions,
  exchange: Exchange,
  changes: TableChange[],
  before: Moment,
  alike: Tap[],
): Tap {
  const twin = alike.find(({ route }) => isOnRoute(route, exchange.event.route));
  // An earlier move's job may have run meanwhile.
  const isAnothersJob = (table: string): boolean =>
    twin?.tables.includes(table) === false && taps.some(({ workload }) => workload.late.flat().includes(table));
  const prompt = changes.filter(({ table }) => !isAnothersJob(table));
  const tables = tablesThatMatter(prompt.map(({ table }) => table));
  return {
    step,
    exchange,
    route: twin?.route ?? exchange.event.route,
    before,
    prompt,
    promptTables: tables,
    tables,
    workload: twin?.workload ?? { prompt: [], late: [] },
    tailMs: Math.max(0, ...alike.map(({ tailMs }) => tailMs)),
    silenceMs: Math.max(0, ...alike.map(({ silenceMs }) => silenceMs)),
    stations: walk.rig.registry.touchedBy(tables, [exchange.event]),
    mayBeBystander: false,
  };
}

async function obstacleTo({ walk: { rig }, taps }: RivalryOptions, tap: Tap, deed: Deed): Promise<string | undefined> {
  if (deed.writes.length > 1) return "The action makes more than one write request.";
  if (taps.some(({ route }) => route === tap.route)) return undefined;
  // A job that nobody has timed would write into a later attempt, and look like a race there.
  const from = await rig.sandbox.journal.position();
  await rig.drain();
  const late = await rig.changes({ from, rowLimit: 1 });
  return late.some(({ table }) => !rig.noisyTables.has(table))
    ? "It writes after its answer, on a road that the journey never took."
    : undefined;
}

async function raceOnBench(options: RivalryOptions, tap: Tap, theirs: Exchange, what: string): Promise<Report[]> {
  const checks = options.checks.filter(({ station }) => tap.stations.includes(station));
  const control = await runControl({ walk: options.walk, tap, restarts: false }, checks);
  if (control.status !== "passed") return [{ kind: "rivals", what, verdict: "unverified", outcome: control.why }];
  return raceRival(control, { request: theirs.request, before: tap.before }, what);
}

function suspectAmong(reports: Report[], tap: Tap, options: RivalryOptions, moves: Move[]): Suspect | undefined {
  const { walk, station } = options;
  const [suspect] = reports.flatMap((report) => suspectOf(tap, report, walk.rig.registry, walk.casting.seed) ?? []);
  if (!suspect) return undefined;
  const lastOf = reports.find(({ sighting }) => sighting)?.lastOf;
  const inTurn = moves.flatMap((move) => [1, 2].map((actor) => ({ ...move, actor })));
  return {
    ...suspect,
    finding: { ...suspect.finding, actions: [...listMoves(inTurn), "the last two at once"] },
    recipe: { how: "crowd", station: station.name, moves: inTurn, lastTwoAtOnce: true, lastOf },
  };
}
