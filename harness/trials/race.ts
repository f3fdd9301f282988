/** Two requests at once must leave what some order of them, one at a time, would leave. */
import { forceOverlap } from "../drive/faults/overlap.ts";
import { describeEffect, type Effect } from "../judge/effects/effect.ts";
import { interleave } from "../judge/effects/interleave.ts";
import { addsUp, type Outcome, overwrittenIn } from "../judge/effects/overwrite.ts";
import { plantInEffect } from "../judge/effects/plant.ts";
import type { TableShape } from "../observe/history.ts";
import type { Attempt, Bench, Play } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { NOTHING_TO_COMPARE, orUnverified, type Report, type Symptom, together } from "./report.ts";
import { type Scarcity, scarcitiesOf } from "./scarcity.ts";
import { allOf, type Pair, playSerials, type Serials } from "./serials.ts";
import { toldBy } from "./told.ts";

/** A race is run once for each table that the tap writes, since the gap may lie before any of them. */
const MAX_LOCKED_TABLES = 5;
const MIN_PATIENCE_MS = 300;

export interface RaceSetup {
  bench: Bench;
  kind: "race" | "rivals";
  what: string;
  requests: Pair;
  serials: Serials;
}

export async function raceOneActor(controlled: Controlled): Promise<Report[]> {
  const bench = controlled.bench.variant({});
  const { request, event } = bench.tap.exchange;
  const requests: Pair = [request, request];
  const serials = await playSerials(bench, requests);
  const setup: RaceSetup = { bench, kind: "race", what: `Sent ${event.route} twice at once`, requests, serials };

  // What others can reach too is left to the rivals.
  const byActor = bench.walk.steps.filter(({ options }) => options.by !== "world").flatMap(({ changes }) => changes);
  const isActors = (name: string): boolean => byActor.some(({ table, inserted }) => table === name && inserted > 0);
  const repeats = bench.lens.differences(serials.alone[0].attempt.effect, serials.inTurn[0].attempt.effect).length > 0;
  return race(setup, async () => (repeats ? scarcitiesOf(bench, serials, isActors) : []));
}

/** From the state as it is, and then with room for only one of the two. */
export async function race(setup: RaceSetup, findScarcities: () => Promise<Scarcity[]>): Promise<Report[]> {
  const reports = await raceAtEachTable(setup);
  const isFound = (): boolean => reports.some(({ sighting }) => sighting);
  for (const scarcity of isFound() ? [] : await findScarcities()) {
    if (!isFound()) reports.push(...(await raceForLast(setup, scarcity)));
  }
  return reports;
}

async function raceForLast(setup: RaceSetup, { name, prepare }: Scarcity): Promise<Report[]> {
  const what = `${setup.what}, for the last of ${name}`;
  const bench = setup.bench.variant({ prepare });
  const reports = await orUnverified(setup.kind, what, async () =>
    raceAtEachTable({ ...setup, bench, what, serials: await playSerials(bench, setup.requests) }),
  );
  return reports.map((report) => ({ ...report, lastOf: name }));
}

async function raceAtEachTable(setup: RaceSetup): Promise<Report[]> {
  const { tap, rig } = setup.bench;
  const shapes = rig.shapes();
  const tables = (tap.promptTables.length > 0 ? tap.promptTables : tap.tables).flatMap(
    (name) => shapes.get(name) ?? [],
  );
  const reports: Report[] = [];
  for (const table of tables.slice(0, MAX_LOCKED_TABLES)) {
    const report = await raceAt(table, setup);
    reports.push(report);
    if (report.sighting) break;
  }
  return reports;
}

async function raceAt(table: TableShape, setup: RaceSetup): Promise<Report> {
  const { bench, kind, requests } = setup;
  const serials = allOf(setup.serials);
  const { rig, lens, tap } = bench;
  const overlaps: { waiters: number; releasedAt: number }[] = [];
  const play: Play = async () => {
    const patienceMs = Math.max(MIN_PATIENCE_MS, (tap.exchange.event.durationMs + tap.tailMs) * 3);
    const sends = requests.map((request) => () => bench.send(request));
    const overlap = await forceOverlap(sends, { pool: rig.sandbox.pool, table, patienceMs, signal: rig.signal });
    overlaps.push(overlap);
    return overlap.answers;
  };
  // Both may also lose, as in a deadlock.
  const isSerial = (effect: Effect): boolean =>
    [[], ...serials.map(({ attempt }) => attempt.effect)].some((right) => lens.differences(right, effect).length === 0);
  const wrongIn = (raced: Attempt): Symptom | undefined =>
    isSerial(raced.effect) ? lostUpdate(raced, setup) : notSerial(raced.effect, setup);
  const judge = async (raced: Attempt): Promise<Symptom | undefined> => {
    const [broken, wrong] = [await bench.brokenCheck(), wrongIn(raced)];
    return wrong ? together(broken, wrong) : broken;
  };

  let { attempt, sighting } = await bench.probe(play, judge);
  if (sighting && !sighting.check) {
    // Before the app is blamed, make sure that the serial outcomes do not vary by themselves in just this way.
    for (const serial of [...serials, ...serials]) await bench.learnFrom(serial.play, serial.attempt);
    if (!wrongIn(attempt)) sighting = undefined;
  }

  const trial = {
    kind,
    what: `${setup.what}, held at the write to ${table.name}`,
    told: [...new Set(attempt.answers.map((answer) => toldBy(bench, answer)))].join(" And the other: "),
  };
  const [overlap] = overlaps;
  const second = attempt.answers[1]?.event;
  if (sighting && overlap && second) {
    return {
      ...trial,
      verdict: "broken",
      outcome: sighting.reality,
      sighting,
      interleaving: interleave(attempt.events, second, overlap.releasedAt),
    };
  }
  if (!overlap?.waiters)
    return { ...trial, verdict: "unverified", outcome: "Neither request reached the lock, so they did not overlap." };
  const measured = plantInEffect(
    attempt.effect.filter(({ table: name }) => lens.tables.includes(name)),
    isSerial,
  );
  if (measured.every(({ caught }) => caught === 0))
    return { ...trial, verdict: "unverified", outcome: NOTHING_TO_COMPARE };
  return { ...trial, verdict: "held", outcome: "The outcome was a serial one.", measured };
}

function lostUpdate(raced: Attempt, { bench: { lens, tap }, kind, serials }: RaceSetup): Symptom | undefined {
  const alone = serials.alone.map(({ attempt }) => attempt) as [Attempt, Attempt];
  const inTurn = serials.inTurn.map(({ attempt }) => attempt);
  const both = serials.inTurn[0].attempt;
  // One actor's repeat may be dropped, unless it is meant to add up.
  if (kind === "race" && (tap.step.options.once || !addsUp(alone[0].effect, both.effect, lens))) return undefined;
  const lost = overwrittenIn(raced, { alone, inTurn }, lens);
  if (!lost) return undefined;
  const differs = ({ effect }: Outcome): boolean => lens.differences(effect, raced.effect).length > 0;
  const { effect: due } = [lost, ...inTurn].find(differs) ?? lost;
  const tables = lens.differences(due, raced.effect);
  return {
    reality: `both committed and were answered as when it works, but one's write to ${tables.join(", ")} replaced the other's.`,
    samples: lens.samples(due, raced.effect),
    tables,
  };
}

function notSerial(effect: Effect, { bench: { lens }, serials }: RaceSetup): Symptom {
  const effects = allOf(serials).map(({ attempt }) => attempt.effect);
  const visible = (whole: Effect): string => describeEffect(whole.filter(({ table }) => lens.tables.includes(table)));
  const distance = (right: Effect): number => lens.samples(right, effect).length;
  // An order that writes as many rows shows which values are wrong.
  const asMany = effects.filter((right) => visible(right) === visible(effect));
  const nearest =
    (asMany.length > 0 ? asMany : effects).toSorted((left, right) => distance(left) - distance(right))[0] ?? [];
  const samples = lens.samples(nearest, effect);
  const values = samples.flatMap(({ problem, table, expected, actual }) =>
    problem === "differs"
      ? Object.keys(actual ?? {})
          .filter((column) => actual?.[column] !== expected?.[column])
          .map((column) => `${table}.${column} is ${actual?.[column]}, not ${expected?.[column]}`)
      : [],
  );
  const detail = values.length > 0 ? values.slice(0, 2).join("; ") : `the nearest leaves ${visible(nearest)}`;
  return {
    reality: `they left ${visible(effect)}, which no serial order does: ${detail}.`,
    samples,
    tables: lens.differences(nearest, effect),
  };
}
