/** Which column each value in an SQL statement is meant for, so that a secret is known even if no row ever holds it. */
import { isNameColumn, isValueColumn, suspicionOfSetting } from "./named-values.ts";
import { type ColumnJudge, isSecret, type Suspicion } from "./names.ts";

/** A parameter by its place in the list, or a literal by its place in the text. */
type Operand = { param: number } | { literal: string; start: number; end: number };
type Suspect = Operand & { suspicion: Suspicion };

const NAME = /(?:"[^"]{1,63}"|\w{1,63})/.source;
const TABLE = new RegExp(`\\b(?:into|update|from|join)\\s+(?:only\\s+)?(?:${NAME}\\.)?(${NAME})`, "gi");
const OPERAND = /\$(\d+)|'((?:[^']|'')*)'?/.source;
const COMPARISON = new RegExp(
  `(?<![\\w"])((?:${NAME}\\.)?${NAME})\\s*(?:=|<>|!=|\\sin\\b)\\s*(?:\\w{0,30}\\(\\s*)?(?=${OPERAND})`,
  "gi",
);
const INSERT_HEAD = /\binto\s[^(]{1,200}\(([^)]*)\)\s*(?:overriding \w+ value\s*)?values\s*/i;
const VALUES_TOKEN = new RegExp(`${OPERAND}|[()[\\],]|\\w+`, "g");
const ANY_OPERAND = new RegExp(OPERAND, "g");
const MAX_REMEMBERED_STATEMENTS = 2_000;

function unquote(name: string): string {
  return name.trim().replaceAll('"', "");
}

function operandAt(start: number, param: string | undefined, literal: string | undefined): Operand | undefined {
  if (param !== undefined) return { param: Number(param) - 1 };
  if (literal === undefined) return undefined;
  return { literal: literal.replaceAll("''", "'"), start: start + 1, end: start + 1 + literal.length };
}

function* compared(text: string): Generator<[column: string, Operand]> {
  for (const { index, 0: head, 1: column = "", 2: param, 3: literal } of text.matchAll(COMPARISON)) {
    const operand = operandAt(index + head.length, param, literal);
    if (operand) yield [unquote(column), operand];
  }
}

function* inserted(text: string): Generator<[column: string, Operand]> {
  const head = INSERT_HEAD.exec(text);
  if (!head) return;
  const columns = (head[1] ?? "").split(",").map(unquote);
  const valuesStart = head.index + head[0].length;
  let depth = 0;
  let position = 0;
  for (const { index, 0: token, 1: param, 2: literal } of text.slice(valuesStart).matchAll(VALUES_TOKEN)) {
    const operand = operandAt(valuesStart + index, param, literal);
    if (operand) yield [columns[position] ?? "", operand];
    else if (token === "(" || token === "[") depth++;
    else if (token === ")" || token === "]") depth--;
    else if (token === "," && depth <= 1) position = depth === 0 ? 0 : position + 1;
    else if (depth === 0) return;
  }
}

/** In `set value = $1 where name = 'smtp_password'`, one operand says how suspect another is. */
function namedBySibling(text: string, params: readonly (string | null)[]): Suspect[] {
  const textOf = (operand: Operand): string | null | undefined =>
    "param" in operand ? params[operand.param] : operand.literal;
  const isName = (value: unknown): boolean => suspicionOfSetting(value) !== "never";
  if (!text.includes("'") && !params.some(isName)) return [];
  const all = [...text.matchAll(ANY_OPERAND)].flatMap(
    ({ index, 1: param, 2: literal }) => operandAt(index, param, literal) ?? [],
  );
  if (!all.some((operand) => isName(textOf(operand)))) return [];

  const listed = [...inserted(text), ...compared(text)];
  const isUnlisted = /\binto\s+[\w."]+\s+values\b/i.test(text);
  const operands = isUnlisted ? all.map((operand): [string, Operand] => ["", operand]) : listed;
  return operands.flatMap(([column, operand], place) => {
    const suspicion = suspicionOfSetting(textOf(operand));
    if (suspicion === "never" || !(isUnlisted || isNameColumn(column))) return [];
    const nearestFirst = [...operands.slice(place + 1), ...operands.slice(0, place).reverse()];
    const value = nearestFirst.find(([other]) => isUnlisted || isValueColumn(other.replace(/^.*\./, "")));
    return value ? [{ ...value[1], suspicion }] : [];
  });
}

export class StatementReader {
  readonly #judge: ColumnJudge;
  readonly #suspectsByText = new Map<string, Suspect[]>();

  constructor(judge: ColumnJudge) {
    this.#judge = judge;
  }

  secretsIn(text: string, params: readonly (string | null)[]): (Operand & { value: string })[] {
    return [...this.#suspectsIn(text), ...namedBySibling(text, params)].flatMap((suspect) => {
      const value = ("param" in suspect ? params[suspect.param] : suspect.literal) ?? "";
      return isSecret(suspect.suspicion, value) ? [{ ...suspect, value }] : [];
    });
  }

  #suspectsIn(text: string): Suspect[] {
    const remembered = this.#suspectsByText.get(text);
    if (remembered) return remembered;
    const tables = [...new Set(Array.from(text.matchAll(TABLE), (match) => unquote(match[1] ?? "")))];
    const suspects: Suspect[] = [];
    for (const [column, operand] of [...compared(text), ...inserted(text)]) {
      const suspicion = this.#suspicionOf(column, tables);
      if (suspicion !== "never") suspects.push({ ...operand, suspicion });
    }
    if (this.#suspectsByText.size >= MAX_REMEMBERED_STATEMENTS) this.#suspectsByText.clear();
    this.#suspectsByText.set(text, suspects);
    return suspects;
  }

  /** In a join with `sessions`, `u.id` is a user's id. A column that the config names is hidden under any alias. */
  #suspicionOf(reference: string, tables: string[]): Suspicion {
    const [column = "", qualifier] = reference.split(".").reverse();
    if (tables.some((table) => this.#judge(table, column) === "always")) return "always";
    const owner = qualifier === undefined || tables.length === 1 ? tables[0] : qualifier;
    return this.#judge(owner ?? "", column);
  }
}
