/**
 * The pack is the contract: what to build, who may touch what, and which commands decide that it is done.
 * YAML is read with every scalar as text, so `[grep, 1.10, file]` keeps its spelling. Numbers are converted here.
 */
import { posix } from "node:path";
import { z } from "zod";

export const PACK_FORMAT = 1;

const text = z.string().trim().min(1, "must not be empty");
const id = z.string().regex(/^[A-Za-z0-9][\w-]{0,63}$/, "must be 1 to 64 letters, digits, - or _");
const ids = z.array(id).default([]);
const flag = z.stringbool({ error: "must be true or false" });

function amount(min: number, max: number, kind: "whole number" | "number" = "whole number") {
  const message = `must be a ${kind} from ${min} to ${max}`;
  const spelling = kind === "number" ? /^\d*\.?\d+$/ : /^\d+$/;
  const range = z.number().min(min, message).max(max, message);
  return z.string(message).regex(spelling, message).transform(Number).pipe(range);
}

const seconds = amount(0.1, 86_400, "number");
const exitCode = amount(0, 125);

const path = text
  .transform((value) => posix.normalize(value).replace(/(?<=.)\/$/, ""))
  .refine((value) => !/^(\/|!|\.\.(\/|$))/.test(value), "must be a path inside the repository");
const paths = z.array(path).default([]);

const command = z
  .array(z.string(), "must be a list of arguments, such as [sh, check.sh]")
  .refine((argv) => Boolean(argv[0]), "must name a program")
  .refine(([program = ""]) => !/^[^/]*\s/.test(program), "needs a comma between its words, such as [sh, check.sh]")
  .refine((argv) => !argv.join().includes("\0"), "must not hold a NUL character");

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

const assertions = z.strictObject({
  stdout_equals: z.string().optional(),
  stdout_contains: text.optional(),
  stdout_excludes: text.optional(),
  stdout_matches: text.refine(isPattern, "must be a regular expression").optional(),
  stderr_contains: text.optional(),
});

const execution = z.strictObject({
  maximum_parallel_builders: amount(1, 8).default(1),
  maximum_repairs: amount(0, 100).default(3),
  maximum_identical_attempts: amount(2, 100).default(3),
  maximum_failed_turns: amount(1, 20).default(3),
  maximum_turns: amount(1, 10_000).default(200),
  maximum_minutes: amount(0.01, 10_080, "number").default(480),
  maximum_cost_usd: amount(0.01, 100_000, "number").optional(),
  turn_timeout_seconds: seconds.default(1800),
  command_timeout_seconds: seconds.default(900),
  token_lifetime_seconds: seconds.optional(),
  preflight: z.array(z.strictObject({ id, command })).default([]),
});

const slice = z.strictObject({
  id,
  description: text.optional(),
  depends_on: ids,
  builder: z.strictObject({ scope: z.array(path).min(1, "must name at least one path"), may_edit: paths }),
  acceptance_tests: z.array(id).min(1, "must name at least one test, or nothing would be checked"),
});

const test = z.strictObject({
  id,
  description: text.optional(),
  command,
  cwd: path.default("."),
  expect: assertions.default({}),
  timeout_seconds: seconds.optional(),
  baseline_exit_code: exitCode.optional(),
});

const hypothesis = z.strictObject({
  id,
  when: assertions.extend({ exit_code: exitCode.default(0) }),
  decision: z.enum(["proceed", "block"]).default("proceed"),
  guidance: text.optional(),
});

const experiment = z.strictObject({
  id,
  resolves: id.optional(),
  slices: ids,
  command,
  hypotheses: z.array(hypothesis).min(1, "must hold at least one hypothesis"),
  on_inconclusive: z.enum(["block", "proceed"]).default("block"),
});

const mapping = z.strictObject({
  source: text,
  target: text.optional(),
  status: z.enum(["exact", "proxy", "unavailable", "unknown"]),
  required: flag.default(true),
  slices: ids,
});

const criterion = z.strictObject({
  id,
  question: text,
  slices: ids,
  command,
  artifact: path.optional(),
  reference: path,
});

const qualitative = z.strictObject({
  judges: amount(2, 15).default(3),
  agreement: amount(0.51, 1, "number").default(0.66),
  criteria: z.array(criterion).min(1, "must hold at least one criterion"),
});

const releaseAuthority = z.strictObject({
  secret_sha256: z.string().regex(/^[0-9a-f]{64}$/, "must be the secret's SHA-256, as 64 lower-case hex digits"),
});

const sections = {
  objective: z.strictObject({ outcome: text, context: text.optional(), constraints: z.array(text).default([]) }),
  "execution-dag": z.strictObject({ slices: z.array(slice).min(1, "must hold at least one slice").max(500) }),
  "acceptance-tests": z.strictObject({
    tests: z.array(test).min(1, "must hold at least one test"),
    protect: paths,
    fail_fast: flag.default(false),
  }),
  uncertainties: z
    .array(z.strictObject({ id, question: text, critical: flag.default(false), slices: ids }))
    .default([]),
  experiments: z.array(experiment).default([]),
  "semantic-mappings": z.array(mapping).default([]),
  "critic-protocol": z
    .strictObject({ instructions: text.optional(), qualitative: qualitative.optional() })
    .prefault({}),
  "stop-policy": z
    .strictObject({
      on_blocked: z.enum(["continue", "stop"]).default("continue"),
      allow_proxies: flag.default(true),
      release_authority: releaseAuthority.optional(),
    })
    .prefault({}),
  "final-verification": z
    .strictObject({
      clean_room: flag.default(true),
      runs: amount(1, 10).default(1),
      setup: z.array(command).default([]),
    })
    .prefault({}),
};

export const SECTIONS: readonly string[] = Object.keys(sections);

export const contractSchema = z.strictObject({
  format: amount(1, PACK_FORMAT).default(PACK_FORMAT),
  files: z.array(text).default([]),
  execution: execution.prefault({}),
  ...sections,
});

export type Contract = z.output<typeof contractSchema>;
export type Slice = z.output<typeof slice>;
export type AcceptanceTest = z.output<typeof test>;
export type Assertions = z.output<typeof assertions>;
export type Experiment = z.output<typeof experiment>;
export type Criterion = z.output<typeof criterion>;
export type Qualitative = z.output<typeof qualitative>;

/** An entry with no `slices` concerns every slice. */
export function concerning<Entry extends { slices: string[] }>(entries: readonly Entry[], sliceId: string): Entry[] {
  return entries.filter((entry) => entry.slices.length === 0 || entry.slices.includes(sliceId));
}
