/**
 * Names the window of a race. A read is stale when the other side's write to its table was not yet committed, and the
 * reader then went on to write. Of the stale reads in the failing runs, the guilty one is that which no passing run
 * survived, and which lies closest before the earliest hold that failed.
 */
import { noCase } from "change-case";
import type { SqlEvent } from "../../model/events.ts";
import type { Interleaved, Remedy, Window } from "../../model/result.ts";
import type { Schedule } from "../../model/schedule.ts";
import type { Value, Write } from "../../model/statement.ts";
import { shapeOf } from "../../record/sql/hold-point.ts";
import { factsOf } from "../../record/sql/statement-facts.ts";

export interface JudgedRun {
  schedule: Schedule;
  interleaving: Interleaved[];
  failed: boolean;
}

export interface NamedWindow {
  window: Window;
  /** The failing run that shows it, with the two statements marked. */
  schedule: Schedule;
  interleaving: Interleaved[];
}

/** What the judge knows of the tables. */
export interface Tables {
  wrong: string[];
  /** Those in which a clean run changes some value. */
  changed?: string[];
  isScratch(table: string): boolean;
}

interface Gap {
  run: JudgedRun;
  table: string;
  read: SqlEvent;
  write: SqlEvent;
  /** The other side's write, which the read missed. */
  missed: SqlEvent;
  /** Whether the reader is the side that was held. */
  isHeld: boolean;
}

/** The same for two windows that are one place in the code. */
export function gapOf({ read, write }: Window): string {
  return `${shapeOf(read)}\n${shapeOf(write)}`;
}

function statementsOf({ interleaving }: JudgedRun, side: Interleaved["side"]): SqlEvent[] {
  return interleaving.flatMap((turn) => (turn.side === side && turn.event.kind === "sql" ? [turn.event] : []));
}

function writeTo(table: string | undefined, { text, rows }: SqlEvent): Write | undefined {
  return rows === 0 ? undefined : factsOf(text).writes.find((write) => table === undefined || write.table === table);
}

/** A read that found nothing can have missed only a new row, or a change to a column that it asks about. */
function mayChangeAnswer({ rows, text }: SqlEvent, write: Write | undefined): boolean {
  if (!write || rows !== 0 || !["update", "delete"].includes(write.verb)) return write !== undefined;
  const conditions = text.slice(text.search(/\b(?:where|join)\b/i));
  const mayAskForAbsence = /\bnot\s+(?:exists|in)\b|\bis\s+null\b/i.test(conditions);
  return mayAskForAbsence || write.columns.some((column) => conditions.includes(column));
}

/** The reader went on to change the rows that it had found, and they were no longer there. */
function foundThemGone({ run, isHeld, read, table }: Gap): boolean {
  const isInVain = ({ at, rows, text }: SqlEvent): boolean =>
    at > read.at && rows === 0 && factsOf(text).writes.some((write) => write.table === table);
  return Boolean(read.rows) && statementsOf(run, isHeld ? "first" : "second").some(isInVain);
}

/** `n = n - 1` owes nothing to what was read of `n`. */
function writesWhatItRead({ table, write }: Gap): boolean {
  const own = writeTo(table, write);
  return own !== undefined && (own.relative.length === 0 || own.relative.length < own.columns.length);
}

/** The read looks for a value that the other side's write names too, so both are about one row. */
function isAboutSameRow({ read, missed }: Gap): boolean {
  const valuesOf = (event: SqlEvent): string[] => factsOf(event.text).filters.map(({ value }) => shown(value, event));
  return valuesOf(read).some((value) => [...missed.params, ...valuesOf(missed)].includes(value));
}

function gapsOf(run: JudgedRun, side: Interleaved["side"], wrong: string[]): Gap[] {
  const own = statementsOf(run, side);
  const others = statementsOf(run, side === "first" ? "second" : "first");
  const committedAt = ({ transaction }: SqlEvent): number =>
    others.findLast((it) => it.transaction === transaction)?.at ?? 0;
  // A write that waited for this side's lock begins just after its commit is sent, and made no read of it stale.
  const endedAt = own.at(-1)?.at ?? 0;
  const isJob = run.schedule.by === "statement" && run.schedule.job === "second" && side === "second";

  return own.flatMap((read, index) => {
    const { reads, writes, locks, verb } = factsOf(read.text);
    // An UPDATE, a DELETE or a locking read waits for the other side, and then sees its work.
    const unguarded = writes.length > 0 && verb !== "insert" ? [] : reads.filter((table) => !locks.includes(table));
    return (isJob ? reads : unguarded).flatMap((table) => {
      const missed = others.find(
        (other) => mayChangeAnswer(read, writeTo(table, other)) && committedAt(other) > read.at && other.at < endedAt,
      );
      const later = own.slice(index);
      const likeliest = [...wrong.filter((other) => other === table), ...wrong, table, undefined];
      const write = isJob ? missed : likeliest.map((target) => later.find((it) => writeTo(target, it))).find(Boolean);
      return missed && write ? [{ run, table, read, write, missed, isHeld: side === "first" }] : [];
    });
  });
}

function shown(value: Value, { params }: SqlEvent): string {
  return "literal" in value ? value.literal : (params[value.param - 1] ?? "null");
}

function rowOf({ read, table }: Gap): string {
  const filters = factsOf(read.text).filters.filter((filter) => (filter.table ?? table) === table);
  return [...new Set(filters.map(({ column, value }) => `${column}=${shown(value, read)}`))].join(", ");
}

function isJobs({ run: { schedule }, isHeld }: Gap): boolean {
  return schedule.by === "statement" && schedule.job === "second" && !isHeld;
}

/** A remedy is advice, so a column's name may help to tell an amount from a reference. */
function remedyFor(gap: Gap): Remedy {
  const { table, read, write, missed } = gap;
  if (isJobs(gap)) return "enqueue-after-commit";
  const [own, other] = [writeTo(table, write), writeTo(table, missed)];
  const soughtNone = read.rows === 0 || /\bexists\b/i.test(shapeOf(read.text));
  if (own?.verb === "insert" && other?.verb === "insert" && soughtNone && rowOf(gap)) return "unique-index";

  const isAmount = ([column, value]: [string, Value]): boolean =>
    /^-?[\d.]+$/.test(shown(value, write)) && !/\b(?:id|by|status|state)$/.test(noCase(column));
  const amounts = Object.entries(own?.verb === "update" ? own.values : {}).filter(isAmount);
  return other?.verb === "update" && amounts.some(([column]) => other.columns.includes(column))
    ? "relative-update"
    : "row-lock";
}

/** Nothing comes back when no run failed, when the SQL was not seen, or when no read of a failing run was stale. */
export function nameWindow(
  runs: JudgedRun[],
  tables: Tables = { wrong: [], isScratch: () => false },
): NamedWindow | undefined {
  const gaps = runs.flatMap((run) =>
    [...gapsOf(run, "first", tables.wrong), ...gapsOf(run, "second", tables.wrong)].filter(
      ({ table }) => !tables.isScratch(table),
    ),
  );
  const nameOf = ({ table, read }: Gap): string => `${table} ${shapeOf(read.text)}`;
  const survived = new Set(gaps.filter(({ run }) => !run.failed).map(nameOf));
  const heldAfter = ({ run }: Gap): number =>
    run.interleaving.filter(({ side }) => side === "first").findIndex(({ held }) => held);
  const merits: ((gap: Gap) => number | boolean)[] = [
    isJobs,
    (gap) => tables.changed?.includes(gap.table) ?? true,
    (gap) => !survived.has(nameOf(gap)),
    (gap) => isJobs(gap) && gap.read.rows === 0,
    (gap) => tables.wrong.some((table) => writeTo(table, gap.write) !== undefined),
    (gap) => gap.isHeld,
    foundThemGone,
    writesWhatItRead,
    isAboutSameRow,
    (gap) => -heldAfter(gap),
    (gap) => gap.read.at,
  ];
  const byMerit = (left: Gap, right: Gap): number =>
    merits.map((merit) => Number(merit(right)) - Number(merit(left))).find(Boolean) ?? 0;
  const [gap] = gaps.filter(({ run }) => run.failed).sort(byMerit);
  if (!gap) return undefined;

  const { run, table, read, write } = gap;
  const row = rowOf(gap);
  const mark = (turn: Interleaved): Interleaved =>
    turn.event === write ? { ...turn, guilty: "write" } : turn.event === read ? { ...turn, guilty: "read" } : turn;
  return {
    window: { read: read.text, write: write.text, table, ...(row && { row }), remedy: remedyFor(gap) },
    schedule: run.schedule,
    interleaving: run.interleaving.map(mark),
  };
}
