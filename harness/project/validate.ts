/** Turns a schema's complaints into errors that give the file, the key and the fix. */
import { z } from "zod";
import { UsageError } from "../support/errors.ts";
import { clip, suggest } from "../support/text/words.ts";

const SECRET_KEYS = new Set<PropertyKey>(["url", "copyOf", "endpoint", "env", "secrets"]);

/** An object that takes no unknown keys, and names the nearest known one. */
export function exactly<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).filter((key) => key !== "kind");
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? suggest(issue.keys[0] ?? "", known) : undefined),
  });
}

export function validate(schema: z.ZodType, value: unknown, file: string): void {
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return;
  // A misspelt key also shows as a missing one, and the misspelling is the better clue.
  const issues = parsed.error.issues.flatMap(innermost);
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (issue) throw explain(issue, file);
}

/** Of a union's branches, only one that got past the value's type has anything useful to say. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const branch = issue.errors.find((issues) =>
    issues.some(({ path, code }) => path.length > 0 || code !== "invalid_type"),
  );
  return branch?.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function explain(issue: z.core.$ZodIssue, file: string): UsageError {
  if (issue.code === "unrecognized_keys") {
    const key = keyOf([...issue.path, issue.keys[0] ?? ""]);
    return new UsageError({ seen: `${file}: \`${key}\` is not a key that Gauntlet knows.`, fix: issue.message });
  }
  const subject = issue.path.length > 0 ? `\`${keyOf(issue.path)}\`` : "its content";
  return new UsageError({ seen: `${file}: ${subject} ${describe(issue)}.`, fix: fixFor(issue) });
}

function describe({ input, path }: z.core.$ZodIssue): string {
  if (input === undefined) return "is missing";
  // A URL or a variable may hold a password.
  const mayBeSecret = path.some((key) => SECRET_KEYS.has(key));
  if (typeof input === "object" || typeof input === "function" || mayBeSecret) return "is not valid";
  return `is ${clip(typeof input === "string" ? JSON.stringify(input) : String(input), 80)}`;
}

function fixFor(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_value")
    return suggest(typeof issue.input === "string" ? issue.input : "", issue.values.map(String));
  if (issue.code === "invalid_type" && issue.message.startsWith("Invalid input")) {
    const expected = { int: "whole number", record: "object" }[issue.expected as string] ?? issue.expected;
    return `Give it ${/^[aeiou]/.test(expected) ? "an" : "a"} ${expected}.`;
  }
  return issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
}

function keyOf(path: PropertyKey[]): string {
  return path
    .map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`))
    .join("");
}
