/** Reads a statement's facts from its parse tree, in which a node is an object with one key: the name of its type. */
import type { A_Expr, ColumnRef, Node, ParseResult, RangeVar, SelectStmt } from "libpg-query";
import type { Filter, StatementFacts, Value, Write } from "../../model/statement.ts";

type NodeType = Node extends infer Each ? (Each extends unknown ? keyof Each : never) : never;
type Body<Type extends NodeType> = Extract<Node, Record<Type, unknown>>[Type];

const VERBS: Partial<Record<string, StatementFacts["verb"]>> = {
  SelectStmt: "select",
  InsertStmt: "insert",
  UpdateStmt: "update",
  DeleteStmt: "delete",
  MergeStmt: "merge",
};
const CONTROLS: Partial<Record<string, StatementFacts["control"]>> = {
  TRANS_STMT_BEGIN: "begin",
  TRANS_STMT_START: "begin",
  TRANS_STMT_COMMIT: "commit",
  TRANS_STMT_COMMIT_PREPARED: "commit",
  TRANS_STMT_ROLLBACK: "rollback",
  TRANS_STMT_ROLLBACK_PREPARED: "rollback",
  TRANS_STMT_SAVEPOINT: "savepoint",
  TRANS_STMT_RELEASE: "savepoint",
  TRANS_STMT_ROLLBACK_TO: "savepoint",
};
const WRITES_NO_ROW =
  /^(?:pg_\w+|current_\w+|to_\w+|jsonb?_\w+|count|sum|min|max|avg|now|version|set_config|lastval|currval|clock_timestamp|gen_random_uuid)$/;

/** Every node of one type, at any depth. */
export function all<Type extends NodeType>(type: Type, tree: unknown, found: Body<Type>[] = []): Body<Type>[] {
  if (typeof tree !== "object" || tree === null) return found;
  for (const [key, child] of Object.entries(tree)) {
    if (key === type) found.push(child);
    // `FOR UPDATE OF x` names an alias as if it were a table.
    if (key !== "lockedRels") all(type, child, found);
  }
  return found;
}

const unique = (names: string[]): string[] => [...new Set(names)];
export const wordsOf = (nodes: Node[] | undefined): string[] => all("String", nodes).map(({ sval = "" }) => sval);
const aliasOf = ({ alias, relname }: RangeVar): string | undefined => alias?.aliasname ?? relname;

export function nameOf({ schemaname, relname = "" }: RangeVar = {}): string {
  return schemaname && schemaname !== "public" ? `${schemaname}.${relname}` : relname;
}

function writeOf(verb: Write["verb"], relation: RangeVar = {}, ...lists: (Node[] | undefined)[]): Write {
  const targets = lists.flatMap((list = []) => list.flatMap((node) => ("ResTarget" in node ? [node.ResTarget] : [])));
  const isOldValue = ({ fields }: ColumnRef, name: string | undefined): boolean => {
    const [column, qualifier] = wordsOf(fields).reverse();
    return column === name && (qualifier === undefined || qualifier === aliasOf(relation));
  };
  const relative = targets.filter(({ name, val }) => all("ColumnRef", val).some((ref) => isOldValue(ref, name)));
  const namesOf = (some: typeof targets): string[] => unique(some.map(({ name = "" }) => name));
  const values = targets.flatMap(({ name = "", val }) => [valueIn(val) ?? []].flat().map((value) => [name, value]));
  const table = nameOf(relation);
  return { table, verb, columns: namesOf(targets), relative: namesOf(relative), values: Object.fromEntries(values) };
}

function writesIn(tree: unknown): Write[] {
  return [
    ...all("InsertStmt", tree).map((it) => writeOf("insert", it.relation, it.cols, it.onConflictClause?.targetList)),
    ...all("UpdateStmt", tree).map((it) => writeOf("update", it.relation, it.targetList)),
    ...all("DeleteStmt", tree).map((it) => writeOf("delete", it.relation)),
    ...all("MergeStmt", tree).map((it) =>
      writeOf("merge", it.relation, ...all("MergeWhenClause", it).map(({ targetList }) => targetList)),
    ),
    ...all("CopyStmt", tree).flatMap((it) => (it.is_from ? [writeOf("copy", it.relation)] : [])),
    ...all("RangeVar", all("TruncateStmt", tree)).map((relation) => writeOf("truncate", relation)),
  ];
}

function lockedBy({ lockingClause, fromClause }: SelectStmt): RangeVar[] {
  return all("LockingClause", lockingClause).flatMap(({ lockedRels }) => {
    const named = all("RangeVar", lockedRels).map(({ relname }) => relname);
    return all("RangeVar", fromClause).filter((relation) => !lockedRels || named.includes(aliasOf(relation)));
  });
}

export function valueIn(node: Node | undefined): Value | undefined {
  if (!node) return undefined;
  if ("TypeCast" in node) return valueIn(node.TypeCast.arg);
  if ("List" in node) return node.List.items?.length === 1 ? valueIn(node.List.items[0]) : undefined;
  if ("ParamRef" in node) return { param: node.ParamRef.number ?? 0 };
  if (!("A_Const" in node)) return undefined;
  // The tree leaves out a zero, a false and an empty string.
  const { ival, fval, sval, boolval } = node.A_Const;
  if (ival) return { literal: String(ival.ival ?? 0) };
  if (boolval) return { literal: String(boolval.boolval ?? false) };
  return fval || sval ? { literal: fval?.fval ?? sval?.sval ?? "" } : undefined;
}

function filterOf({ kind, name, lexpr, rexpr }: A_Expr, relations: RangeVar[]): Filter[] {
  if ((kind !== "AEXPR_OP" && kind !== "AEXPR_IN") || wordsOf(name).at(-1) !== "=") return [];
  const [reference] = [lexpr, rexpr].flatMap((side) => (side && "ColumnRef" in side ? [side.ColumnRef] : []));
  const value = valueIn(rexpr) ?? valueIn(lexpr);
  const [column, qualifier] = wordsOf(reference?.fields).reverse();
  if (!column || !value) return [];
  const tables = unique(relations.filter((relation) => !qualifier || aliasOf(relation) === qualifier).map(nameOf));
  return [{ table: tables.length === 1 ? tables[0] : undefined, column, value }];
}

function callsIn(statement: Node): string[] {
  const isBareSelect = "SelectStmt" in statement && all("RangeVar", statement).length === 0;
  const calls = "CallStmt" in statement ? [statement.CallStmt.funccall] : all("FuncCall", isBareSelect && statement);
  return calls.map((call) => wordsOf(call?.funcname).at(-1) ?? "").filter((name) => !WRITES_NO_ROW.test(name));
}

export function factsFromTree({ stmts = [] }: ParseResult): StatementFacts {
  const statements = stmts.flatMap(({ stmt }) => stmt ?? []);
  const subqueries = new Set(all("CommonTableExpr", statements).map(({ ctename }) => ctename));
  const isTable = ({ schemaname, relname }: RangeVar): boolean => schemaname !== undefined || !subqueries.has(relname);
  const searched = (["UpdateStmt", "DeleteStmt", "MergeStmt"] as const).flatMap((type) => all(type, statements));
  const read = [...searched.flatMap(({ relation }) => relation ?? []), ...all("RangeVar", statements).filter(isTable)];
  const locked = [...all("SelectStmt", statements).flatMap(lockedBy), ...all("RangeVar", all("LockStmt", statements))];
  const verb = VERBS[Object.keys(statements.at(-1) ?? {})[0] ?? ""];
  const control = CONTROLS[all("TransactionStmt", statements).at(-1)?.kind ?? ""];
  return {
    parsed: true,
    ...(verb && { verb }),
    reads: unique(read.map(nameOf)),
    writes: writesIn(statements),
    locks: unique(locked.filter(isTable).map(nameOf)),
    filters: all("A_Expr", statements).flatMap((comparison) => filterOf(comparison, read)),
    calls: unique(statements.flatMap(callsIn)),
    ...(control && { control }),
  };
}
