/** Each finding with its evidence: the wrong rows, the actions that led there, or both sides of a race. */
import type { VNode } from "preact";
import { sayGap, sayRemedy, sayStatement } from "../../findings/window-wording.ts";
import { byUrgency, dismissCommand, questionOf, sayRecurrence, sayReplay } from "../../findings/wording.ts";
import type { Finding, Result, Sample, Window } from "../../model/result.ts";
import { eventLineOf } from "./event-lines.ts";
import { Facts, Section, Table, Tag, Value } from "./parts.tsx";

const OPEN_AT_FIRST = 3;
const TRIGGERS = { person: "A person, in the browser.", replay: "Only a replayed request." };

export function Findings({ result }: { result: Result }): VNode {
  return (
    <Section id="findings" title="Findings">
      {result.findings.length === 0 && (
        <p class="card empty">
          None. <a href="#coverage">Coverage</a> says how far this run looked.
        </p>
      )}
      {byUrgency(result.findings).map((finding, index) => (
        <FindingCard key={index} finding={finding} result={result} isOpen={index < OPEN_AT_FIRST} />
      ))}
      {result.dismissed?.map(({ id, reality, why }) => (
        <p key={id} class="muted" id={id}>
          <strong>{id}</strong> was met, and is dismissed: {reality} <i>Reason: {why}</i>
        </p>
      ))}
      {result.replays.length > 0 && (
        <p class="muted">Replayed from the ledger: {result.replays.map(sayReplay).join("; ")}.</p>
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
    rig: "Why it is the rig",
  };
  return (
    <details class={`card finding ${tone}`} id={finding.id} open={isOpen}>
      <summary>
        <span class="tags">
          <strong>{finding.id}</strong>
          <Tag tone={tone}>{finding.class}</Tag>
          {finding.status === "regression" && <Tag tone="bad">regression</Tag>}
          {finding.status === "known" && <Tag>known</Tag>}
          {finding.class !== "rig" && (
            <>
              <Tag>{finding.severity}</Tag>
              <Tag>{finding.kind}</Tag>
            </>
          )}
        </span>
        <span class="headline">{finding.reality}</span>
      </summary>
      {finding.class === "suspected" && (
        <p class="question">
          <strong>{questionOf(finding)}</strong> If so: <code class="command">{dismissCommand(finding)}</code>
        </p>
      )}
      <div class="finding-body">
        <Facts
          facts={{
            Claim: finding.claim,
            Where: <Where finding={finding} result={result} />,
            Window: finding.window && <RaceWindow window={finding.window} />,
            "Usual remedy": finding.window && sayRemedy(finding.window),
            Blast: finding.blast,
            "Set off by": finding.trigger && TRIGGERS[finding.trigger],
            "User was told": finding.told,
            [controls[finding.class]]: `${finding.control} ${sayRecurrence(finding)}`,
            Repro: finding.repro && (
              <>
                <code class="command">gauntlet replay {finding.id}</code> <span class="muted">{finding.repro}</span>
              </>
            ),
          }}
        />
        <div class="evidence">
          {finding.samples.length > 0 && <Samples samples={finding.samples} />}
          {!!finding.actions?.length && <Actions actions={finding.actions} />}
          {!!finding.interleaving?.length && (
            <Race sides={finding.interleaving} isJob={finding.window?.remedy === "enqueue-after-commit"} />
          )}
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

function Samples({ samples }: { samples: readonly Sample[] }): VNode {
  const hasExpected = samples.some((sample) => sample.problem !== "violates");
  const rows = samples.map(({ table, key, problem, expected, actual }) => [
    <>
      {table} <Columns values={key} />
    </>,
    ...(hasExpected ? [<Columns key="expected" values={expected} />] : []),
    <Columns key="actual" values={actual} isWrong={(column) => actual?.[column] !== expected?.[column]} />,
    problem,
  ]);
  return (
    <div>
      <h3>Sample rows</h3>
      <Table columns={["Row", ...(hasExpected ? ["Expected"] : []), "Actual", "Problem"]} rows={rows} />
    </div>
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

function RaceWindow({ window }: { window: Window }): VNode {
  return (
    <span class="window">
      {sayGap(window)}
      {(["read", "write"] as const).map((end) => (
        <code key={end} title={window[end]}>
          <b class="mark">{end}</b> {sayStatement(window[end])}
        </code>
      ))}
    </span>
  );
}

function Race({ sides, isJob }: { sides: NonNullable<Finding["interleaving"]>; isJob: boolean }): VNode {
  const startedAt = sides[0]?.event.at ?? 0;
  const rows = sides.map(({ side, event, held, guilty }) => {
    const line = eventLineOf(event, startedAt);
    const cell = (
      <code class={`turn ${side}${guilty ? " guilty" : ""}`} title={line.detail}>
        {held && <i class="hold">held here until now</i>}
        {guilty && <b class="mark">{guilty} </b>}
        {line.text}
        {line.error && <span class="wrong"> {line.error}</span>}
      </code>
    );
    return [`${line.atMs} ms`, side === "first" && cell, side === "second" && cell];
  });
  return (
    <div class="race">
      <h3>Both sides, in order of time</h3>
      <Table columns={["At", "First request", isJob ? "Its job" : "Second request"]} rows={rows} />
    </div>
  );
}
