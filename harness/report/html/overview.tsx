/** The top of the page: the verdict, the figures behind it, and whatever keeps the run from being clean. */
import type { VNode } from "preact";
import {
  figure,
  NO_FAULTS_PLANTED,
  SAID_AS,
  sayDriver,
  sayDuration,
  sayExit,
  sayHeadline,
  sayRestore,
  sayRun,
  sayTime,
} from "../../findings/wording.ts";
import type { Result } from "../../model/result.ts";
import { EXIT } from "../../support/errors.ts";
import { count } from "../../support/text/words.ts";
import { checkRowsOf, plantedIn, sumOf } from "../digest.ts";
import { List, type Tone } from "./parts.tsx";

interface Tile {
  label: string;
  value: string;
  note: string;
}

function toneOf({ exitCode }: Result): Tone {
  if (exitCode === EXIT.clean) return "good";
  return exitCode === EXIT.inconclusive ? "warn" : "bad";
}

function tilesOf(result: Result): Tile[] {
  const checks = checkRowsOf(result).map((row) => row.check);
  const held = checks.filter((check) => check.verdict === "held");
  const { planted, caught } = plantedIn(result);
  const { weakest } = result.coverage;
  const rows = sumOf(held.filter((check) => check.strength !== "property").map((check) => check.rows));
  const checked = [
    { label: "Checks that held", value: `${held.length} of ${checks.length}`, note: `over ${count(rows, "row")}` },
    { label: "Weakest check", value: weakest, note: SAID_AS[weakest] },
  ];
  if (result.journey === null) return [...checked, { label: "Planted faults", value: "none", note: NO_FAULTS_PLANTED }];
  return [
    ...checked,
    {
      label: "Planted faults caught",
      value: planted > 0 ? `${figure(caught)} of ${figure(planted)}` : "none planted",
      note: "to show that the checks can fail",
    },
    { label: "Restore", value: result.restore.status, note: sayRestore(result.restore).replace(/^\w+: /, "") },
  ];
}

export function Overview({ result }: { result: Result }): VNode {
  const played = result.journey === null ? [] : [sayDriver(result), `seed ${result.seed}`];
  const about = [sayTime(result.startedAt), sayDuration(result.durationMs), `${result.isolation} database`, ...played];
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
        {tilesOf(result).map(({ label, value, note }) => (
          <div key={label}>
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
    </header>
  );
}
