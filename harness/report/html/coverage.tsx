/** How far the run looked, with denominators, and what it left behind. */
import type { ComponentChildren, VNode } from "preact";
import {
  brokenTablesOf,
  checkedTablesOf,
  figure,
  sayRestore,
  sayWeakest,
  uncheckedColumnsOf,
} from "../../findings/wording.ts";
import type { Gap, Result, Source } from "../../model/result.ts";
import { Bar, Facts, List, Section, Table, Tag } from "./parts.tsx";

export function Coverage({ result }: { result: Result }): VNode {
  const { tables, routes, handoffs, notWalked, sideDoors, sources } = result.coverage;
  const isSweep = result.journey !== null;
  const [checked, broken] = [checkedTablesOf(result), brokenTablesOf(result)];
  const shares: [string, number, number][] = isSweep
    ? [
        ["Tables written", tables.written.length, tables.total],
        ["Written tables checked", checked.length, tables.written.length],
        ["Known routes used", routes.walked.length, routes.walked.length + routes.notWalked.length],
        ["Cross-station writes tried", handoffs.tried, handoffs.total],
      ]
    : [["Tables checked", tables.checked.length, tables.total]];
  const unreached = result.stations.filter((station) => station.depth === "unreached").map((station) => station.name);
  return (
    <Section id="coverage" title="Coverage" lead="What this run tried, and what it did not.">
      <dl class="tiles">
        {shares.map(([label, part, whole]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <strong>
                {figure(part)} of {figure(whole)}
              </strong>{" "}
              <Bar share={whole > 0 ? part / whole : 0} label={label} />
            </dd>
          </div>
        ))}
      </dl>
      <div class="card padded">
        <Facts
          facts={{
            "Weakest check": sayWeakest(result),
            "Not tried": gapList(notWalked),
            "Used only by the crowd": gapList(sideDoors),
            "Stations not reached": names(unreached),
            "Checked, and broken": names(broken),
            "Written, not checked": names(tables.written.filter((table) => !checked.includes(table))),
            "Tables never written": names(tables.untouched ?? []),
            "Columns not checked": names(uncheckedColumnsOf(result.stations, result.findings)),
            "Routes not used": names(routes.notWalked),
            "Routes used": names(routes.walked),
            "Checked, and held": names(tables.checked.filter((table) => !broken.includes(table))),
            "Scratch tables, not compared": names(result.coverage.scratch ?? []),
            "Names taken as hints": names((result.coverage.guesses ?? []).map(({ hint, name }) => `${name} (${hint})`)),
            Sources: sources.length > 0 && <Sources sources={sources} />,
          }}
        />
      </div>
    </Section>
  );
}

function names(items: readonly string[]): ComponentChildren {
  return (
    items.length > 0 && (
      <span class="tags">
        {items.map((item) => (
          <code key={item} class="command">
            {item}
          </code>
        ))}
      </span>
    )
  );
}

function gapList(gaps: readonly Gap[]): ComponentChildren {
  return (
    gaps.length > 0 && (
      <List
        items={gaps.map(({ what, why }) => (
          <>
            {what} <span class="muted">— {why}</span>
          </>
        ))}
      />
    )
  );
}

function Sources({ sources }: { sources: readonly Source[] }): VNode {
  const observed = sources.filter((source) => source.observed);
  return (
    <div id="sources">
      <span class="tags">
        {observed.map(({ name }) => (
          <Tag key={name} tone="good">
            {name} observed
          </Tag>
        ))}
      </span>
      {sources
        .filter((source) => !source.observed)
        .map(({ name, reason }) => (
          <div key={name}>
            <Tag tone="warn">{name} not observed</Tag> <span class="muted">{reason}</span>
          </div>
        ))}
    </div>
  );
}

export function Leftovers({ result: { restore } }: { result: Result }): VNode | null {
  if (restore.left.length === 0) return null;
  const rows = restore.left.map(({ table, key, reason }) => [table, key || "all of it", reason]);
  return (
    <Section id="restore" title="Left in the database" lead={`Restore: ${sayRestore(restore)}.`}>
      <div class="card">
        <Table columns={["Table", "Row", "Why"]} rows={rows} />
      </div>
    </Section>
  );
}
