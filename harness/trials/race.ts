/** Two requests at once must leave what some order of them, one at a time, would leave. */

import type { TableShape } from "../model/tables.ts";
import type { Exchange } from "../record/http/exchange.ts";
import { forceOverlap, type Overlap } from "../stores/postgres/faults/overlap.ts";
import type { Attempt, Play } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { interleave } from "./effects/interleave.ts";
import { jobsAreDone } from "./effects/jobs.ts";
import { plantInEffect } from "./effects/plant.ts";
import { type Judge, patientVariant, probe } from "./probe.ts";
import { isSerial, type RaceSetup, wrongIn } from "./race-outcome.ts";
import { NOTHING_TO_COMPARE, orUnverified, type Report, together } from "./report.ts";
import { type Scarcity, scarcitiesOf } from "./scarcity.ts";
import { allOf, type Pair, playSerials } from "./serials.ts";
import { toldBy } from "./told.ts";

/** A race is run once for each table that the tap writes, since the gap may lie before any of them. */
const MAX_LOCKED_TABLES = 5;
const MIN_PATIENCE_MS = 300;

interface Raced {
  raced: Attempt;
  setup: RaceSetup;
}

export async function raceOneActor(controlled: Controlled): Promise<Report[]> {
  const bench = controlled.bench.variant({});
  const { request } = bench.tap.exchange;
  const requests: Pair = [request, request];
  const serials = await playSerials(bench, requests);
  const setup: RaceSetup = { bench, kind: "race", what: `Sent ${bench.tap.route} twice at once`, requests, serials };

  // What others can reach too is left to the rivals.
  const byActor = bench.walk.steps.filter(({ options }) => options.by !== "world").flatMap(({ changes }) => changes);
  const isActors = (name: string): boolean => byActor.some(({ table, inserted }) => table === name && inserted > 0);
  const repeats = !bench.lens.areAlike(serials.alone[0].attempt.effect, serials.inTurn[0].attempt.effect);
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
  const { bench, kind } = setup;
  const overlaps: Overlap<Exchange>[] = [];
  const judge: Judge = async (raced) => {
    const [broken, wrong] = [await bench.brokenCheck(), wrongIn(raced, setup)];
    return wrong ? together(broken, wrong) : broken;
  };
  const { attempt, sighting } = await probe(bench, overlapAt(table, setup, overlaps), judge);
  const innocent = sighting && !sighting.check ? await clearRace(table, setup, attempt) : undefined;

  const trial = {
    kind,
    what: `${setup.what}, held at the write to ${table.name}`,
    told: [...new Set(attempt.answers.map((answer) => toldBy(bench, answer)))].join(" And the other: "),
  };
  const overlap = overlaps.find(({ answers }) => answers === attempt.answers);
  const second = attempt.answers[1]?.event;
  if (sighting && !innocent && overlap && second) {
    const interleaving = interleave(attempt.events, second, overlap.releasedAt);
    return { ...trial, verdict: "broken", outcome: sighting.reality, sighting, interleaving };
  }
  if (!overlap?.waiters)
    return { ...trial, verdict: "unverified", outcome: "Neither request reached the lock, so they did not overlap." };
  const measured = measure(innocent ?? { raced: attempt, setup });
  if (measured.every(({ caught }) => caught === 0))
    return { ...trial, verdict: "unverified", outcome: NOTHING_TO_COMPARE };
  return { ...trial, verdict: "held", outcome: "The outcome was a serial one.", measured };
}

function overlapAt(
  table: TableShape,
  { bench, requests, serials }: RaceSetup,
  overlaps: Overlap<Exchange>[] = [],
): Play {
  const { rig, tap } = bench;
  return async () => {
    const patienceMs = Math.max(MIN_PATIENCE_MS, (tap.exchange.event.durationMs + tap.tailMs) * 3);
    const sends = requests.map((request) => () => bench.send(request));
    const overlap = await forceOverlap(sends, { pool: rig.sandbox.pool, table, patienceMs, signal: rig.signal });
    overlaps.push(overlap);
    // A queue may fold the two requests' jobs into one, and then fewer come than are due.
    await bench.awaitJobs(async () => {
      const { effect, commits } = await bench.look();
      if (jobsAreDone(tap.workload, commits)) return false;
      return serials.inTurn.some(({ attempt }) => bench.lens.areAlike(attempt.effect, effect));
    });
    return overlap.answers;
  };
}

/** Before the app is blamed: the serial outcomes may vary by themselves in just this way, or the queue's pace may. */
async function clearRace(table: TableShape, setup: RaceSetup, raced: Attempt): Promise<Raced | undefined> {
  const serials = allOf(setup.serials);
  for (const { order, attempt } of [...serials, ...serials]) await setup.bench.learnFrom(order, attempt);
  if (!wrongIn(raced, setup)) return { raced, setup };

  const bench = await patientVariant(setup.bench);
  if (!bench) return undefined;
  const patient = { ...setup, bench, serials: await playSerials(bench, setup.requests) };
  const again = await bench.attempt(overlapAt(table, patient));
  return wrongIn(again, patient) ? undefined : { raced: again, setup: patient };
}

function measure({ raced, setup }: Raced): NonNullable<Report["measured"]> {
  return plantInEffect(setup.bench.lens.inView(raced.effect), (effect) => isSerial(effect, setup));
}
