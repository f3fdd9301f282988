/** Small pieces that several sections of the page share. Preact escapes all text, so the user's text stays text. */

import type { ComponentChildren, VNode } from "preact";
import { type Health, SAID_AS, withoutHex } from "../../findings/wording.ts";
import type { Strength, Verdict } from "../../model/result.ts";
import { clip } from "../../support/text/words.ts";
import { isWeak, type Planting } from "../digest.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

export const TONES: Record<Verdict | Health, Tone> = {
  held: "good",
  broken: "bad",
  unverified: "warn",
  unchecked: "plain",
  unreached: "plain",
};

const STRENGTH_ORDER: readonly Strength[] = ["property", "learned", "invariant", "breakdown", "shadow"];
const MAX_VALUE_LENGTH = 300;

export function Tag({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`tag ${tone}`}>{children}</span>;
}

export function Section(props: { id: string; title: string; lead?: string; children: ComponentChildren }): VNode {
  return (
    <section id={props.id} aria-labelledby={`${props.id}-title`}>
      <h2 id={`${props.id}-title`}>{props.title}</h2>
      {props.lead && <p class="lead">{props.lead}</p>}
      {props.children}
    </section>
  );
}

export function List({ items }: { items: readonly ComponentChildren[] }): VNode {
  return (
    <ul class="list">
      {items.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
}

/** Labelled values. Those that are absent are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  const present = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl class="facts">
      {present.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Command({ text }: { text: string }): VNode {
  return (
    <span class="copyable">
      <code class="command">{text}</code>{" "}
      <button type="button" class="copy" aria-live="polite">
        Copy
      </button>
    </span>
  );
}

/** A check that misses planted faults does not look as good as one that catches them all. */
export function toneOfPlanting(planting: Planting): Tone {
  if (isWeak(planting)) return "warn";
  return planting.planted > 0 && planting.caught === planting.planted ? "good" : "plain";
}

interface TableProps {
  columns: readonly string[];
  rows: readonly ComponentChildren[][];
  /** On a phone, each cell gets a line of its own. */
  stacks?: boolean;
  /** How many of the first rows are marked as wrong. */
  wrongRows?: number;
}

export function Table({ columns, rows, stacks, wrongRows = 0 }: TableProps): VNode {
  return (
    <div class={stacks ? "scroll stacks" : "scroll"}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row} class={row < wrongRows ? "wrong-row" : undefined}>
              {cells.map((cell, column) => (
                <td key={column} data-label={stacks ? columns[column] : undefined}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A column's value. NULL and the empty string each look like themselves, and like no other text. */
export function Value({ value }: { value: string | null | undefined }): VNode {
  if (value === null || value === undefined) return <i class="muted">NULL</i>;
  return value === "" ? <i class="muted">empty</i> : <code>{clip(withoutHex(value), MAX_VALUE_LENGTH)}</code>;
}

export function Bar({ share, label }: { share: number; label: string }): VNode {
  return (
    <svg class="bar" role="img" aria-label={label}>
      <rect width="100%" height="100%" />
      <rect class="fill" width={`${Math.round(Math.min(1, share) * 100)}%`} height="100%" />
    </svg>
  );
}

export function StrengthMeter({ strength }: { strength: Strength }): VNode {
  const level = STRENGTH_ORDER.indexOf(strength);
  return (
    <span class="strength" title={SAID_AS[strength]}>
      {STRENGTH_ORDER.map((name, index) => (
        <i key={name} class={index <= level ? "on" : undefined} />
      ))}
      <span>{strength}</span>
    </span>
  );
}
