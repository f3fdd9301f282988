/** Writes the three parts of a prompt (task, build method, bar) with no model. */
import type { Brief, Mode } from "../brief/brief.ts";
import type { TargetKind } from "../brief/targets.ts";
import { guessWorkType } from "../brief/work-types.ts";
import { type Passage, passagesOf } from "../reply/sections.ts";
import { STOCK_BARS, type StockBar } from "./bars.ts";
import { TEMPLATE_NOTICE } from "./notes.ts";

interface ChosenBar {
  bar: string;
  why: string;
  /** The prompt's third part. */
  stopRule: string;
  inspection: string;
}

const AMBITION: Record<Mode, string> = {
  fresh:
    "Aim for the best version of this that could exist. The architecture, the tools and the route are your choice.",
  polish:
    "This is a polish pass on an existing build. Study what is there first, and raise it to the bar without starting over or drifting from its brief.",
};

const WHO_WORKS: Record<TargetKind, string> = {
  agent: "Fan them out to sub-agents. Each piece gets a builder and a separate, harsh critic with fresh context.",
  session: "Each piece gets a builder in one session and a harsh critic in another, which starts with fresh context.",
  chat: "Take the weakest piece first, and keep the builder's voice apart from the critic's.",
};

function asSentence(text: string): string {
  return /[\p{L}\p{N})]$/u.test(text) && !/:\/\/\S*$/.test(text.slice(-500)) ? `${text}.` : text;
}

function stockBar(stock: StockBar, references: string | undefined): ChosenBar {
  const reference = asSentence(references ?? stock.reference);
  const preparation = references
    ? "Study it before you build anything."
    : "Your first task is to choose that reference and name it in writing. It may never be swapped for an easier one.";
  const test = stock.measured
    ? `Turn it into checks that a machine can run, covering ${stock.qualities}, and never weaken one to pass it. Do not stop until every check passes and ours matches or beats the reference`
    : `The critic compares ours with the reference side by side, blind to which is which, and picks the better one for ${stock.qualities}. Do not stop until it picks ours for every piece`;
  return {
    bar: `Match or beat ${reference}`,
    why: stock.measured
      ? "A check that a machine runs gives the same answer however well the builder argues."
      : "The reference exists and the builder did not make it, and a blind choice between two things leaves no room for polite praise.",
    stopRule: `The bar is ${reference} ${preparation} ${test}, the work reaches a plateau, or I stop the run. There is no fixed number of rounds.`,
    inspection: stock.inspection,
  };
}

function chooseBar({ projectBar, workType, goal, references }: Brief): ChosenBar {
  if (!projectBar) return stockBar(STOCK_BARS[workType === "Auto" ? guessWorkType(goal) : workType], references);
  const background = references ? ` For reference, see: ${references}` : "";
  return {
    ...projectBar,
    stopRule: `Do not stop until the check below passes, the work reaches a plateau, or I stop the run.${background}`,
    inspection: "reads the change and the check's real output",
  };
}

export function templateReply(brief: Brief): Passage[] {
  const { bar, why, stopRule, inspection } = chooseBar(brief);
  const task = `Your task: ${asSentence(brief.goal)} ${AMBITION[brief.mode]}`;
  const method = `Split the work into the smallest pieces that can be improved and judged separately. ${WHO_WORKS[brief.target.kind]} The critic ${inspection}, never trusts the builder's summary, and sends the piece back with its biggest gap until it passes.`;
  return [
    ...passagesOf("bar", [bar]),
    ...passagesOf("why", [why]),
    ...passagesOf("prompt", [task, method, stopRule]),
    ...passagesOf("notes", [TEMPLATE_NOTICE]),
  ];
}
