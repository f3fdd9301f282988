/** progress.html: rewritten at every event, from the stored events alone, so each time on it is a real one. */
import { readFileSync } from "node:fs";
import { writeFileSync } from "atomically";
import type { VNode } from "preact";
import { render } from "preact-render-to-string";
import { Table } from "../../../report/html/parts.tsx";
import { terminalText } from "../../../support/text/escape.ts";
import { pathOf } from "../state/layout.ts";
import type { Run } from "../state/run.ts";
import { sliceNote } from "./terminal.ts";

const MAX_EVENTS_SHOWN = 300;
const STYLES = ["../../../report/html/theme.css", "./progress.css"]
  .map((path) => readFileSync(new URL(path, import.meta.url), "utf8"))
  .join("\n");

function Time({ at }: { at: string }): VNode {
  return <time dateTime={at}>{at.slice(0, 19).replace("T", " ")}</time>;
}

function State({ name }: { name: string }): VNode {
  return <span class={`state ${name}`}>{name}</span>;
}

function Page({ run }: { run: Run }): VNode {
  const { outcome, startedAt, branch, spent } = run.record;
  const objective = terminalText(run.pack.contract.objective.outcome);
  const events = run.store.events.latest(MAX_EVENTS_SHOWN);
  const cost = spent.costUsd > 0 ? `, $${spent.costUsd.toFixed(2)}` : "";
  const sliceRows = run
    .slices()
    .map((slice) => [slice.id, <State key="state" name={slice.state} />, terminalText(sliceNote(run, slice))]);
  const eventRows = events.map(({ at, slice, text }) => [<Time key="time" at={at} />, slice ?? "", terminalText(text)]);
  return (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        {!outcome && <meta http-equiv="refresh" content="3" />}
        <title>{`${outcome ?? "In progress"}: ${objective}`}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLES }} />
      </head>
      <body>
        <main>
          <State name={outcome ?? "in progress"} />
          <h1>{objective}</h1>
          <p>
            On <code>{branch}</code> since <Time at={startedAt} /> UTC. Last event at{" "}
            <Time at={events[0]?.at ?? startedAt} />. {`${spent.turns} of ${run.bounds.maximum_turns} turns${cost}.`}
          </p>
          <h2>Slices</h2>
          <Table columns={["Slice", "State", "Note"]} rows={sliceRows} />
          <h2>Latest events</h2>
          <Table columns={["Time (UTC)", "Slice", "Event"]} rows={eventRows} />
        </main>
      </body>
    </html>
  );
}

export function writeProgress(run: Run): void {
  writeFileSync(pathOf(run.repository, "progress"), `<!doctype html>\n${render(<Page run={run} />)}`, { fsync: false });
}
