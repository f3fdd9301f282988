/** How far the run looked, with denominators, and what it left behind. */
import type { ComponentChildren, VNode } from "preact";
import { figure, sayRestore, sayWeakest } from "../../findings/wording.ts";
import type { Gap, Result, Source } from "../../model/result.ts";
import { Bar, Facts, List, Section, Table, Tag } from "./parts.tsx";

export function Coverage({ result }: { result: Result }): VNode {
  const { tables, routes, handoffs, notWalked, sideDoors, sources } = result.coverage;
  const isSweep = result.journey !== null;
  const shares: [string, number, number][] = isSweep
    ? [
        ["Tables written", tables.written.length, tables.total],
        ["Written tables checked", tables.checked.length, tables.written.length],
        ["Known routes walked", routes.walked.length, routes.walked.length + routes.notWalked.length],
        ["Hand-offs tried", handoffs.tried, handoffs.total],
      ]
    : [["Tables checked", tables.checked.length, tables.total]];
  const unreached = result.stations.filter((station) => station.depth === "unreached").map((station) => station.name);
  return (
    <Section id="coverage" title="Coverage" lead="Which roads were walked, and which were not.">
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
            "Roads not walked": gapList(notWalked),
            "Side doors": gapList(sideDoors),
            "Stations not reached": names(unreached),
            "Written, not checked": names(tables.written.filter((table) => !tables.checked.includes(table))),
            "Columns not checked": names(result.stations.flatMap((station) => station.unchecked)),
            "Routes not walked": names(routes.notWalked),
            "Routes walked": names(routes.walked),
            "Tables checked": names(tables.checked),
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
