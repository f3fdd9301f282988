/** Calls a shadow's `derive`, and turns what it gives into cells. What cannot be compared is refused here. */

import type { Shadow } from "../../project/check.ts";
import type { Row } from "../../project/journey.ts";
import { callOnRow } from "../../secrets/quoted-rows.ts";
import { suggest } from "../../support/text/words.ts";
import { type Cells, cellOf } from "../compare/cell.ts";
import type { Layout } from "../compare/layout.ts";
import { Unverifiable } from "../compare/unverifiable.ts";
import { describeData, isRow } from "../read/source.ts";

/** What `derive` returned, or what an example expects of it, as a list. */
export function derivedRows(derived: unknown): Row[] {
  if (isRow(derived)) return [derived];
  if (derived === undefined || derived === null) return [];
  if (Array.isArray(derived) && derived.every(isRow)) return derived;
  throw new Unverifiable(`\`derive\` returned ${describeData(derived)}, and not a row, an array of rows or nothing.`);
}

/** Works out the expected cells, and keeps track of which columns the shadow speaks about. */
export class Expectation {
  private readonly shadow: Shadow;
  private readonly layout: Layout;
  private readonly given: boolean[];
  private readonly cells: Cells = [];
  /** By key column: `derive` has given something other than the value that `from` has under that name. */
  private readonly isComputed: boolean[];
  /** The first column that `derive` made up, in a row that also left one out. */
  private stray: string | undefined;
  private hasLookedForStray = false;

  constructor(shadow: Shadow, layout: Layout) {
    this.shadow = shadow;
    this.layout = layout;
    this.given = layout.columns.map(() => false);
    this.isComputed = layout.columns.map((_column, index) => index >= layout.keyLength);
  }

  /** The cells passed to `visit` are overwritten by the next row. */
  derive(from: Row, visit: (cells: Cells) => void): void {
    for (const row of derivedRows(callOnRow(() => this.shadow.derive(from), from))) {
      let index = 0;
      for (const { name, kind } of this.layout.columns) {
        const value = row[name];
        if (value === undefined) this.checkLeftOut(index, name, row, from);
        else this.given[index] = true;
        if (!this.isComputed[index] && value !== from[name]) this.isComputed[index] = true;
        this.cells[index++] = value === undefined ? undefined : cellOf(value, kind);
      }
      visit(this.cells);
    }
  }

  /** Every derived row has taken this key column from its `from` row unchanged. */
  copies(name: string): boolean {
    const index = this.layout.columns.findIndex((column) => column.name === name);
    return this.given[index] === true && !this.isComputed[index];
  }

  /** Of the columns beside the key. Throws when they show that the shadow does not check what it seems to. */
  columns(): { compared: string[]; leftOut: string[] } {
    const { columns, keyLength } = this.layout;
    const names = (isGiven: boolean): string[] =>
      columns.filter((_column, index) => index >= keyLength && this.given[index] === isGiven).map(({ name }) => name);
    const [compared, leftOut] = [names(true), names(false)];
    const gaveRows = this.given[0];

    if (leftOut.length > 0 && this.stray !== undefined) {
      const hint = suggest(this.stray, leftOut);
      throw new Unverifiable(`\`derive\` gives "${this.stray}", which \`actual\` does not return. ${hint}`);
    }
    if (gaveRows && compared.length === 0 && leftOut.length > 0) {
      throw new Unverifiable(
        `It compares no column: \`derive\` gives the key and none of ${leftOut.join(", ")}. ` +
          "To check only which rows exist, select just the key in `actual`.",
      );
    }
    return { compared, leftOut: gaveRows ? leftOut : [] };
  }

  private checkLeftOut(index: number, name: string, row: Row, from: Row): void {
    if (index < this.layout.keyLength) {
      throw new Unverifiable(`\`derive\` gave a row without its key column "${name}": ${describeData(row)}.`);
    }
    if (name in row) {
      throw new Unverifiable(
        `\`derive\` gave undefined for "${name}", from ${describeData(from)}. ` +
          "Give null for NULL, or leave the column out.",
      );
    }
    if (this.hasLookedForStray) return;
    this.hasLookedForStray = true;
    // A column that is also in `from` was only spread along. Any other is most likely misspelt.
    const isKnown = (given: string): boolean => this.layout.columns.some((column) => column.name === given);
    this.stray = Object.keys(row).find((given) => !isKnown(given) && !(given in from));
  }
}
