/** Each finding with its evidence: the wrong rows, the actions that led there, or both sides of a race. */
import type { VNode } from "preact";
import { byUrgency, consequenceOf, headlineOf, methodOf } from "../../findings/harm.ts";
import { reproCommandOf } from "../../findings/repro/command.ts";
import { sayGap, sayRemedy } from "../../findings/window-wording.ts";
import {
  dismissCommand,
  FOUND_BY,
  questionOf,
  sayClass,
  sayPlace,
  sayRecurrence,
  sayReplay,
} from "../../findings/wording.ts";
import type { Finding, Result } from "../../model/result.ts";
import { groupBy } from "../../support/group.ts";
import { Command, Facts, List, Section, Tag } from "./parts.tsx";
import { Race } from "./race.tsx";
import { Samples } from "./samples.tsx";

const OPEN_AT_FIRST = 3;
const TRIGGERS = { person: "A person, in the browser.", replay: "Only a replayed request." };

export function Findings({ result }: { result: Result }): VNode {
  const hasNew = result.findings.some(({ status }) => status !== "known");
  const hasKnown = result.findings.some(({ status }) => status === "known");
  const opens = ({ status }: Finding, index: number): boolean =>
    hasNew && hasKnown ? status !== "known" : index < OPEN_AT_FIRST;
  return (
    <Section id="findings" title="Findings">
      {result.findings.length === 0 && (
        <p class="card empty">
          None. <a href="#coverage">Coverage</a> says how far this run looked.
        </p>
      )}
      {byUrgency(result).map((finding, index) => (
        <FindingCard key={index} finding={finding} result={result} isOpen={opens(finding, index)} />
      ))}
      {result.dismissed?.map((finding) => (
        <p key={finding.id} class="muted" id={finding.id}>
          <strong>{finding.id}</strong> was met, and is dismissed: {headlineOf(finding)} <i>Reason: {finding.why}</i>
        </p>
      ))}
      {result.replays.length > 0 && (
        <p class="muted">Replayed from AUDIT.md: {result.replays.map(sayReplay).join("; ")}.</p>
      )}
    </Section>
  );
}

function FindingCard({ finding, result, isOpen }: { finding: Finding; result: Result; isOpen: boolean }): VNode {
  const tone = finding.class === "confirmed" ? "bad" : "warn";
  const controls = {
    confirmed: "Why it is real",
    suspected: "Why it is real",
    unconfirmed: "To settle it",
    rig: "Why the test is at fault",
  };
  return (
    <details class={`card finding ${tone}`} id={finding.id} open={isOpen}>
      <summary>
        <span class="tags">
          <strong>{finding.id}</strong>
          <Tag tone={tone}>{sayClass(finding)}</Tag>
          {finding.class !== "rig" && (
            <>
              <Tag tone={finding.status === "known" ? "plain" : "bad"}>{finding.status}</Tag>
              <Tag>{consequenceOf(finding)}</Tag>
            </>
          )}
        </span>
        <span class="headline">{headlineOf(finding)}</span>
      </summary>
      {finding.class === "suspected" && (
        <p class="question">
          <strong>{questionOf(finding)}</strong> If so: <Command text={dismissCommand(finding)} />
        </p>
      )}
      <div class="finding-body">
        <Facts
          facts={{
            "How it was found": methodOf(finding),
            "In the source": finding.source && <Source places={finding.source} />,
            Reproduce: <Command text={reproCommandOf(finding, result)} />,
            Cause: finding.window && sayGap(finding.window),
            "Usual remedy": finding.window && sayRemedy(finding.window),
            "Should hold": finding.claim,
            Where: <Where finding={finding} result={result} />,
            Affects: finding.blast,
            "Set off by": finding.trigger && TRIGGERS[finding.trigger],
            "User was told": finding.told,
            [controls[finding.class]]: `${finding.control} ${sayRecurrence(finding)}`,
            Link: <a href={`#${finding.id}`}>#{finding.id}</a>,
          }}
        />
        <div class="evidence">
          {finding.samples.length > 0 && <Samples finding={finding} result={result} />}
          {!!finding.actions?.length && <Actions actions={finding.actions} />}
          {!!finding.interleaving?.length && <Race finding={finding} steps={result.steps} />}
        </div>
      </div>
    </details>
  );
}

function Where({ finding, result }: { finding: Finding; result: Result }): VNode {
  const step = result.steps.findIndex(({ title }) => title === finding.step);
  const station = result.stations.findIndex(({ name }) => name === finding.station);
  const places = [
    finding.step && <>Step {step < 0 ? finding.step : <a href={`#step-${step + 1}`}>{finding.step}</a>}</>,
    finding.station && (
      <>Station {station < 0 ? finding.station : <a href={`#station-${station + 1}`}>{finding.station}</a>}</>
    ),
    finding.check && `Check “${finding.check}”`,
  ].filter(Boolean);
  if (places.length === 0) return <span>The run as a whole</span>;
  return <span>{places.flatMap((place, index) => (index > 0 ? [" · ", place] : [place]))}</span>;
}

function Source({ places }: { places: NonNullable<Finding["source"]> }): VNode {
  const items = [...groupBy(places, ({ foundBy }) => FOUND_BY[foundBy])].map(([how, alike]) => (
    <>
      <code>{alike.map(sayPlace).join(", ")}</code> <span class="muted">{how}</span>
    </>
  ));
  return <List items={items} />;
}

function Actions({ actions }: { actions: readonly string[] }): VNode {
  return (
    <div>
      <h3>The shortest way there</h3>
      <ol class="actions">
        {actions.map((action, index) => (
          <li key={index}>
            <code>{action}</code>
          </li>
        ))}
      </ol>
    </div>
  );
}
