/** The top of the page: the verdict, the figures behind it, and whatever keeps the run from being clean. */
import type { VNode } from "preact";
import {
  figure,
  NO_FAULTS_PLANTED,
  sayDriver,
  sayDuration,
  sayExit,
  sayHeadline,
  sayRestore,
  sayRun,
  sayTime,
  sayWeakest,
  toneOf,
} from "../../findings/wording.ts";
import type { Result } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import { checkRowsOf, factsOf, plantedIn, sumOf } from "../digest.ts";
import { Facts, List, type Tone, toneOfPlanting } from "./parts.tsx";

interface Tile {
  label: string;
  value: string;
  note: string;
  tone?: Tone;
}

function tilesOf(result: Result): Tile[] {
  const checks = checkRowsOf(result).map((row) => row.check);
  const held = checks.filter((check) => check.verdict === "held");
  const { planted, caught } = plantedIn(result);
  const { weakest } = result.coverage;
  const onRows = held.filter((check) => check.strength !== "property");
  const grounds = [
    onRows.length > 0 && `${onRows.length} judged ${count(sumOf(onRows.map((check) => check.rows)), "row")}`,
    held.length > onRows.length && `${held.length - onRows.length} judged trials`,
  ];
  const checked = [
    {
      label: "Checks that held",
      value: `${held.length} of ${checks.length}`,
      note: grounds.filter(Boolean).join(", "),
    },
    {
      label: "Weakest check",
      // "None" would read as if no check were weak.
      value: weakest === "none" ? "no check" : weakest,
      note: sayWeakest(result).replace(/^\w+ \((.*?)\)/, "$1"),
    },
  ];
  if (result.journey === null) return [...checked, { label: "Planted faults", value: "none", note: NO_FAULTS_PLANTED }];
  return [
    ...checked,
    {
      label: "Planted faults caught",
      value: planted > 0 ? `${figure(caught)} of ${figure(planted)}` : "none planted",
      note: caught < planted ? `the checks missed ${figure(planted - caught)}` : "to show that the checks can fail",
      tone: toneOfPlanting({ planted, caught }),
    },
    { label: "Restore", value: result.restore.status, note: sayRestore(result.restore).replace(/^\w+: /, "") },
  ];
}

export function Overview({ result }: { result: Result }): VNode {
  const played = result.journey === null ? [] : [sayDriver(result), `seed ${result.seed}`];
  const about = [sayTime(result.startedAt), sayDuration(result.durationMs), `${result.isolation} database`, ...played];
  // What the terminal says, but for what the tiles and the list of doubts say already.
  const facts = factsOf(result).filter(({ label }) => !/^(Planted|Weakest|Restore)$|doubts?$/.test(label));
  const others = facts.filter(({ isWarning }) => !isWarning).map(({ label, text }) => [label, text]);
  return (
    <header class="overview">
      <p class="run">
        <strong>{sayRun(result)}</strong> <span class="muted">{about.join(" · ")}</span>
      </p>
      <h1 class={toneOf(result)}>{sayHeadline(result)}</h1>
      <p class="lead">
        Exit {result.exitCode}: {sayExit(result)}.
      </p>
      <dl class="tiles">
        {tilesOf(result).map(({ label, value, note, tone }) => (
          <div key={label} class={tone === "warn" ? tone : undefined}>
            <dt>{label}</dt>
            <dd>
              <strong>{value}</strong> <span>{note}</span>
            </dd>
          </div>
        ))}
      </dl>
      {result.doubts.length > 0 && (
        <div class="callout warn">
          <strong>{count(result.doubts.length, "doubt")}</strong>
          <List items={result.doubts} />
        </div>
      )}
      {facts
        .filter(({ isWarning }) => isWarning)
        .map(({ label, text }) => (
          <p key={label} class="callout warn">
            <strong>{label}.</strong> {text}
          </p>
        ))}
      <details class="card digest" open={result.findings.length === 0}>
        <summary>How far this run looked</summary>
        <Facts
          facts={{
            ...Object.fromEntries(others),
            Words: <a href="#glossary">What shadow, invariant, property and trial mean</a>,
          }}
        />
      </details>
    </header>
  );
}
