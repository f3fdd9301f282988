/** The wrong rows of a finding, each beside what it should have been. */

import type { VNode } from "preact";
import { onlyWrongIn } from "../../findings/wrong-rows.ts";
import type { Finding, Result, Sample } from "../../model/result.ts";
import { uniqueBy } from "../../support/group.ts";
import { Table, Value } from "./parts.tsx";

const PROBLEMS = { differs: "differs", missing: "is missing", extra: "is extra", violates: "is wrong" };

/** A written check reads a query, so its rows name no table, and its station's tables stand in. */
export function tablesOf({ table }: Sample, finding: Finding, { stations }: Result): string[] {
  return table ? [table] : (stations.find(({ name }) => name === finding.station)?.tables ?? []);
}

/** A check and a trial may both object to one value. */
function identityOf({ table, key, expected, actual }: Sample): string {
  return JSON.stringify([table, key, actual ?? expected]);
}

export function Samples({ finding, result }: { finding: Finding; result: Result }): VNode {
  const rows = uniqueBy(finding.samples.map(onlyWrongIn), identityOf).map((sample) => {
    const { key, problem, expected, actual } = sample;
    // A broken check's rows come first, and a trial may add rows of other tables.
    const isChecked = finding.check !== null && sample.table === finding.samples[0]?.table;
    const rule = isChecked ? `It keeps the rule “${finding.check}”.` : finding.claim;
    const isWrong = (column: string): boolean => expected !== null && actual?.[column] !== expected[column];
    return [
      <>
        <b>{tablesOf(sample, finding, result).join(" or ")}</b> <Columns values={key} /> {PROBLEMS[problem]}
      </>,
      problem === "violates" ? rule : <Expected key="expected" sample={sample} />,
      <Columns key="actual" values={actual} isWrong={isWrong} />,
    ];
  });
  return (
    <div class="samples">
      <h3>Wrong rows</h3>
      <Table columns={["Row", "Expected", "Actual"]} rows={rows} stacks />
    </div>
  );
}

/** A rule's figure rests on other rows, and those may be the ones that are wrong. */
function Expected({ sample: { expected, rule } }: { sample: Sample }): VNode {
  return (
    <>
      <Columns values={expected} />
      {rule?.other && <span class="muted">going by {rule.other}</span>}
    </>
  );
}

function Columns({ values, isWrong }: { values: Sample["actual"]; isWrong?(column: string): boolean }): VNode {
  if (values === null) return <i class="muted">no row</i>;
  return (
    <>
      {Object.entries(values).map(([column, value]) => (
        <span key={column} class={isWrong?.(column) ? "pair wrong" : "pair"}>
          <span class="muted">{column}</span> <Value value={value} />{" "}
        </span>
      ))}
    </>
  );
}
