/** The fixed paragraphs that end a prompt. No model writes or edits them. */
import type { Brief } from "../brief/brief.ts";
import { CLAUDE_CODE, type Target, type TargetKind } from "../brief/targets.ts";

const PROGRESS = "Keep a simple live progress page that I can open at any time.";

const CLOSERS: Record<TargetKind, string> = {
  agent: `${PROGRESS} Use sub-agents for the builders and the critics, and keep iterating continuously without waiting for me.`,
  session: `${PROGRESS} Run every builder and every critic as a separate fresh-context session, and hand each critic only the work and the bar.`,
  chat: "Work in rounds in this conversation. In each round, build, then speak as a separate harsh critic who sees the work for the first time and compares it blind with the bar, then rebuild. End the round with the biggest remaining gap, and start the next when I say continue.",
};

const CLAUDE_CODE_CLOSER = `${PROGRESS} Give the builders and the critics to sub-agents, drive the rounds with /loop, and work in ultracode.`;

export const METHOD_CONTRACT =
  "Working rules. When the same attempt fails the same way twice, do not try it a third time: change approach. Settle open choices yourself, note what you chose, and carry on without asking for approval. Build no orchestrator, runner or framework for this loop: the effort goes into the work itself. Two rounds in a row that change nothing are a stall: say so, name the cause, and take a different route. Where the bar is a number, confirm it on held-out cases that the builder has never seen before calling it met. If the gains stay flat even on the new route, that is a plateau: stop, and report the best result and the gap that remains.";

export const BASELINE_CONTRACT =
  "Baseline check. Print every score beside the score of a constant predictor, the score of a random predictor, and the label distribution of both the training and the evaluation split, all from the same scoring code. A result that does not beat the constant predictor is a failed round. Treat a perfect or surprisingly early score as a bug in the measurement until it is shown not to be. Where there are no labels, as with a timing, the baseline is the untouched starting point, measured the same way.";

export const STATUS_PAGE_CONTRACT =
  'Status page. The progress page is one file, progress.html, in the project root, and it reloads itself with <meta http-equiv="refresh" content="10">. From the top it holds: a header giving the project name, the current phase and the last-updated time; stat cards for the pieces passed and for the current score against the bar; a table with one row for each piece, giving its state (BUILDING / IN REVIEW / PASSED / BLOCKED), rounds run, score and biggest remaining gap; and an append-only activity log. Read each timestamp from the clock as the event happens, and never backfill or invent one. Failures and blockers go in the log at once, like any success. Rewrite the page on every working turn.';

export const AUTOMATIC_FAIL =
  "Every critic checks these boundaries first. Crossing one is an automatic fail for the round, however good the work is.";

export function closerFor(target: Target): string {
  return target === CLAUDE_CODE ? CLAUDE_CODE_CLOSER : CLOSERS[target.kind];
}

export function closingParagraphs(brief: Brief): string[] {
  return [
    ...(brief.projectBar?.terms ?? []),
    brief.constraints && `Work within these constraints: ${brief.constraints}`,
    closerFor(brief.target),
    brief.boundaries && `Hard boundaries, never to be crossed: ${brief.boundaries}\n${AUTOMATIC_FAIL}`,
    METHOD_CONTRACT,
    brief.baselineCheck && BASELINE_CONTRACT,
    brief.statusPage && STATUS_PAGE_CONTRACT,
  ].filter((paragraph) => typeof paragraph === "string");
}
