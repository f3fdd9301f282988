/** Fetches the part of the database that rules need, on one snapshot. Every fetch has a limit, so memory has one too. */
import type pg from "pg";
import type { RowChange } from "../../../model/tables.ts";
import { columnOf, type Link, sqlColumn, type Table } from "./catalog.ts";
import { cutDown, type Fetched, imagesOf, MAX_TEXT_LENGTH, pointerOf, type Row, State } from "./state.ts";

const MAX_PARENTS = 3000;
export const MAX_CHILDREN = 3000;
const AS_TEXT = { getTypeParser: () => (text: string) => text };
const LARGEST_BIGINT = 2n ** 63n - 1n;

export class Fetcher {
  readonly #client: pg.PoolClient;
  readonly #rows = new Map<Table, Map<string, Row>>();
  readonly #fetched: Fetched = { parents: new Map(), children: new Map() };

  constructor(client: pg.PoolClient) {
    this.#client = client;
  }

  rows(table: Table): Row[] {
    return [...(this.#rows.get(table)?.values() ?? [])];
  }

  state(): State {
    return new State(new Map([...this.#rows.keys()].map((table) => [table, this.rows(table)])), this.#fetched);
  }

  /** The rows with the highest keys, which are the newest where a sequence gives them, and so follow today's rules. */
  sample(table: Table, size: number): Promise<Row[]> {
    const order = table.key.map((name) => `${sqlColumn("t", name)} desc`).join(", ");
    return this.#select(table, `${order && `order by ${order}`} limit ${size}`);
  }

  /** Which of these values the column holds. */
  async present(table: Table, column: string, values: string[]): Promise<Set<string>> {
    const text = `select distinct ${sqlColumn("t", column)} from ${table.sqlName} t where ${isAmong(table, column)}`;
    return new Set((await this.#query(text, [fitting(table, column, values)])).map(([value]) => value as string));
  }

  async highest(table: Table, column: string): Promise<number> {
    return Number((await this.#query(`select max(${sqlColumn("t", column)}) from ${table.sqlName} t`))[0]?.[0]);
  }

  async having(table: Table, column: string, values: string[]): Promise<Row[]> {
    if (values.length === 0) return [];
    return this.#select(table, `where ${isAmong(table, column)} limit ${MAX_CHILDREN + 1}`, [
      fitting(table, column, values),
    ]);
  }

  async parents(link: Link, children: Row[]): Promise<void> {
    const known = setOf(this.#fetched.parents, link);
    const wanted = unseen(known, pointersOf(link, children)).slice(0, MAX_PARENTS);
    await this.having(link.parent, link.parentColumn, wanted);
    for (const value of wanted) known.add(value);
  }

  /** Whole families. When they are too many rows, it takes as many families as fit, in the order given. */
  async children(link: Link, values: string[]): Promise<void> {
    const known = setOf(this.#fetched.children, link);
    let wanted = unseen(known, values);
    if ((await this.having(link.child, link.column, wanted)).length > MAX_CHILDREN) {
      wanted = await this.#familiesThatFit(link, wanted);
      await this.having(link.child, link.column, wanted);
    }
    for (const value of wanted) known.add(value);
  }

  /**
   * All that it takes to judge the changed rows along these links: the rows that they point at, the families that they
   * head or belong to, and the rows that those families point at. `heads` are more parents whose families are wanted.
   */
  async around(changes: Map<Table, RowChange[]>, links: Link[], heads: (link: Link) => Row[] = () => []) {
    const changed = (table: Table): Row[] => imagesOf(changes.get(table));
    for (const link of links) await this.children(link, valuesOf(changed(link.parent), link.parentColumn));
    const near = new Map(links.map(({ child }) => [child, changed(child)]));
    const state = this.state();
    for (const link of links) {
      const values = new Set(valuesOf(changed(link.parent), link.parentColumn));
      near.get(link.child)?.push(...[...values].flatMap((value) => state.childrenOf(link, value)));
    }
    for (const link of links) {
      const pointers = pointersOf(link, near.get(link.child) ?? []);
      await this.children(link, [...pointers, ...valuesOf(heads(link), link.parentColumn)]);
    }
    const members = new Map(links.map(({ child }) => [child, [...changed(child), ...this.rows(child)]]));
    for (const link of links) await this.parents(link, members.get(link.child) ?? []);
  }

  async #familiesThatFit({ child, column }: Link, values: string[]): Promise<string[]> {
    const text = `select ${sqlColumn("t", column)}, count(*) from ${child.sqlName} t where ${isAmong(child, column)} group by 1`;
    const sizes = new Map((await this.#query(text, [fitting(child, column, values)])) as [string, string][]);
    let room = MAX_CHILDREN;
    return values.filter((value) => {
      const size = Number(sizes.get(value) ?? 0);
      if (size > room) return false;
      room -= size;
      return true;
    });
  }

  async #select(table: Table, tail: string, values?: unknown[]): Promise<Row[]> {
    const cells = table.columns.map(({ name, holds }) => {
      const cell = sqlColumn("t", name);
      if (table.key.includes(name)) return cell;
      if (holds === "other") return `case when ${cell} is not null then '' end`;
      return holds === "text" ? `left(concat(${cell}), ${MAX_TEXT_LENGTH}) || left(${cell}::text, 0)` : cell;
    });
    const text = `select ${["t.tableoid::text || t.ctid::text", ...cells].join(", ")} from ${table.sqlName} t ${tail}`;
    const known = this.#rows.get(table) ?? new Map<string, Row>();
    this.#rows.set(table, known);
    return (await this.#query(text, values)).map(([address, ...fields]) => {
      const named = table.columns.map(({ name }, place) => [name, fields[place] ?? null]);
      const row = known.get(address as string) ?? cutDown(table, Object.fromEntries(named));
      known.set(address as string, row);
      return row;
    });
  }

  async #query(text: string, values?: unknown[]): Promise<(string | null)[][]> {
    return (await this.#client.query({ text, values, rowMode: "array", types: AS_TEXT })).rows;
  }
}

function isAmong(table: Table, column: string): string {
  const cell = sqlColumn("t", column);
  const { holds } = columnOf(table, column);
  if (holds === "text") return `${cell}::text = any ($1::text[])`;
  return `${cell} = any ($1${holds === "integer" ? "::bigint[]" : ""})`;
}

/** A link may join columns of two types, as text does with a uuid. A value that the column cannot hold is not in it. */
function fitting(table: Table, column: string, values: string[]): string[] {
  const { holds } = columnOf(table, column);
  if (holds === "uuid") return values.filter((value) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(value));
  if (holds === "integer")
    return values.filter((value) => /^-?\d+$/.test(value) && BigInt(value.replace("-", "")) <= LARGEST_BIGINT);
  return values;
}

function setOf(sets: Map<Link, Set<string>>, link: Link): Set<string> {
  const set = sets.get(link) ?? new Set<string>();
  sets.set(link, set);
  return set;
}

function unseen(known: Set<string>, values: string[]): string[] {
  return [...new Set(values)].filter((value) => !known.has(value));
}

export function valuesOf(rows: Row[], column: string): string[] {
  return rows.flatMap((row) => row[column] ?? []);
}

export function pointersOf(link: Link, children: Row[]): string[] {
  return children.flatMap((row) => pointerOf(link, row) ?? []);
}
