/** The journey as a timeline: for each step, what the actor saw on one side and the machinery on the other. */

import type { VNode } from "preact";
import { sayDriver, sayDuration } from "../../findings/wording.ts";
import type { Result } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import { addressOf, type DiaryEntry, diaryOf } from "../diary/diary.ts";
import { Machinery, type WrongRow } from "./machinery.tsx";
import { List, Section, Tag } from "./parts.tsx";
import { tablesOf } from "./samples.tsx";

/** Data URLs, by the index of their step. */
export type Screenshots = readonly (string | undefined)[];

interface StepProps {
  entry: DiaryEntry;
  number: number;
  result: Result;
}

export function Journey({ result, screenshots }: { result: Result; screenshots: Screenshots }): VNode {
  const entries = diaryOf(result);
  const actor = result.actor ? ` as ${result.actor.name}` : "";
  const lead = `${count(entries.length, "step")}${actor}, ${sayDriver(result)}. Arrow keys move between steps.`;
  return (
    <Section id="journey" title="Journey" lead={entries.length > 0 ? lead : "The journey played no step."}>
      <div class="timeline" role="tablist" aria-label="Steps">
        {entries.map((entry, index) => (
          <StepTab key={index} entry={entry} number={index + 1} result={result} />
        ))}
      </div>
      {entries.map((entry, index) => (
        <StepPanel key={index} entry={entry} number={index + 1} result={result} screenshot={screenshots[index]} />
      ))}
    </Section>
  );
}

function StepTab({ entry, number, result }: StepProps): VNode {
  const { step } = entry;
  const ids = result.findings.filter((finding) => finding.step === step.title).map((finding) => finding.id);
  const trouble = ids.join(" ") || (step.error && "failed") || (entry.isSilentFailure && "silent failure");
  return (
    <button
      type="button"
      role="tab"
      id={`tab-${number}`}
      aria-controls={`step-${number}`}
      class={trouble ? "trouble" : undefined}
    >
      <span class="dot">{number}</span>
      <span class="name">{step.title}</span>
      <span class="note">{trouble || sayDuration(step.durationMs)}</span>
    </button>
  );
}

function StepPanel({ entry, number, result, screenshot }: StepProps & { screenshot?: string }): VNode {
  const { step } = entry;
  return (
    <div class="card step" role="tabpanel" id={`step-${number}`} aria-labelledby={`tab-${number}`} hidden>
      <div class="step-head">
        <h3>{step.title}</h3>
        {step.by === "world" && <Tag>not by the actor</Tag>}
        {entry.isSilentFailure && <Tag tone="bad">silent failure</Tag>}
        {result.findings
          .filter((finding) => finding.step === step.title)
          .map(({ id }) => (
            <a key={id} href={`#${id}`}>
              {id}
            </a>
          ))}
        <span class="muted">
          {[sayDuration(step.durationMs), step.stations.join(", ")].filter(Boolean).join(" · ")}
        </span>
      </div>
      <div class="screen">
        <figure>
          <figcaption>{addressOf(step) || "No page was open"}</figcaption>
          {screenshot ? (
            <button type="button" class="enlarge" title="Enlarge">
              <img src={screenshot} loading="lazy" alt={`The page after “${step.title}”`} />
            </button>
          ) : (
            <p class="empty">No screenshot was kept.</p>
          )}
        </figure>
        {step.error && <pre class="callout bad">{step.error}</pre>}
        <h4>Seen</h4>
        <List items={entry.seen} />
        <h4>Probably means</h4>
        <div class={entry.isSilentFailure ? "callout bad" : undefined}>
          <List items={entry.probablyMeans} />
        </div>
      </div>
      <Machinery step={step} sources={result.coverage.sources} wrong={wrongRowsAt(step.title, result)} />
    </div>
  );
}

function wrongRowsAt(title: string, result: Result): WrongRow[] {
  return result.findings
    .filter(({ step }) => step === title)
    .flatMap((finding) =>
      finding.samples.flatMap((sample) =>
        tablesOf(sample, finding, result).map((table) => ({ table, key: sample.key, finding: finding.id })),
      ),
    );
}
