import { readFile } from "node:fs/promises";
import { z } from "zod";
import { RESULT_FORMAT, type Result } from "../model/result.ts";
import { messageOf, UsageError } from "../support/errors.ts";

const versioned = z.object({ format: z.number() });
const objects = z.array(z.object({}));

/** Gauntlet wrote the file, so its outline is enough to tell it from some other JSON. */
export const resultOutline = z.object({
  format: z.literal(RESULT_FORMAT),
  run: z.string(),
  journey: z.string().nullable(),
  target: z.string(),
  steps: objects,
  stations: objects,
  handoffs: objects,
  findings: objects,
  replays: objects,
  coverage: z.object({}),
  restore: z.object({}),
  doubts: z.array(z.string()),
  exitCode: z.number(),
});

const FIX = "Give the path of a result.json that a run wrote under reports/.";

export async function readResult(path: string): Promise<Result> {
  const stored = await readJson(path);
  const format = versioned.safeParse(stored).data?.format ?? RESULT_FORMAT;
  if (format > RESULT_FORMAT) {
    throw new UsageError({
      seen: `${path} is in format ${format}, and this Gauntlet knows format ${RESULT_FORMAT}.`,
      fix: "Upgrade gauntlet-harness.",
    });
  }
  const issue = resultOutline.safeParse(stored).error?.issues[0];
  if (!issue) return stored as Result;
  throw new UsageError({ seen: `${path} is not a result: ${[...issue.path, issue.message].join(": ")}`, fix: FIX });
}

async function readJson(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (cause) {
    throw new UsageError({ seen: `${path} cannot be read as JSON: ${messageOf(cause)}`, fix: FIX }, { cause });
  }
}
