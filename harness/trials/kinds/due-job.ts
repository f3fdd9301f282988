/**
 * A step puts off a job for later, such as a reminder or an expiry, and another step then cancels or pays what it is
 * about. No test waits that long. Here the job's time is moved to the present, once before that step and once after it.
 */
import type { SavedState } from "../../journey/rig/app-state.ts";
import type { TableShape } from "../../model/tables.ts";
import { isTimeType } from "../../model/values.ts";
import { type NamedRow, namedRowsIn } from "../../record/attribution/row-links.ts";
import { cellsIn } from "../../record/requests/cells.ts";
import { setValues } from "../../stores/postgres/faults/nudge.ts";
import { uniqueBy } from "../../support/group.ts";
import { type DueJobCase, judgeDueJob } from "../judges/due-job.ts";
import { signsIn } from "../offers/once.ts";
import type { Play, Replayer } from "../replayer.ts";
import type { Subject, Trial } from "../trial.ts";

const MAX_JOBS = 2;
const LATER_MS = 30_000;

interface Waiting {
  job: NamedRow;
  /** The column that says when it is due. */
  column: string;
  /** The row that it is about, as the request changed it. */
  about: NamedRow;
}

export const dueJob: Trial<DueJobCase> = {
  kind: "due-job",
  name: "due job",
  round: "last",
  trigger: "person",
  defect: {
    kind: "wrong-time",
    claim: "A job that was put off heeds what has happened since.",
    control: "Only the time at which the job is due was changed.",
  },

  applies: (subject) =>
    !signsIn(subject.replayer.options.journeyRun, subject.request) &&
    (subject.recipe !== undefined || waitingFor(subject).length > 0),

  async play(subject, run) {
    const { request, replayer: usual } = subject;
    const { state } = usual.rig;
    const waiting = waitingFor(subject).slice(0, MAX_JOBS);
    if (waiting.length === 0) return run.held(`Looked for jobs that wait after "${request.step.title}"`, "field-gone");
    const from = (saved: SavedState): Replayer => Object.assign(usual.variant({ from: saved }), { checks: [] });
    const before = from(await state.afterJobs(request.before));
    const replayer = from(await state.afterJobs(request.step.after));
    for (const one of waiting) {
      const what = `Made a waiting row of ${one.job.table} due after "${request.step.title}"`;
      const without = await before.attempt(makeDue(one));
      if (!without.effect.some(({ table }) => table !== one.job.table) && !without.events.some(isOutgoing)) {
        run.untried(what, "not-set-up", "Nothing followed within `settle.lateWriteMs`, even before the step.");
        continue;
      }
      replayer.comparer.include(without.effect.map(({ table }) => table));
      replayer.comparer.learn(without.effect, (await before.attempt(makeDue(one))).effect);
      await run({ what, replayer, orders: [], play: makeDue(one), ...one, without, shapes: state.shapes() });
    }
  },

  judge: judgeDueJob,
};

function isOutgoing({ kind }: { kind: string }): boolean {
  return kind === "mail" || kind === "outbound";
}

function makeDue({ job, column }: Waiting): Play {
  return async ({ rig }) => {
    const table = rig.state.shapes().get(job.table) as TableShape;
    const key = table.key.map((name) => job.image[name] as string);
    await setValues(rig.sandbox.pool, { table, key }, { [column]: new Date(Date.now() - LATER_MS).toISOString() });
    await rig.quiet.drain();
    return [];
  };
}

/** Rows in a table that the app polls, which are due later and name a row whose state the request changes. */
function waitingFor({ request, replayer, recipe }: Subject): Waiting[] {
  const { comparer, options, rig } = replayer;
  const { steps } = options.journeyRun;
  const shapes = rig.state.shapes();
  const changesState = (row: NamedRow): boolean => !row.after || comparer.statesChangedIn(row.table, row).length > 0;
  const changed = namedRowsIn(comparer.inView(request.prompt), shapes).filter(changesState);
  const moments = steps.slice(0, steps.indexOf(request.step) + 1).map(({ changes }) => namedRowsIn(changes, shapes));

  const waiting = moments.slice(0, -1).flatMap((rows, index) =>
    rows.flatMap((job): Waiting[] => {
      const shape = shapes.get(job.table);
      // A replay must not pass because it was too short to see the polls.
      const mayBeQueue = recipe !== undefined || rig.quiet.polledTables.has(job.table);
      if (job.before || !shape?.key.length || !mayBeQueue) return [];
      const isLater = (name: string): boolean => Date.parse(job.image[name] ?? "") > Date.now() + LATER_MS;
      const due = shape.columns.find(({ name, type }) => isTimeType(type) && isLater(name));
      const isTouched = moments.slice(index + 1).some((later) => later.some(({ name }) => name === job.name));
      const about = changed.find((row) => row.table !== job.table && isAbout(job, row, rows));
      return due && about && !isTouched ? [{ job, column: due.name, about }] : [];
    }),
  );
  return uniqueBy(waiting, ({ job }) => job.name);
}

/** It points at the row, or was made while that row was written and holds its key somewhere. */
function isAbout(job: NamedRow, { name, table }: NamedRow, beside: NamedRow[]): boolean {
  const cells = cellsIn(job);
  const holdsKey = cells.some(({ column, after }) => column.includes(".") && name === `${table} ${after}`);
  return job.parents.includes(name) || (holdsKey && beside.some((row) => row.name === name));
}
