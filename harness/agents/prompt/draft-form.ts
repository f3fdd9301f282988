/** Expands a description into the form's fields. Whatever a model says, they land on values that the form accepts. */
import { z } from "zod";
import { type Mode, modeOf } from "./brief/brief.ts";
import { anyText, MAX_CHARS, optional, readFields, requiredText } from "./brief/fields.ts";
import type { Naming } from "./brief/naming.ts";
import { CLAUDE_CODE, findTarget, mentions, plainWords, type Target, targetNamedIn } from "./brief/targets.ts";
import { WORK_TYPES, type WorkType } from "./brief/work-types.ts";
import { draftFromKeywords } from "./draft-keywords.ts";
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
export type Draft = (Form | Record<keyof Form, null>) &
  Pick<Written, "raw" | "source"> & {
    /** The fields that were cut to their limit. */
    shortened: string[];
  };

interface DraftRequest {
  description: string;
  chosen: Target;
}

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

const TEXT_FIELDS = ["goal", "references", "constraints", "boundaries"] as const;

const looseText = z
  .union([z.string(), z.array(z.string()).transform((items) => items.join("\n"))])
  .catch("")
  .transform((text) => text.trim());

const draftedForm = z.object({
  goal: looseText.refine((goal) => goal !== ""),
  mode: z.string().catch("").transform(modeOf),
  work_type: z.string().trim().pipe(z.enum(WORK_TYPES)).catch("Auto"),
  references: looseText,
  constraints: looseText,
  boundaries: looseText,
  harness: z.string().catch(""),
});

/** Models wrap their JSON in fences, greetings and leftover thoughts. */
function objectIn(reply: string): unknown {
  const answer = reply.split("</think>").at(-1) ?? "";
  return jsonOrNothing(answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1));
}

/** A sentence that has its own field leaves the goal. Otherwise editing that field would leave the old order standing. */
function withoutRepeats({ goal, constraints, boundaries }: Omit<Form, "harness">): string {
  const elsewhere = new Set(sentencesOf(`${constraints}\n${boundaries}`).map(plainWords).filter(Boolean));
  return sentencesOf(goal)
    .filter((sentence, index) => index === 0 || !elsewhere.has(plainWords(sentence)))
    .join("")
    .trim();
}

/** A model may replace a target that the user picked only with one that the description mentions. */
function settleTarget({ description, chosen }: DraftRequest, drafted: Target | undefined): Target {
  if (drafted && (chosen === CLAUDE_CODE || mentions(description, drafted))) return drafted;
  return targetNamedIn(description) ?? chosen;
}

export function readDraftRequest(input: unknown, nameOf: Naming): DraftRequest {
  const { description, harness } = readFields(draftRequest, input, nameOf);
  return { description, chosen: findTarget(harness ?? "") ?? CLAUDE_CODE };
}

export async function draftForm(request: DraftRequest, endpoint?: Endpoint, cancel?: AbortSignal): Promise<Draft> {
  const raw = endpoint
    ? await wholeText(chat(endpoint, drafterMessages(request.description, request.chosen), { cancel }))
    : draftFromKeywords(request.description);
  const source = endpoint ? "model" : "template";
  const drafted = draftedForm.safeParse(objectIn(raw)).data;
  if (!drafted) return { ...NO_FORM, shortened: [], raw, source };

  const harness = settleTarget(request, findTarget(drafted.harness)).name;
  const form = { ...drafted, goal: withoutRepeats(drafted), harness };
  const shortened = TEXT_FIELDS.filter((field) => [...form[field]].length > MAX_CHARS[field]);
  for (const field of shortened) form[field] = [...form[field]].slice(0, MAX_CHARS[field]).join("");
  return { ...form, shortened, raw, source };
}
