/** What people type arrives as loose fields: flags, variables or JSON. A blank field is an unset one. */
import { z } from "zod";
import { UsageError } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import type { Naming } from "./naming.ts";

export const MAX_CHARS = { goal: 8000, references: 8000, constraints: 4000, boundaries: 2000, description: 4000 };

export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  const unblank = (value: unknown): unknown => (typeof value === "string" ? value.trim() : value);
  return z.preprocess(
    (value) => (unblank(value) === "" ? undefined : (unblank(value) ?? undefined)),
    schema.optional(),
  );
}

export const anyText = z.string("must be text");

export const yesOrNo = z.union([z.boolean(), z.stringbool()], "must be true or false");

export function cappedText(maxChars: number): z.ZodType<string> {
  return anyText
    .transform((text) => text.replaceAll("\r\n", "\n"))
    .refine((text) => [...text].length <= maxChars, `is over its limit of ${count(maxChars, "character")}`);
}

export function requiredText(maxChars: number): z.ZodType<string> {
  return optional(cappedText(maxChars)).pipe(z.string("is missing or empty"));
}

/** Values are never quoted back, because some of them are keys. */
export function readFields<Fields>(schema: z.ZodType<Fields>, input: unknown, nameOf: Naming): Fields {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => `${nameOf(issue.path.join("."))} ${issue.message}.`);
  throw new UsageError({ seen: faults.join(" "), fix: "Correct it and try again." });
}
