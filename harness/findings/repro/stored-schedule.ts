/** Checks a schedule that comes back from a repro, which a person may have edited. */
import { z } from "zod";
import type { Schedule } from "../../model/schedule.ts";

const MAX_WAIT_MS = 600_000;
const wait = z.number().min(0).max(MAX_WAIT_MS);

export const storedSchedule: z.ZodType<Schedule> = z.discriminatedUnion("by", [
  z.object({
    by: z.literal("statement"),
    hold: z.object({
      process: z.string(),
      shape: z.string(),
      occurrence: z.int().min(1),
      before: z.enum(["statement", "commit"]),
    }),
    table: z.string(),
    shapes: z.object({ first: z.string(), second: z.string() }),
    secondMs: wait,
    lateMs: wait,
    job: z.enum(["first", "second"]).optional(),
    onlyIfQueued: z.boolean().optional(),
  }),
  z.object({ by: z.literal("lock"), table: z.string(), patienceMs: wait }),
]);
