/**
 * Both sides of a race as one story. It shows the statements to blame, the hold, waits and commits, and folds the
 * rest. A statement that waited for the other side is placed where it ended, since that is when it took effect.
 */
import type { VNode } from "preact";
import { sayStatement } from "../../findings/window-wording.ts";
import { sayDuration } from "../../findings/wording.ts";
import type { Finding, Interleaved, Result } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import { eventLineOf, sayParameters } from "./event-lines.ts";

type Side = Interleaved["side"];
type Names = Record<Side, string>;

interface Moment {
  side: Side;
  at: number;
  /** A statement, or else a pause in words. */
  turn?: Interleaved;
  pause?: string;
  isKey: boolean;
}

const WRITES = ["INSERT", "UPDATE", "DELETE", "MERGE"];
const ENDINGS = ["COMMIT", "ROLLBACK"];
const MAX_UNFOLDED = 8;
/** Below this, an overlap with the other side's commit is chance. */
const MIN_WAIT_MS = 5;
const BLAME = { read: "stale read", write: "write that relied on it" };
const JOB_BLAME = { read: "read too early", write: "write not yet committed" };

function commandOf({ event }: Interleaved): string {
  return (event.kind === "sql" && event.command) || "";
}

function endOf({ event }: Interleaved): number {
  return event.at + ("durationMs" in event ? event.durationMs : 0);
}

function waited(turn: Interleaved, turns: readonly Interleaved[]): boolean {
  if (turn.event.kind !== "sql" || turn.event.durationMs < MIN_WAIT_MS) return false;
  return turns.some(
    (other) =>
      other.side !== turn.side &&
      ENDINGS.includes(commandOf(other)) &&
      other.event.at > turn.event.at &&
      other.event.at < endOf(turn),
  );
}

function momentsOf({ interleaving: turns = [], window }: Finding): Moment[] {
  const isWrite = (turn: Interleaved): boolean => WRITES.includes(commandOf(turn));
  const textOf = ({ event }: Interleaved): string => (event.kind === "sql" ? event.text : "");
  const table = window?.table.replace(/^.*\./, "") ?? "";
  // What each side first read and wrote there shows how the two came to disagree.
  const firsts = (["first", "second"] as const).flatMap((side) => {
    const own = turns.filter((turn) => turn.side === side);
    return [
      own.find((turn) => textOf(turn) === window?.read),
      own.find((turn) => textOf(turn) === window?.write),
      own.find((turn) => isWrite(turn) && textOf(turn).split(/\W+/).slice(0, 5).includes(table)),
    ];
  });
  const moments = turns.flatMap((turn, index): Moment[] => {
    const { side, event, held, guilty } = turn;
    const pauses: Moment[] = [];
    const waits = waited(turn, turns);
    if (held) {
      const before = turns.slice(0, index).findLast((other) => other.side === side) ?? (turns[0] as Interleaved);
      const at = before.side === side ? before.event.at : before.event.at - 1;
      const heldMs = Math.max(0, event.at - (before.side === side ? endOf(before) : before.event.at));
      pauses.push({ side, at, pause: `Gauntlet holds it here for ${sayDuration(heldMs)}.`, isKey: true });
    }
    if (waits) {
      const pause = `It waits ${sayDuration(endOf(turn) - event.at)}, until the other side's transaction has ended.`;
      pauses.push({ side, at: event.at, pause, isKey: true });
    }
    const isMarked = held || guilty || waits || ("error" in event && event.error);
    const isTelling = ENDINGS.includes(commandOf(turn)) || (window ? firsts.includes(turn) : isWrite(turn));
    const isKey = turns.length <= MAX_UNFOLDED || Boolean(isMarked) || isTelling;
    return [...pauses, { side, at: waits ? endOf(turn) : event.at, turn, isKey }];
  });
  return moments.sort((a, b) => a.at - b.at);
}

/** A key moment stands alone. The others that one side has in a row go together. */
function runsOf(moments: readonly Moment[]): Moment[][] {
  const runs: Moment[][] = [];
  for (const moment of moments) {
    const last = runs.at(-1);
    if (last?.[0] && !last[0].isKey && !moment.isKey && last[0].side === moment.side) last.push(moment);
    else runs.push([moment]);
  }
  return runs;
}

/** Two different steps go by their names. Either may have been held, so each side is known by its statements. */
function stepNamesOf({ step, trial, interleaving = [] }: Finding, steps: Result["steps"]): Names | undefined {
  const other = trial?.with;
  if (trial?.kind !== "pair" || !step || !other) return undefined;
  const shared = (side: Side, title: string): number => {
    const events = steps.find((one) => one.title === title)?.events ?? [];
    const texts = new Set(events.flatMap((event) => (event.kind === "sql" ? event.text : [])));
    return interleaving.filter((turn) => turn.side === side && turn.event.kind === "sql" && texts.has(turn.event.text))
      .length;
  };
  const lead = shared("first", step) + shared("second", other) - shared("first", other) - shared("second", step);
  if (lead === 0) return undefined;
  return lead > 0 ? { first: step, second: other } : { first: other, second: step };
}

export function Race({ finding, steps }: { finding: Finding; steps: Result["steps"] }): VNode {
  const isJob = finding.window?.remedy === "enqueue-after-commit";
  const plain = isJob
    ? { first: "The request", second: "Its job" }
    : { first: "First request", second: "Second request" };
  const names = stepNamesOf(finding, steps) ?? plain;
  const startedAt = finding.interleaving?.[0]?.event.at ?? 0;
  const show = (moment: Moment, index: number): VNode => (
    <Turn key={index} moment={moment} name={names[moment.side]} startedAt={startedAt} isJob={isJob} />
  );
  return (
    <div class="race">
      <h3>Both sides, in order of time</h3>
      {runsOf(momentsOf(finding)).map((run, index) => {
        const [first] = run as [Moment];
        return (
          <div key={index} class={`lane ${first.side}`}>
            {first.isKey ? (
              show(first, index)
            ) : (
              <details class="folded">
                <summary>{count(run.length, "other statement")}</summary>
                {run.map(show)}
              </details>
            )}
          </div>
        );
      })}
    </div>
  );
}

function Turn(props: { moment: Moment; name: string; startedAt: number; isJob: boolean }): VNode {
  const { moment, name, startedAt, isJob } = props;
  if (!moment.turn)
    return (
      <p class="pause">
        <b>{name}:</b> {moment.pause}
      </p>
    );
  const { event, held, guilty } = moment.turn;
  const line = eventLineOf(event, startedAt);
  const text = event.kind === "sql" ? sayStatement(event.text) : line.text;
  const parameters = event.kind === "sql" && sayParameters(event);
  return (
    <div class={guilty ? "turn guilty" : "turn"}>
      <div class="muted">
        <b>{name}</b> at {line.atMs} ms{line.outcome && ` · ${line.outcome}`}
        {held && <i class="hold"> · let go</i>}
        {guilty && <b class="mark"> {(isJob ? JOB_BLAME : BLAME)[guilty]}</b>}
      </div>
      <code>{text}</code>
      {parameters && <code class="parameters">{parameters}</code>}
      {line.error && <div class="wrong">{line.error}</div>}
      {guilty && event.kind === "sql" && text.includes("…") && (
        <details class="folded">
          <summary>The whole statement</summary>
          <code>{event.text}</code>
        </details>
      )}
    </div>
  );
}
