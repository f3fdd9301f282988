/**
 * Which holds are worth trying. Two statements conflict when they touch one table and one of them writes it. Holding
 * a request anywhere between two of its conflicting statements comes to the same, and holding it before the first is
 * the same as sending the other request first. So there is one hold before each later one, and one before each commit.
 */
import type { SqlEvent } from "../../model/events.ts";
import type { HoldPoint, StatementSchedule } from "../../model/schedule.ts";
import { committingStatements, isCommit, isControl, pointBefore } from "../../record/sql/hold-point.ts";
import { factsOf, mayWrite, tablesWrittenBy } from "../../record/sql/statement-facts.ts";
import { patienceFor } from "./lock-scheduler.ts";
import type { Solo } from "./scheduler.ts";
import { digestOf } from "./sides.ts";

/** Of a statement that a loop repeats, only the first few are held. */
const MAX_OCCURRENCES = 3;
/** Lower goes first. */
const RANKS = { writeOfWhatWasRead: 0, writeAfterRead: 1, commit: 2, other: 3 };

interface Access {
  statement: SqlEvent;
  reads: string[];
  writes: string[];
}

interface Candidate {
  statement: SqlEvent;
  hold: HoldPoint;
  table: string;
  rank: number;
}

/** A trigger or a function may write what no statement names. A function, or a text that was cut short, may read anything. */
function accessesOf({ statements, written }: Solo, everything: string[]): Access[] {
  const named = statements.flatMap(({ text }) => tablesWrittenBy(text));
  const unnamed = written.filter((table) => !named.includes(table));
  return statements.map((statement) => {
    const { parsed, reads, calls, locks } = factsOf(statement.text);
    const writes = [...tablesWrittenBy(statement.text), ...locks, ...(mayWrite(statement.text) ? unnamed : [])];
    return { statement, reads: parsed && calls.length === 0 ? reads : everything, writes };
  });
}

/** The first side's conflicting statements, each with only the tables on which it conflicts. */
function conflictsOf(first: Solo, second: Solo): Access[] {
  const everything = [...first.written, ...second.written];
  const others = accessesOf(second, everything);
  const written = new Set(others.flatMap(({ writes }) => writes));
  const touched = new Set([...written, ...others.flatMap(({ reads }) => reads)]);
  return accessesOf(first, everything)
    .map(({ statement, reads, writes }) => ({
      statement,
      reads: reads.filter((table) => written.has(table)),
      writes: writes.filter((table) => touched.has(table)),
    }))
    .filter(({ reads, writes }) => reads.length + writes.length > 0);
}

function beforeStatements(conflicts: Access[], statements: SqlEvent[]): Candidate[] {
  const read = new Set<string>();
  return conflicts.flatMap(({ statement, reads, writes }, index) => {
    const reread = writes.find((table) => read.has(table));
    const afterRead = writes.length > 0 && read.size > 0;
    const rank = reread ? RANKS.writeOfWhatWasRead : afterRead ? RANKS.writeAfterRead : RANKS.other;
    for (const table of reads) read.add(table);
    const hold = pointBefore(statement, statements);
    const table = reread ?? writes[0] ?? reads[0] ?? "";
    return index > 0 && hold.occurrence <= MAX_OCCURRENCES ? [{ statement, hold, table, rank }] : [];
  });
}

/** A write on its own is committed by a message of its own only if it is prepared, as one with parameters is. */
function beforeCommits(conflicts: Access[], statements: SqlEvent[]): Candidate[] {
  return committingStatements(statements).flatMap((statement) => {
    const within = conflicts.filter((access) => access.statement.transaction === statement.transaction);
    const [table] = within.flatMap(({ writes }) => writes);
    // A lone write has a gap of its own only when it also reads, as INSERT … WHERE NOT EXISTS does.
    const checksItself = statement.params.length > 0 && factsOf(statement.text).verb !== "update";
    if (!table || !(isCommit(statement) || (checksItself && within.some(({ reads }) => reads.length > 0)))) return [];
    const hold: HoldPoint = { ...pointBefore(statement, statements), before: "commit" };
    return hold.occurrence <= MAX_OCCURRENCES || isCommit(statement)
      ? [{ statement, hold, table, rank: RANKS.commit }]
      : [];
  });
}

export function withoutBackground(solo: Solo): Solo {
  return { ...solo, statements: solo.statements.filter(({ background }) => !background) };
}

export function schedulesFor(first: Solo, second: Solo): StatementSchedule[] {
  const { statements } = first;
  const conflicts = conflictsOf(first, second);
  const shapes = { first: digestOf(statements), second: digestOf(second.statements) };
  const scheduleOf = ({ statement, hold, table }: Candidate): StatementSchedule => {
    const afterAnswerMs = statement.at - first.at - first.durationMs;
    const lateMs = afterAnswerMs > 0 ? patienceFor(afterAnswerMs) : 0;
    return { by: "statement", hold, table, shapes, secondMs: Math.ceil(second.durationMs), lateMs };
  };
  const candidates = [...beforeStatements(conflicts, statements), ...beforeCommits(conflicts, statements)];
  const schedules = candidates.toSorted((left, right) => left.rank - right.rank).map(scheduleOf);

  // Behind a pool of one, a held statement keeps the only connection. Held at the start, the two then take turns.
  const opening = statements.find((statement) => !isControl(statement));
  const [likeliest] = schedules;
  if (!opening || !likeliest) return schedules;
  return [...schedules, { ...likeliest, hold: pointBefore(opening, statements), onlyIfQueued: true }];
}
