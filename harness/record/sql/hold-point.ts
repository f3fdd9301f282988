/** Names a recorded statement so that it can be found again in another run of the same request. */
import type { SqlEvent } from "../../model/events.ts";
import type { HoldPoint } from "../../model/schedule.ts";
import { groupBy } from "../../support/group.ts";
import { factsOf, mayWrite } from "./statement-facts.ts";
import { tokensOf } from "./tokens.ts";

/** Only the start of a long text is looked at, since where the recorded text is cut depends on its values. */
const MAX_SHAPE_TOKENS = 1_000;
const VALUE = /^(?:\d|\$.|[eE]?')/;

/** The text without its comments and values, and with a list of values as long as any other. */
export function shapeOf(text: string): string {
  const tokens = tokensOf(text).slice(0, MAX_SHAPE_TOKENS);
  return tokens
    .filter((token) => token !== ";")
    .map((token) => (VALUE.test(token) ? "?" : token))
    .join(" ")
    .replace(/\$ \?/g, "?")
    .replace(/(?<=[=<>(,] )- \?/g, "?")
    .replace(/\?(?: (?:[,.] )?\?)+/g, "?")
    .replace(/(\( [^()]* \))(?: , \1)+/g, "$1");
}

export function isControl({ text }: Pick<SqlEvent, "text">): boolean {
  return factsOf(text).control !== undefined;
}

export function isCommit({ text }: Pick<SqlEvent, "text">): boolean {
  return factsOf(text).control === "commit";
}

/**
 * The point just before `statement`, which is one of `statements`: all that a request or a job sent, in order. Every
 * poller sends COMMIT too, so a COMMIT is known by the statement before it in its transaction.
 */
export function pointBefore(statement: SqlEvent, statements: SqlEvent[]): HoldPoint {
  const upToIt = statements.slice(0, statements.indexOf(statement) + 1);
  const isAnchor = (other: SqlEvent): boolean => other.transaction === statement.transaction && !isControl(other);
  const anchor = isCommit(statement) ? upToIt.findLast(isAnchor) : undefined;
  if (anchor) return { ...pointBefore(anchor, statements), before: "commit" };
  const { process } = statement;
  const shape = shapeOf(statement.text);
  const occurrence = upToIt.filter((other) => other.process === process && shapeOf(other.text) === shape).length;
  return { process, shape, occurrence, before: "statement" };
}

/** For each transaction that wrote and was kept, the statement that ended it: its COMMIT, or an autocommitted write. */
export function committingStatements(statements: SqlEvent[]): SqlEvent[] {
  return [...groupBy(statements, ({ transaction }) => transaction).values()].flatMap((all) => {
    const last = all.at(-1);
    const wrote = all.some(({ text, rows }) => rows !== 0 && mayWrite(text));
    return last && wrote && !last.error && last.command !== "ROLLBACK" ? [last] : [];
  });
}
