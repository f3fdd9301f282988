/**
 * The actor's diary. "Seen" holds only what was on the screen. "Probably means" sets that beside the machinery, and is
 * an inference: it says what a user could know, never what they felt.
 */

import { headlineOf } from "../../findings/harm.ts";
import { sayDuration } from "../../findings/wording.ts";
import type { Finding, Result, StepResult } from "../../model/result.ts";
import { oneLine } from "../../support/text/escape.ts";
import { clip, count } from "../../support/text/words.ts";
import { failuresAt } from "./failures.ts";
import { type PageChange, pageChangeOf } from "./page-change.ts";

export interface DiaryEntry {
  step: StepResult;
  seen: string[];
  probablyMeans: string[];
  /** The machinery failed, and nothing on the screen spoke of trouble. */
  isSilentFailure: boolean;
}

/** One step's screen, against an earlier one. */
interface Look {
  step: StepResult;
  previous: StepResult | undefined;
  /** The latest earlier step that ended on the same page. */
  lastVisit: StepResult | undefined;
  change: PageChange;
  /** Messages and dialogs, and new lines that read like an error. */
  told: string[];
}

const TROUBLE = /\b(errors?|failed|failure|went wrong|sorry|unable|unavailable|could ?n[o'’]t|try again)\b/i;
const MAX_QUOTED = 5;
const MAX_QUOTE_LENGTH = 100;

export function diaryOf({ steps, findings }: Result): DiaryEntry[] {
  const failures = steps.map((step) => failuresAt(step, findings));
  const lastVisits = new Map<string, StepResult>();
  const lastOwnVisits = new Map<string, number>();

  return steps.map((step, index) => {
    const page = addressOf(step).replace(/[?#].*/, "");
    const look = lookAt(step, steps[index - 1], lastVisits.get(page));
    const own = failures[index] ?? [];
    // A failure often shows only later, as figures that have not moved since the actor last looked at them.
    const since = (lastOwnVisits.get(page) ?? index) + 1;
    const missed = steps.slice(since, index).findLast((_, offset) => failures[since + offset]?.length);
    lastVisits.set(page, step);
    if (step.by === "actor") lastOwnVisits.set(page, index);

    const reading = own.length > 0 ? readFailure(look, own) : readQuiet(look, missed);
    return {
      step,
      seen: seenIn(look),
      probablyMeans: [...reading, ...asidesOn(step, findings)],
      isSilentFailure: own.length > 0 && !look.told.some((text) => TROUBLE.test(text)),
    };
  });
}

/** The path and query. Empty when no page was open. */
export function addressOf({ seen }: StepResult): string {
  return seen.url === "about:blank" ? "" : seen.url.replace(/^\w+:\/\/[^/]*/, "");
}

function lookAt(step: StepResult, previous: StepResult | undefined, lastVisit: StepResult | undefined): Look {
  const change = pageChangeOf((lastVisit ?? previous)?.seen.text ?? "", step.seen.text);
  const troubles = change.appeared.filter((line) => TROUBLE.test(line));
  const told = [...new Set([...step.seen.messages, ...browserTexts(step, "dialog"), ...troubles])];
  return { step, previous, lastVisit, change, told };
}

function browserTexts(step: StepResult, type: "dialog" | "download" | "popup"): string[] {
  return step.events.flatMap((event) => (event.kind === "browser" && event.type === type ? [event.text] : []));
}

function quote(texts: readonly string[], noun: string = "line"): string {
  const quoted = texts.slice(0, MAX_QUOTED).map((text) => `“${clip(oneLine(text), MAX_QUOTE_LENGTH)}”`);
  const leftOut = texts.length - quoted.length;
  return quoted.join(", ") + (leftOut > 0 ? ` and ${count(leftOut, `more ${noun}`)}` : "");
}

function isUnchanged({ change }: Look): boolean {
  return change.appeared.length === 0 && change.left.length === 0;
}

function seenIn(look: Look): string[] {
  const { step, previous, lastVisit, change } = look;
  const address = addressOf(step);
  if (address === "" && step.seen.text === "") return ["No page was open."];
  const moved = !previous || addressOf(previous) !== address;
  const labelled = (label: string, texts: readonly string[]): string[] =>
    texts.length > 0 ? [`${label}: ${quote(texts)}`] : [];
  const since = moved && lastVisit ? ` since “${lastVisit.title}”` : "";
  const appeared = change.appeared.filter((line) => !step.seen.messages.includes(line));
  return [
    ...(moved
      ? [`The browser was at ${address}${step.seen.title ? `, titled ${quote([step.seen.title])}` : ""}.`]
      : []),
    ...labelled("Message", step.seen.messages),
    ...labelled("Dialog", browserTexts(step, "dialog")),
    ...labelled("Download", browserTexts(step, "download")),
    ...labelled("New window", browserTexts(step, "popup")),
    ...(isUnchanged(look) ? [`The text on the page stayed the same${since}.`] : []),
    ...labelled(`Appeared${since}`, appeared),
    ...labelled("Gone", lastVisit ? change.left : []),
    ...(step.smells.some((smell) => smell.kind === "stuck-spinner") ? ["A spinner was still showing."] : []),
  ];
}

function readFailure(look: Look, failures: readonly string[]): string[] {
  const others = failures.length > 1 ? `, and ${count(failures.length - 1, "other failure")}` : "";
  const failed = `Something failed on the server at this step (${failures[0]}${others}).`;
  const troubles = look.told.filter((text) => TROUBLE.test(text));
  if (troubles.length > 0) return [`${failed} The page spoke of trouble: ${quote(troubles)}.`];
  if (addressOf(look.step) === "") return [`${failed} No page was open to say so.`];
  return [failed, `${sayStillness(look)}, ${saySilence(look)}`];
}

function sayStillness(look: Look): string {
  const { keptFigures, appeared } = look.change;
  const figures = quote(keptFigures.slice(0, 3));
  if (isUnchanged(look)) return `The page stayed the same${figures ? ` (still ${figures})` : ""}`;
  if (figures) return `Other parts of the page changed, but ${figures} stayed the same`;
  const zeros = appeared.filter((line) => /\s0$/.test(line));
  return zeros.length > 0 ? `The page moved on, but ${quote(zeros.slice(0, 3))} stood at zero` : "The page moved on";
}

function saySilence({ told }: Look): string {
  if (told.length === 0) return "with no message. A user would have no way to tell that anything had gone wrong.";
  return `and it said only ${quote(told)}. Unless that tells of the failure, a user would not know of it.`;
}

function readQuiet(look: Look, missed: StepResult | undefined): string[] {
  const { step, change, told } = look;
  const isStill = isUnchanged(look) || change.keptFigures.length > 0;
  // On a page where the actor came to do something else, figures that stand still say nothing about the failure.
  const cameToLook = step.by === "actor" && step.changes.length === 0;
  if (missed && isStill && cameToLook && !told.some((text) => TROUBLE.test(text))) {
    const failed = `Something on the server failed at “${missed.title}”, after the actor last looked at this page.`;
    return [failed, `${sayStillness(look)}, ${saySilence(look)}`];
  }
  if (step.error) return [];
  const tables = step.changes.map((tableChange) => tableChange.table);
  if (tables.length === 0) return ["No rows changed."];
  const written = `Rows changed in ${clip(tables.join(", "), 200)}`;
  const stayedPut = look.previous !== undefined && look.previous === look.lastVisit;
  const gotNoAnswer =
    stayedPut && isUnchanged(look) && told.length === 0 && browserTexts(step, "download").length === 0;
  if (!gotNoAnswer || step.by === "world") return [`${written}.`];
  return [`${written}, but the page's text gave no sign of it. A user might do it again.`];
}

function asidesOn(step: StepResult, findings: readonly Finding[]): string[] {
  const late = step.lateWrites.filter((write) => write.certain);
  const lagMs = Math.max(0, ...late.map((write) => write.lagMs));
  const reachable = findings.filter(
    (finding) => finding.step === step.title && finding.class === "confirmed" && finding.trigger === "person",
  );
  const keys = (step.keys ?? []).flatMap(({ rows }) => rows.map(({ before, after }) => (after ?? before)?.name ?? ""));
  return [
    ...(keys.length > 0 ? [`Keys changed in Redis: ${quote(keys, "key")}.`] : []),
    ...(step.error ? [`The journey could go no further: ${clip(oneLine(step.error), 300)}`] : []),
    ...(late.length > 0
      ? [`Some rows landed up to ${sayDuration(lagMs)} later, so the page may have been behind.`]
      : []),
    ...reachable.map(
      (finding) => `A later trial showed that a person could set off ${finding.id} here: ${headlineOf(finding)}`,
    ),
  ];
}
