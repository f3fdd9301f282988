/** How the tables are related: which hold people, which hold people's things, and where a row points. */
import type { RowImage } from "../../../model/tables.ts";
import { append } from "../../../support/group.ts";
import { findColumn, findTable, listReferences, NUMERIC_TYPES, type Reference } from "../journal/shapes.ts";
import type { Settings } from "../journal/store.ts";
import type { Table } from "../journal/tables.ts";
import { likelyParents } from "./names.ts";

export interface Link extends Reference {
  /** Known only from the column's name. It is reason to keep a row, and never reason to take one. */
  guessed: boolean;
}

export interface Pointer {
  link: Link;
  /** Equal to one of the `addresses` of the row that it points at. */
  address: string;
}

export class SchemaGraph {
  readonly #actorColumns = new Map<string, string[]>();
  readonly #counters = new Map<string, string[]>();
  readonly #partColumns = new Map<string, string[]>();
  readonly #partTables: Set<string>;
  readonly #from = new Map<string, Link[]>();
  readonly #to = new Map<string, Link[]>();
  readonly #personal = new Set<string>();

  constructor(tables: Table[], settings: Settings, actorColumns: string[]) {
    const { parts = [] } = settings;
    this.#partTables = new Set(parts.flatMap((written) => findTable(tables, written) ?? []));
    const declared = listReferences(tables, settings.links).map((reference) => ({ ...reference, guessed: false }));
    for (const link of declared) this.#add(link);
    for (const link of this.#guessLinks(tables)) this.#add(link);
    for (const [names, columns] of [
      [actorColumns, this.#actorColumns],
      [settings.counters, this.#counters],
      [parts, this.#partColumns],
    ] as const) {
      for (const { table, column } of names.flatMap((name) => findColumn(tables, name) ?? [])) {
        append(columns, table, column);
      }
    }
    for (const table of this.#actorColumns.keys()) this.#personal.add(table);
    // A set's iterator also visits what is added meanwhile.
    for (const table of this.#personal) for (const { child } of this.linksTo(table)) this.#personal.add(child);
  }

  #add(link: Link): void {
    append(this.#from, link.child, link);
    append(this.#to, link.parent, link);
  }

  #guessLinks(tables: Table[]): Link[] {
    const roots = tables.filter((table) => table.sqlName === table.rootSqlName);
    const keyed = new Map(
      roots.filter(({ key }) => key.length === 1).map((table) => [table.name.toLowerCase(), table]),
    );
    return roots.flatMap(({ name: child, columns }) =>
      columns.flatMap(({ name: column }) => {
        const schema = child.slice(0, child.indexOf(".") + 1).toLowerCase();
        const parent = likelyParents(column)
          .map((name) => keyed.get(schema + name))
          .find(Boolean);
        const parentColumns = parent?.key.map(({ name }) => name) ?? [];
        const itself = parent?.name === child && parentColumns.includes(column);
        if (!parent || itself || this.isLinked(child, column)) return [];
        return [{ child, columns: [column], parent: parent.name, parentColumns, guessed: true }];
      }),
    );
  }

  actorColumns(table: string): string[] {
    return this.#actorColumns.get(table) ?? [];
  }

  holdsPeople(table: string): boolean {
    return this.#actorColumns.has(table);
  }

  /** It holds people, or its rows lead to a person. Other tables are common ground, such as a catalogue. */
  isPersonal(table: string): boolean {
    return this.#personal.has(table);
  }

  counters(table: string): string[] {
    return this.#counters.get(table) ?? [];
  }

  /** `database.parts` lists the table, or one of its columns. */
  holdsParts(table: string): boolean {
    return this.#partTables.has(table) || this.#partColumns.has(table);
  }

  /** The references that `database.parts` names as leading to the row's parent. */
  partColumns(table: string): string[] {
    return this.#partColumns.get(table) ?? [];
  }

  linksTo(table: string): Link[] {
    return this.#to.get(table) ?? [];
  }

  isLinked(table: string, column: string): boolean {
    return this.#from.get(table)?.some((link) => link.columns.includes(column)) ?? false;
  }

  /** The columns that hold an amount, as against a key or a reference. */
  amounts(table: Table): string[] {
    return table.columns
      .filter(({ name, type, serial }) => NUMERIC_TYPES.has(type) && !serial && !this.isLinked(table.name, name))
      .map(({ name }) => name)
      .filter((name) => !table.key.some((part) => part.name === name));
  }

  pointers(table: string, row: RowImage | null): Pointer[] {
    return (this.#from.get(table) ?? []).flatMap((link) => {
      const address = addressOf(link, row, link.columns);
      return address ? [{ link, address }] : [];
    });
  }

  addresses(table: string, row: RowImage | null): string[] {
    return [...new Set(this.linksTo(table).flatMap((link) => addressOf(link, row, link.parentColumns) ?? []))];
  }
}

function addressOf(link: Link, row: RowImage | null, columns: string[]): string | null {
  const values = columns.map((column) => row?.[column] ?? null);
  return values.includes(null) ? null : [link.parent, ...link.parentColumns, ...values].join("\0");
}
