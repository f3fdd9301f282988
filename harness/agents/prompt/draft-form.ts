/** Expands a description into the form's fields. Whatever a model says, they land on values that the form accepts. */
import { z } from "zod";
import { type Mode, modeOf } from "./brief/brief.ts";
import { anyText, MAX_CHARS, optional, readFields, requiredText } from "./brief/fields.ts";
import { CLAUDE_CODE, findTarget, type Target, targetNamedIn } from "./brief/targets.ts";
import { guessWorkType, WORK_TYPES, type WorkType } from "./brief/work-types.ts";
import { chat } from "./model/chat.ts";
import { jsonOrNothing, wholeText } from "./model/exchange.ts";
import type { Endpoint } from "./model/settings.ts";
import { sentencesOf } from "./reply/fit-to-target.ts";
import { drafterMessages } from "./wording/instructions.ts";
import type { Written } from "./write-prompt.ts";

interface Form {
  goal: string;
  mode: Mode;
  work_type: WorkType;
  references: string;
  constraints: string;
  boundaries: string;
  harness: string;
}

/** The answer of `POST /api/draft`. When the reply is not a form, the fields are null and `raw` is all of it. */
export type Draft = (Form | Record<keyof Form, null>) & Pick<Written, "raw" | "source">;

const NO_FORM: Record<keyof Form, null> = {
  goal: null,
  mode: null,
  work_type: null,
  references: null,
  constraints: null,
  boundaries: null,
  harness: null,
};

const draftRequest = z.object({ description: requiredText(MAX_CHARS.description), harness: optional(anyText) });

function trimmedTo(maxChars: number): z.ZodType<string> {
  const lines = z.array(z.string()).transform((items) => items.join("\n"));
  return z
    .union([z.string(), lines])
    .catch("")
    .transform((text) => [...text.trim()].slice(0, maxChars).join(""));
}

const draftedForm = z.object({
  goal: trimmedTo(MAX_CHARS.goal).refine((goal) => goal !== ""),
  mode: z.string().catch("").transform(modeOf),
  work_type: z.string().trim().pipe(z.enum(WORK_TYPES)).catch("Auto"),
  references: trimmedTo(MAX_CHARS.references),
  constraints: trimmedTo(MAX_CHARS.constraints),
  boundaries: trimmedTo(MAX_CHARS.boundaries),
  harness: z.string().catch(""),
});

const IMPROVES = /\b(?:improve|polish|fix|refactor|rewrite|redesign|speed up|existing|optimi[sz]e)\b/i;
const FORBIDS = /\b(?:never|do not|don['’]t|must not|local only|no deploy\w*)\b/i;
const CONSTRAINS = /\b(?:must(?! not)|only use|has to|have to)\b/i;

function draftFromKeywords(description: string): string {
  const sentencesWith = (clue: RegExp): string[] => sentencesOf(description).filter((sentence) => clue.test(sentence));
  return JSON.stringify({
    goal: description,
    mode: IMPROVES.test(description) ? "polish" : "fresh",
    work_type: guessWorkType(description),
    constraints: sentencesWith(CONSTRAINS).join(""),
    boundaries: sentencesWith(FORBIDS).join(""),
  });
}

/** Models wrap their JSON in fences, greetings and leftover thoughts. */
function objectIn(reply: string): unknown {
  const answer = reply.split("</think>").at(-1) ?? "";
  return jsonOrNothing(answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1));
}

function settleTarget(description: string, chosen: Target, drafted: string): Target {
  const named = targetNamedIn(description);
  if (!named && chosen !== CLAUDE_CODE) return chosen;
  return findTarget(drafted) ?? named ?? CLAUDE_CODE;
}

export async function draftForm(input: unknown, endpoint: Endpoint | undefined, cancel?: AbortSignal): Promise<Draft> {
  const { description, harness } = readFields(draftRequest, input);
  const chosen = findTarget(harness ?? "") ?? CLAUDE_CODE;
  const raw = endpoint
    ? await wholeText(chat(endpoint, drafterMessages(description, chosen), { cancel }))
    : draftFromKeywords(description);
  const form = draftedForm.safeParse(objectIn(raw)).data;
  const fields = form ? { ...form, harness: settleTarget(description, chosen, form.harness).name } : NO_FORM;
  return { ...fields, raw, source: endpoint ? "model" : "template" };
}
