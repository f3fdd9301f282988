/** What a model is told. Small models copy an example more faithfully than they follow a rule, so each job has one. */
import type { Brief } from "../brief/brief.ts";
import { TARGETS, type Target, type TargetKind } from "../brief/targets.ts";
import { WORK_TYPES } from "../brief/work-types.ts";
import type { Message } from "../model/chat.ts";

const METHODS: Record<TargetKind, string> = {
  agent:
    "Split the job into the smallest pieces that can be improved separately, and fan them out to sub-agents. Pair each builder with a separate, harsh critic that starts with fresh context",
  session:
    "Split the job into the smallest pieces that can be improved separately. Build each in one session, and have it judged in another by a harsh critic that starts with fresh context",
  chat: "Split the job into the smallest pieces that can be improved separately, and improve them in rounds here in the conversation. After each build, become a separate, harsh critic that looks with fresh eyes",
};

function writerInstructions(kind: TargetKind): string {
  return `You write Gauntlet Loop prompts. Such a prompt keeps an AI agent working until an independent critic, holding the work against a real bar, accepts it. You are given a brief as JSON. Do not do the work in the brief: write the prompt for it.

Choose the bar first. The best bar is one that a machine checks: a test suite, a benchmark, a latency figure. Failing that, name a real, particular, inspectable work for a blind side-by-side comparison. Praise words are not a bar. It may be out of reach. If the brief has references, build the bar from them. If it has a fixed_bar, use exactly that. If you know of no good bar, make finding one the agent's first task, and invent nothing.

The prompt is three plain paragraphs, with no headings or lists, spoken by the user to the agent:
1. The task, at full ambition, with no architecture prescribed. Keep every name, path and address from the goal. In polish mode, say that an existing build is to be raised to the bar without drifting from its brief.
2. The build method. Leave the choice of pieces to the agent, and list none.
3. The bar, and when to stop. Set no number of rounds.
The constraints, the boundaries and the tool's own commands are added after your text. Respect them, and do not repeat them.

Reply with exactly these four sections. This is a reply for the goal "a trail map app for hikers":

### BAR
The Komoot and AllTrails apps, planning the same three hikes.

### WHY
Hikers already choose these two, and a critic can open them beside ours.

### PROMPT
Build a trail map app that a hiker would choose over Komoot and AllTrails, from the first search to the last turn on the hill. How you build it is up to you.

${METHODS[kind]} and inspects the real work, never the builder's summary. A piece goes back with its biggest gap until it passes.

The bar is Komoot and AllTrails, planning the same three hikes. The critic sees theirs and ours side by side, unlabelled, and says which is better. Do not stop until it picks ours, the work reaches a plateau, or I stop the run.

### NOTES
Screenshots from your own phone would make the comparison fairer.`;
}

export function writerMessages(brief: Brief): Message[] {
  const { goal, mode, references, constraints, boundaries } = brief;
  const fields = { goal, mode, work_type: brief.workType, references, constraints, boundaries };
  const stated = { ...fields, harness: brief.target.name, fixed_bar: brief.projectBar?.bar };
  return [
    { role: "system", content: writerInstructions(brief.target.kind) },
    { role: "user", content: JSON.stringify(stated, null, 2) },
  ];
}

const DRAFTER_INSTRUCTIONS = `You turn a short description of some work into a form. Do not do the work. Reply with one JSON object and nothing else.

goal: the description as one or two ambitious sentences, keeping every name, path and address. Leave out what you put under constraints or boundaries.
mode: "polish" if something that exists is to be improved, otherwise "fresh". What the work is about does not count.
work_type: one of ${JSON.stringify(WORK_TYPES)}.
references: a real, particular quality bar, best of all one that a machine can check.
constraints, boundaries: only what the description states or plainly implies, otherwise "". A boundary is something that must never happen.
harness: the one you are given, unless the description says that the prompt will be run in another of ${JSON.stringify(TARGETS.map(({ name }) => name))}.

For "our invoice export is slow, keep it in Go and stay off production", reply:
{"goal": "Make the invoice export as fast as it can be, with identical output.", "mode": "polish", "work_type": "Backend or code", "references": "Ten times today's throughput on a replayed month of invoices, with byte-identical files.", "constraints": "Keep it in Go.", "boundaries": "Never touch production.", "harness": "Claude Code"}`;

export function drafterMessages(description: string, target: Target): Message[] {
  return [
    { role: "system", content: DRAFTER_INSTRUCTIONS },
    { role: "user", content: JSON.stringify({ description, harness: target.name }, null, 2) },
  ];
}
