/** The one thing that an agent sends back. It is a claim, which the gates then check. */
import { z } from "zod";
import { clip } from "../../../support/text/words.ts";
import { HUMAN_DEPENDENCIES } from "../state/records.ts";

export const VERDICTS = ["complete", "pass", "repair", "blocked"] as const;
const CHOICES = ["A", "B", "tie"] as const;
const MAX_TEXT_LENGTH = 4000;
const MAX_OPENINGS_TRIED = 20;
const OPENING_OF_A_LINE = /^\s?[ \t]*\{/gm;
const OPENING_ANYWHERE = /\{\s*"/g;

const prose = z.string().transform((text) => clip(text, MAX_TEXT_LENGTH));

export const answerSchema = z.object({
  verdict: z.enum(VERDICTS, `must be one of ${VERDICTS.join(", ")}`),
  summary: prose,
  evidence: z.array(z.string()).default([]),
  choice: z.enum(CHOICES).nullish(),
  human_dependency: z.enum(HUMAN_DEPENDENCIES).catch("none"),
  question: prose.catch(""),
  pack_defect: z.boolean().catch(false),
  cost_usd: z.number().nonnegative().optional(),
});

export type Answer = z.output<typeof answerSchema>;

const properties = {
  verdict: { type: "string", enum: VERDICTS },
  summary: { type: "string" },
  evidence: { type: "array", items: { type: "string" } },
  choice: { anyOf: [{ type: "string", enum: CHOICES }, { type: "null" }] },
  human_dependency: { type: "string", enum: HUMAN_DEPENDENCIES },
  question: { type: "string" },
  pack_defect: { type: "boolean" },
};

/** For hosts that enforce a schema. Strict structured output needs every property to be required. */
export const ANSWER_JSON_SCHEMA: string = JSON.stringify({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/** A judge that keeps to the three common fields opens its summary with its choice: "A", or "B: it is clearer". */
export function choiceOf({ choice, summary }: Answer): Answer["choice"] {
  return choice ?? CHOICES.find((candidate) => summary.split(":", 1)[0]?.trim() === candidate);
}

/** The JSON object that ends the text. Models like to put a sentence or a code fence around it. */
export function finalJsonObject(text: string): unknown {
  const end = text.lastIndexOf("}") + 1;
  const starts = [OPENING_OF_A_LINE, OPENING_ANYWHERE].flatMap((pattern) => {
    const openings = [...text.matchAll(pattern)].map((match) => match.index);
    return [...openings.slice(0, 1), ...openings.slice(-MAX_OPENINGS_TRIED)];
  });
  for (const start of new Set(starts)) {
    try {
      return JSON.parse(text.slice(start, end).trim());
    } catch {
      // It was not the start of the last object.
    }
  }
  return undefined;
}
