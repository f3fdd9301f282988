/** Counts what came of matching a shadow's rows, and puts it into words. */

import type { Sample } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import type { Cells } from "./cell.ts";
import { Evidence, shown } from "./evidence.ts";
import { keyText, type Layout } from "./layout.ts";

export class Tally {
  readonly layout: Layout;
  readonly evidence = new Evidence();
  readonly differingColumns = new Set<string>();
  /** The keys of the rows in `evidence`, and what is wrong with each. */
  readonly wrongKeys = new Map<string, Sample["problem"]>();
  firstExtra: Cells | undefined;
  private readonly counts = { right: 0, differs: 0, missing: 0, extra: 0 };

  constructor(layout: Layout) {
    this.layout = layout;
  }

  get wrong(): number {
    return this.counts.differs + this.counts.missing + this.counts.extra;
  }

  get rows(): number {
    return this.counts.right + this.wrong;
  }

  right(): void {
    this.counts.right++;
  }

  differs(expected: Cells, actual: Cells, columns: string[]): void {
    this.counts.differs++;
    for (const column of columns) this.differingColumns.add(column);
    if (!this.evidence.isFull) this.keep("differs", expected, actual, columns);
  }

  missing(expected: Cells): void {
    this.counts.missing++;
    if (!this.evidence.isFull) this.keep("missing", expected, null, []);
  }

  extra(actual: Cells): void {
    this.counts.extra++;
    this.firstExtra ??= actual;
    if (!this.evidence.isFull) this.keep("extra", null, actual, []);
  }

  /** `3 of 40 rows differ in total_cents; 1 is missing`. */
  summary(): string {
    const columns = this.layout.columns.map(({ name }) => name).filter((name) => this.differingColumns.has(name));
    const problems = [
      { amount: this.counts.differs, one: "differs", many: "differ", what: `in ${columns.join(", ")}` },
      { amount: this.counts.missing, one: "is", many: "are", what: "missing" },
      { amount: this.counts.extra, one: "is", many: "are", what: "extra" },
    ].filter(({ amount }) => amount > 0);
    if (problems.length === 0) problems.push({ amount: this.rows, one: "agrees", many: "agree", what: "" });

    const clauses = problems.map(({ amount, one, many, what }, index) => {
      const subject = amount.toLocaleString("en-US") + (index === 0 ? ` of ${count(this.rows, "row")}` : "");
      return `${subject} ${amount === 1 ? one : many} ${what}`.trimEnd();
    });
    return clauses.join("; ");
  }

  private keep(problem: Sample["problem"], expected: Cells | null, actual: Cells | null, differing: string[]): void {
    const { columns, keyLength } = this.layout;
    const key = (actual ?? expected ?? []).slice(0, keyLength);
    const values = (cells: Cells | null): Sample["actual"] =>
      cells && shown(columns.slice(keyLength), cells.slice(keyLength));
    // Columns that agree may move on without making it another fault.
    const disagreement = (cells: Cells | null): Cells | undefined =>
      cells?.filter((_cell, index) => differing.includes(columns[index]?.name ?? ""));

    const sample = { problem, key: shown(columns, key), expected: values(expected), actual: values(actual) };
    this.evidence.add(key, sample, [differing, disagreement(expected), disagreement(actual)]);
    this.wrongKeys.set(keyText(this.layout, key), problem);
  }
}
