/** A brief is everything that the user asked for, checked and with defaults filled in. Every way in builds one. */
import { z } from "zod";
import { clip } from "../../../support/text/words.ts";
import { anyText, cappedText, MAX_CHARS, optional, readFields, requiredText, yesOrNo } from "./fields.ts";
import { asKey, type Naming } from "./naming.ts";
import { CLAUDE_CODE, findTarget, type Target } from "./targets.ts";
import { findWorkType, SCORED_WORK_TYPES, type WorkType } from "./work-types.ts";

export type Mode = "fresh" | "polish";

/** A bar that a Gauntlet project supplies, and that neither the writer nor the builder may reword. */
export interface ProjectBar {
  /** Stands in when the user gives no goal. */
  goal: string;
  bar: string;
  why: string;
  /** Paragraphs for the prompt: the evidence, how to run the check, and what is out of bounds. */
  terms: string[];
}

export interface Brief {
  goal: string;
  mode: Mode;
  workType: WorkType;
  target: Target;
  references?: string;
  constraints?: string;
  boundaries?: string;
  statusPage: boolean;
  baselineCheck: boolean;
  projectBar?: ProjectBar;
  /** What was not done as asked, for the notes. */
  caveats: string[];
}

const briefFields = z.object({
  goal: requiredText(MAX_CHARS.goal),
  mode: z.unknown().optional(),
  work_type: optional(anyText),
  harness: optional(anyText),
  references: optional(cappedText(MAX_CHARS.references)),
  constraints: optional(cappedText(MAX_CHARS.constraints)),
  boundaries: optional(cappedText(MAX_CHARS.boundaries)),
  status_page: optional(yesOrNo),
  baseline_check: optional(yesOrNo),
});

export function modeOf(value: unknown): Mode {
  return typeof value === "string" && value.trim().toLowerCase() === "polish" ? "polish" : "fresh";
}

/** `input` has the field names of `POST /api/generate`. */
export function readBrief(input: unknown, projectBar?: ProjectBar, nameOf: Naming = asKey): Brief {
  const fields = readFields(briefFields, input, nameOf);
  const harness = fields.harness ?? CLAUDE_CODE.name;
  const known = findTarget(harness);
  const target = known ?? CLAUDE_CODE;
  const workType = findWorkType(fields.work_type ?? "Auto") ?? "Auto";
  return {
    goal: fields.goal,
    mode: modeOf(fields.mode),
    workType,
    target,
    references: fields.references,
    constraints: fields.constraints,
    boundaries: fields.boundaries,
    statusPage: fields.status_page === true && target.kind !== "chat",
    baselineCheck: fields.baseline_check ?? SCORED_WORK_TYPES.includes(workType),
    projectBar,
    caveats: known
      ? []
      : [`${JSON.stringify(clip(harness, 60))} is not a known target, so this is for ${target.name}.`],
  };
}
