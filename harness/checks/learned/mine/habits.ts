/** What the app's own SQL shows that it cares about, read from the statements of requests that write. */
import type { A_Expr, Node, ParseResult } from "libpg-query";
import type { RequestEvent, SqlEvent } from "../../../model/events.ts";
import { all, nameOf, valueIn, wordsOf } from "../../../record/sql/tree-facts.ts";

const MAX_STATEMENTS = 2000;

/** A search for a row that found none, and was followed by an insert into the same table. */
export interface Lookup {
  table: string;
  /** Null stands for `is null`. `isCarried` says that the request held the value. */
  tests: { column: string; value: string | null; isLiteral: boolean; isCarried: boolean }[];
}

export interface Habits {
  /** `table.used<limit`: it looks only for rows in which the one is below the other. */
  limits: Set<string>;
  /** `table.column`: it lowers the column only where there is enough of it. */
  floors: Set<string>;
  /** `table.column`: it works the column out afresh with an aggregate, so that it cannot be a running total. */
  recomputed: Set<string>;
  /** The tables whose rows it counts. */
  counted: Set<string>;
  lookups: Lookup[];
  /** What users typed freely and the app never searched for, such as a name. It makes no kind of row, as a status does. */
  freeTexts: Set<string>;
  /** The numbers on the page after each step, by its title. */
  shown: Map<string | null, Set<number>>;
}

export function noHabits(): Habits {
  return {
    limits: new Set(),
    floors: new Set(),
    recomputed: new Set(),
    counted: new Set(),
    lookups: [],
    freeTexts: new Set(),
    shown: new Map(),
  };
}

export async function habitsOf(
  requests: RequestEvent[],
  statements: SqlEvent[],
  typed: string[] = [],
): Promise<Habits> {
  const habits = noHabits();
  if (statements.length === 0) return habits;
  const sought = new Set(statements.flatMap(({ command, params }) => (command === "SELECT" ? params : [])));
  habits.freeTexts = new Set(typed.filter((text) => !sought.has(text)));
  const { loadModule, parseSync } = await import("libpg-query");
  await loadModule();
  const trees = new Map<string, ParseResult>();
  const treeOf = (text: string): ParseResult => {
    if (!trees.has(text) && trees.size < MAX_STATEMENTS) trees.set(text, parseOrNothing(parseSync, text));
    return trees.get(text) ?? {};
  };
  for (const request of requests) {
    const own = statements.filter(
      ({ at, error }) => !error && at >= request.at && at <= request.at + request.durationMs,
    );
    for (const [place, statement] of own.entries()) {
      const tree = treeOf(statement.text);
      noteUpdates(habits, tree, statement);
      noteSearches(habits, tree);
      const lookup = statement.rows === 0 ? lookupIn(tree, statement, request) : undefined;
      const inserts = ({ text }: SqlEvent): boolean =>
        all("InsertStmt", treeOf(text)).some(({ relation }) => nameOf(relation) === lookup?.table);
      if (lookup && own.slice(place + 1).some(inserts)) habits.lookups.push(lookup);
    }
  }
  return habits;
}

/** Each is read with its separators as marks of thousands, and as a decimal point too. */
export function numbersShownIn(text: string): Set<number> {
  const figures = text.match(/\d+([.,]\d+)*/g) ?? [];
  const asDecimal = (figure: string): string => figure.replace(/[.,](?=.*[.,])/g, "").replace(",", ".");
  return new Set(figures.flatMap((figure) => [Number(figure.replace(/[.,]/g, "")), Number(asDecimal(figure))]));
}

/** A long statement is recorded cut short, and no longer parses. */
function parseOrNothing(parse: (text: string) => ParseResult, text: string): ParseResult {
  try {
    return parse(text);
  } catch {
    return {};
  }
}

function columnsIn(node: unknown): string[] {
  return all("ColumnRef", node).flatMap(({ fields }) => wordsOf(fields).slice(-1));
}

function conjunctsOf(node: Node | undefined): Node[] {
  if (!node) return [];
  return "BoolExpr" in node && node.BoolExpr.boolop === "AND_EXPR"
    ? (node.BoolExpr.args ?? []).flatMap(conjunctsOf)
    : [node];
}

/** Each `<`, `<=`, `>` or `>=` of a WHERE clause, with its lesser side first. */
function orderings(where: Node | undefined): [Node | undefined, Node | undefined][] {
  return all("A_Expr", where).flatMap(({ name, lexpr, rexpr }): [Node | undefined, Node | undefined][] => {
    const operator = wordsOf(name).at(-1) ?? "";
    if (["<", "<="].includes(operator)) return [[lexpr, rexpr]];
    return [">", ">="].includes(operator) ? [[rexpr, lexpr]] : [];
  });
}

function aggregates(tree: unknown): boolean {
  return all("FuncCall", tree).some(({ funcname }) => ["sum", "count", "max"].includes(wordsOf(funcname).at(-1) ?? ""));
}

function noteUpdates({ floors, recomputed }: Habits, tree: ParseResult, { params }: SqlEvent): void {
  const isPlain = (node: unknown): boolean =>
    all("ParamRef", node).every(({ number = 0 }) => Number(params[number - 1]) >= 0) &&
    all("A_Const", node).every(({ ival, fval }) => (ival?.ival ?? Number(fval?.fval ?? 0)) >= 0) &&
    all("A_Expr", node).every(({ name }: A_Expr) => wordsOf(name).at(-1) === "-");
  for (const update of all("UpdateStmt", tree)) {
    for (const { name = "", val } of (update.targetList ?? []).flatMap((node) => all("ResTarget", node).slice(0, 1))) {
      const column = `${nameOf(update.relation)}.${name}`;
      if (aggregates(update) && !columnsIn(val).includes(name)) recomputed.add(column);
      const isFloor = ([low, high]: unknown[]): boolean =>
        columnsIn(low).length === 0 && String(columnsIn(high)) === name && isPlain([low, high]);
      if (orderings(update.whereClause).some(isFloor)) floors.add(column);
    }
  }
}

function noteSearches({ limits, counted }: Habits, tree: ParseResult): void {
  const searches = [
    ...all("SelectStmt", tree).map((it) => ({ ...it, tables: all("RangeVar", it.fromClause).map(nameOf) })),
    ...all("UpdateStmt", tree).map((it) => ({ ...it, tables: [nameOf(it.relation)] })),
  ];
  for (const { tables, whereClause, targetList } of searches) {
    for (const table of tables) {
      if (aggregates(targetList)) counted.add(table);
      for (const [low, high] of orderings(whereClause)) limits.add(`${table}.${columnsIn(low)}<${columnsIn(high)}`);
    }
  }
}

function lookupIn(tree: ParseResult, { params }: SqlEvent, request: RequestEvent): Lookup | undefined {
  const [select, ...nested] = all("SelectStmt", tree);
  const [table, ...joined] = all("RangeVar", tree);
  if (!select || !table || nested.length > 0 || joined.length > 0) return undefined;
  const carried = `${request.url} ${request.body ?? ""}`.toLowerCase();
  const isCarried = (value: string): boolean =>
    [value, encodeURIComponent(value), String(new URLSearchParams({ "": value })).slice(1)].some((spelling) =>
      carried.includes(spelling.toLowerCase()),
    );

  const tests: Lookup["tests"] = [];
  for (const node of conjunctsOf(select.whereClause)) {
    const [column, ...others] = columnsIn(node);
    if (column === undefined || others.length > 0) return undefined;
    if ("NullTest" in node && node.NullTest.nulltesttype === "IS_NULL") {
      tests.push({ column, value: null, isLiteral: true, isCarried: false });
      continue;
    }
    if (!("A_Expr" in node) || wordsOf(node.A_Expr.name).at(-1) !== "=") return undefined;
    const { rexpr } = node.A_Expr;
    const given = valueIn(rexpr && "FuncCall" in rexpr ? rexpr.FuncCall.args?.[0] : rexpr);
    const value = given && ("param" in given ? params[given.param - 1] : given.literal);
    if (!given || !value) return undefined;
    tests.push({ column, value, isLiteral: "literal" in given, isCarried: isCarried(value) });
  }
  return tests.length > 0 ? { table: nameOf(table), tests } : undefined;
}
