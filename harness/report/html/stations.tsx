/** The map, then each station by risk: why it ranks there, what was checked, and what was tried. */

import type { VNode } from "preact";
import { headlineOf } from "../../findings/harm.ts";
import { figure, healthOf, sayCheck, sayPlanted, uncheckedColumnsOf } from "../../findings/wording.ts";
import type { CheckResult, Result, StationResult, TrialResult } from "../../model/result.ts";
import type { TrialKind } from "../../model/trial-codes.ts";
import { count } from "../../support/text/words.ts";
import { isWeak } from "../digest.ts";
import { Glossary } from "./glossary.tsx";
import { Facts, List, Section, Table, Tag, TONES, toneOfPlanting } from "./parts.tsx";
import { StationMap } from "./station-map.tsx";

const TRIAL_NAMES: Partial<Record<TrialKind, string>> = {
  "double-tap": "double click",
  "broken-handoff": "failed write",
};

export function Stations({ result }: { result: Result }): VNode {
  const lead = "Each station's risk and its strongest check that held. Below the map, the details, highest risk first.";
  if (result.stations.length === 0)
    return (
      <Section id="stations" title="Stations">
        <p class="card empty">There are no stations.</p>
        <Glossary />
      </Section>
    );
  return (
    <Section id="stations" title="Stations" lead={lead}>
      <StationMap result={result} />
      <Glossary />
      {result.stations.map((station, index) => (
        <Station key={index} station={station} number={index + 1} result={result} />
      ))}
    </Section>
  );
}

function Station({ station, number, result }: { station: StationResult; number: number; result: Result }): VNode {
  const health = healthOf(station, result.findings);
  const handoffs = result.handoffs.filter((handoff) => handoff.from === station.name);
  const findings = result.findings
    .filter(
      (finding) =>
        finding.station === station.name || finding.samples.some(({ table = "" }) => station.tables.includes(table)),
    )
    .map((finding) => (
      <>
        <a href={`#${finding.id}`}>{finding.id}</a> {headlineOf(finding)}
      </>
    ));
  const about = [`risk ${station.risk.toFixed(2)}`, `${station.stakes} stakes`, count(station.checks.length, "check")];
  return (
    <details
      class="card station"
      id={`station-${number}`}
      open={number === 1 || health === "broken" || health === "unverified"}
    >
      <summary>
        <strong>{station.name}</strong>
        <Tag tone={TONES[health]}>{health}</Tag>
        {station.checks.some(isWeak) && <Tag tone="warn">weak check</Tag>}
        {station.depth === "surface" && <Tag>journey only</Tag>}
        {station.discovered && <Tag>no station file</Tag>}
        <span class="muted">{about.join(" · ")}</span>
      </summary>
      {station.checks.length > 0 && (
        <Table columns={["Check", "Verdict", "Tested"]} rows={station.checks.map(checkCells)} stacks />
      )}
      <Facts
        facts={{
          Findings: findings.length > 0 && <List items={findings} />,
          "Why this risk": station.reasons.join("; "),
          Tables: station.tables.join(", "),
          Steps: station.steps.join(" · "),
          "Leads to writes at": [...new Set(handoffs.map((handoff) => handoff.to))].join(", "),
          "Unchecked columns": uncheckedColumnsOf([station], result.findings).join(", "),
          Crowd: station.crowd && sayCrowd(station.crowd),
          Smells: station.smells.length > 0 && <List items={station.smells.map((smell) => smell.detail)} />,
        }}
      />
      {station.trials.length > 0 && <Trials trials={station.trials} />}
    </details>
  );
}

/** A station may have dozens. Those that held stay folded, so that they do not bury the others. */
function Trials({ trials }: { trials: readonly TrialResult[] }): VNode {
  const held = trials.filter((trial) => trial.verdict === "held");
  const others = trials.filter((trial) => trial.verdict !== "held");
  const list = (some: TrialResult[], said: string, isOpen: boolean): VNode => (
    <details class="trials" open={isOpen}>
      <summary>
        {figure(some.length)} of {count(trials.length, "trial")} {said}
      </summary>
      <Table columns={["Trial", "Step", "What was done", "What came of it"]} rows={some.map(trialCells)} stacks />
    </details>
  );
  return (
    <>
      {others.length > 0 && list(others, "did not hold or could not be judged", true)}
      {held.length > 0 && list(held, "held", false)}
    </>
  );
}

function sayCrowd({ actors, actions }: NonNullable<StationResult["crowd"]>): string {
  const tally = Object.entries(actions).map(([name, amount]) => `${name} ×${figure(amount)}`);
  return `${count(actors, "actor")}: ${tally.join(", ")}`;
}

function checkCells(check: CheckResult): (VNode | string)[] {
  const notes = (check.notes ?? []).map((note) => (
    <div key={note} class="muted">
      {note}
    </div>
  ));
  return [
    <>
      <Tag tone={TONES[check.verdict]}>{check.verdict}</Tag> {check.name}
    </>,
    <>
      {sayCheck(check)}
      {notes}
    </>,
    <span key="planted" class={`planted ${toneOfPlanting(check)}`}>
      {sayPlanted(check)}
    </span>,
  ];
}

function trialCells({ kind, step, what, verdict, outcome, told }: TrialResult): (VNode | string)[] {
  return [
    <>
      <Tag tone={TONES[verdict]}>{verdict}</Tag> {TRIAL_NAMES[kind] ?? kind.replaceAll("-", " ")}
    </>,
    step,
    what,
    <>
      {outcome}
      {told && <div class="muted">The app said: {told}</div>}
    </>,
  ];
}
