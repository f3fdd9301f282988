/** What one step set off. Its events travel as data, and page.js draws them when the step is shown. */
import type { VNode } from "preact";
import { figure, sayDuration } from "../../findings/wording.ts";
import type { HistoryEvent } from "../../model/events.ts";
import type { Sample, Source, StepResult } from "../../model/result.ts";
import type { RowChange, TableChange } from "../../model/tables.ts";
import { count } from "../../support/text/words.ts";
import { eventLineOf } from "./event-lines.ts";
import { List, Table, Tag, Value } from "./parts.tsx";

const KINDS: { kind: HistoryEvent["kind"]; label: string; source?: Source["name"] }[] = [
  { kind: "request", label: "Requests", source: "requests" },
  { kind: "sql", label: "SQL", source: "sql" },
  { kind: "outbound", label: "Outbound", source: "outbound" },
  { kind: "span", label: "Spans", source: "spans" },
  { kind: "mail", label: "Mail", source: "mail" },
  { kind: "job", label: "Jobs" },
  { kind: "log", label: "Logs", source: "logs" },
  { kind: "browser", label: "Browser" },
  { kind: "exit", label: "Exits" },
];
const MAX_ROWS_SHOWN = 10;
const TABLES_OPEN_AT_FIRST = 2;

/** A row that a finding at this step names. A trial's row may not be among the journey's own. */
export interface WrongRow {
  table: string;
  key: Sample["key"];
  finding: string;
}

interface Props {
  step: StepResult;
  sources: readonly Source[];
}

export function Machinery({ step, sources, wrong }: Props & { wrong: readonly WrongRow[] }): VNode {
  const wrongIn = ({ table }: TableChange): WrongRow[] => wrong.filter((row) => row.table === table);
  const blamed = step.changes.filter((change) => wrongIn(change).length > 0);
  const others = step.changes.filter((change) => !blamed.includes(change));
  const blindToRows = sources.find((source) => source.name === "rows" && !source.observed);
  const asides = [
    ...step.schemaChanges.map((change) => `Schema: ${change}`),
    ...step.lateWrites.map(
      ({ tables, lagMs, certain }) =>
        `Written ${sayDuration(lagMs)} late: ${tables.join(", ")}${certain ? "" : " (its cause is uncertain)"}`,
    ),
    ...step.smells.map((smell) => `Smell (${smell.kind}): ${smell.detail}`),
  ];
  return (
    <div class="machinery">
      {blamed.length > 0 && <h4>What the journey wrote to the tables that came out wrong</h4>}
      {blamed.map((change) => (
        <TableDiff key={change.table} change={change} wrong={wrongIn(change)} isOpen />
      ))}
      <h4>Behind the page</h4>
      <Events step={step} sources={sources} />
      {(others.length > 0 || blamed.length === 0) && <h4>Rows</h4>}
      {step.changes.length === 0 && (
        <p class="muted">{blindToRows ? `Not observed: ${blindToRows.reason ?? "no journal"}` : "No rows changed."}</p>
      )}
      {others.map((change, index) => (
        <TableDiff key={index} change={change} wrong={[]} isOpen={index < TABLES_OPEN_AT_FIRST} />
      ))}
      {step.keys && <h4>Keys</h4>}
      {step.keys?.map((change) => (
        <TableDiff key={change.table} change={change} wrong={[]} isOpen noun="key" />
      ))}
      {asides.length > 0 && (
        <>
          <h4>Also noticed</h4>
          <List items={asides} />
        </>
      )}
    </div>
  );
}

function Events({ step, sources }: Props): VNode {
  const lines = step.events.map((event) => eventLineOf(event, step.startedAt));
  const kinds = KINDS.map((kind) => ({ ...kind, amount: lines.filter((line) => line.kind === kind.kind).length }));
  const filters = [
    { kind: "all", label: "All", amount: lines.filter((line) => !line.isNoise).length },
    { kind: "errors", label: "Errors", amount: lines.filter((line) => line.error).length },
    ...kinds,
    { kind: "noise", label: "Assets and background", amount: lines.filter((line) => line.isNoise).length },
  ];
  const blind = kinds.filter(
    (kind) => kind.amount === 0 && sources.some(({ name, observed }) => name === kind.source && !observed),
  );
  // With no "<" in it, nothing in the data can end the script element.
  const data = JSON.stringify(lines).replaceAll("<", "\\u003c");
  return (
    <div class="events">
      <div class="filters">
        {filters
          .filter(({ amount }) => amount > 0)
          .map(({ kind, label, amount }) => (
            <button key={kind} type="button" data-filter={kind}>
              {label} <b>{figure(amount)}</b>
            </button>
          ))}
      </div>
      <div class="event-list" />
      <button type="button" class="more" hidden />
      {lines.length === 0 && <p class="muted">No event came from the sources that were observed.</p>}
      {step.eventsLeftOut > 0 && <p class="muted">{count(step.eventsLeftOut, "more event")} counted and not kept.</p>}
      {blind.length > 0 && (
        <p class="muted">
          <a href="#sources">Not observed</a>: {blind.map((kind) => kind.label).join(", ")}.
        </p>
      )}
      <script type="application/json" dangerouslySetInnerHTML={{ __html: data }} />
    </div>
  );
}

interface DiffProps {
  change: TableChange;
  wrong: WrongRow[];
  isOpen: boolean;
  noun?: string;
}

function TableDiff({ change, wrong, isOpen, noun = "row" }: DiffProps): VNode {
  const { table, inserted, updated, deleted } = change;
  const isWrong = ({ before, after }: RowChange): boolean =>
    wrong
      .map(({ key }) => Object.entries(key))
      .some((key) => key.length > 0 && key.every(([column, value]) => (after ?? before)?.[column] === value));
  const rows = change.rows.toSorted((a, b) => Number(isWrong(b)) - Number(isWrong(a))).slice(0, MAX_ROWS_SHOWN);
  const findings = [...new Set(wrong.map(({ finding }) => finding))].join(" ");
  const columns = [...new Set(rows.flatMap((row) => Object.keys({ ...row.before, ...row.after })))];
  const total = inserted + updated + deleted;
  return (
    <details class="diff" open={isOpen} data-findings={findings || undefined}>
      <summary>
        <code>{table}</code>
        {findings && <Tag tone="bad">{findings}</Tag>}
        {inserted > 0 && <Tag tone="good">{figure(inserted)} inserted</Tag>}
        {updated > 0 && <Tag tone="warn">{figure(updated)} updated</Tag>}
        {deleted > 0 && <Tag tone="bad">{figure(deleted)} deleted</Tag>}
      </summary>
      {rows.length > 0 && (
        <Table
          columns={["±", ...columns]}
          rows={rows.map((row) => diffCells(row, columns))}
          wrongRows={rows.filter(isWrong).length}
        />
      )}
      {rows.length < total && (
        <p class="muted">
          Showing {rows.length} of {count(total, noun)}.
        </p>
      )}
    </details>
  );
}

function diffCells({ before, after }: RowChange, columns: readonly string[]): (VNode | string)[] {
  const cell = (column: string): VNode => {
    if (!before || !after || before[column] === after[column]) return <Value value={(after ?? before)?.[column]} />;
    return (
      <>
        <del>
          <Value value={before[column]} />
        </del>{" "}
        →{" "}
        <ins>
          <Value value={after[column]} />
        </ins>
      </>
    );
  };
  const sign = before ? (after ? "~" : "−") : "+";
  return [sign, ...columns.map(cell)];
}
