/**
 * Tells which side of a schedule sent each statement. A transaction goes as a whole. Its shapes decide where only one
 * side sends them. Otherwise time does, while only one side can be running, and last of all its connection.
 */
import { createHash } from "node:crypto";
import type { SqlEvent } from "../../model/events.ts";
import type { Interleaved } from "../../model/result.ts";
import type { StatementSchedule } from "../../model/schedule.ts";
import { isControl, shapeOf } from "../../record/sql/hold-point.ts";
import { mayWrite } from "../../record/sql/statement-facts.ts";
import { groupBy } from "../../support/group.ts";

type Side = Interleaved["side"];
type Sent = Pick<SqlEvent, "process" | "text">;

export interface Timeline {
  secondSentAt: number;
  releasedAt: number;
  answeredAt: Record<Side, number>;
  heldConnection: number | undefined;
}

export function keyOf({ process, text }: Sent): string {
  return createHash("sha1")
    .update(`${process} ${shapeOf(text)}`)
    .digest("hex")
    .slice(0, 6);
}

export function digestOf(statements: SqlEvent[]): string {
  return [...new Set(statements.filter((statement) => !isControl(statement)).map(keyOf))].join(" ");
}

/** Whether a side sent a statement of this shape when it ran alone. */
export function isSentBy(side: Side, { shapes }: StatementSchedule, statement: Sent): boolean {
  return shapes[side].includes(keyOf(statement));
}

/** Statements that neither side sent alone, and that change nothing, are taken for a poller's and left out. */
export function sortIntoSides(events: SqlEvent[], schedule: StatementSchedule, timeline: Timeline): Interleaved[] {
  const { secondSentAt, releasedAt, answeredAt, heldConnection } = timeline;
  const ordered = events.toSorted((left, right) => left.at - right.at);
  const held = ordered.find(({ connection, at }) => connection === heldConnection && at >= releasedAt);
  const processes = new Set([schedule.hold.process, "app"]);
  const sides = new Map<number, Side>();
  const lastUsers = new Map<number, Side>();
  const lastConnections: Partial<Record<Side, number>> = {};
  const sent = { first: new Set<string>(), second: new Set<string>() };

  function sideOf(all: SqlEvent[], { at, connection, process }: SqlEvent): Side | undefined {
    if (held && all.includes(held)) return "first";
    const senders = (["first", "second"] as const).filter((side) => all.some((one) => isSentBy(side, schedule, one)));
    const matters = all.some(({ text, rows, error }) => error || (rows && mayWrite(text)));
    if (senders.length === 0 && !(matters && processes.has(process))) return undefined;
    if (senders.length === 1) return senders[0];
    if (at < secondSentAt) return "first";
    if (at < releasedAt) return "second";
    if (at > Math.min(answeredAt.first, answeredAt.second))
      return answeredAt.first < answeredAt.second ? "second" : "first";
    const hasSent = (side: Side): boolean => all.every((one) => isControl(one) || sent[side].has(keyOf(one)));
    if (hasSent("first") !== hasSent("second")) return hasSent("first") ? "second" : "first";
    // Sides that share a connection get it in the order in which they asked for it.
    const last = lastUsers.get(connection) ?? "first";
    const other = last === "first" ? "second" : "first";
    return lastConnections[other] === connection ? other : last;
  }

  for (const [transaction, all] of groupBy(ordered, (event) => event.transaction)) {
    const [opening] = all;
    const side = opening && sideOf(all, opening);
    if (!side) continue;
    sides.set(transaction, side);
    lastUsers.set(opening.connection, side);
    lastConnections[side] = opening.connection;
    for (const statement of all) sent[side].add(keyOf(statement));
  }
  return ordered.flatMap((event) => {
    const side = sides.get(event.transaction);
    return side ? [{ side, event, ...(event === held && { held: true }) }] : [];
  });
}
