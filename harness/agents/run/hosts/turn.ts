/** One turn: a new process, one prompt, one answer. Whatever goes wrong in it is a result, never an exception. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { oneLine, terminalText } from "../../../support/text/escape.ts";
import { clip } from "../../../support/text/words.ts";
import type { Role } from "../state/records.ts";
import { type ProcessResult, runProcess } from "../workspace/process.ts";
import { type Answer, answerSchema } from "./answer.ts";
import type { Host } from "./hosts.ts";

export interface Turn {
  role: Role;
  slice?: string;
  cwd: string;
  prompt: string;
  /** The evidence that the agent may cite. */
  evidence: readonly string[];
}

export interface TurnLimits {
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  budgetUsd?: number;
}

export type Reply = { kind: "answered"; answer: Answer } | { kind: "failed"; reason: string };

export interface PlayedTurn {
  reply: Reply;
  costUsd: number;
  stdout: Buffer;
}

function replyFrom(result: ProcessResult, unwrapped: unknown): Reply {
  if (result.exitCode !== 0) {
    const lastWords = oneLine((result.stderr.length > 0 ? result.stderr : result.stdout).subarray(-300).toString());
    return { kind: "failed", reason: `it ${result.ending}${lastWords && ` (${lastWords})`}` };
  }
  if (unwrapped === undefined) return { kind: "failed", reason: "it printed no JSON answer" };
  const parsed = answerSchema.safeParse(unwrapped);
  if (parsed.success) return { kind: "answered", answer: parsed.data };
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  return { kind: "failed", reason: `its answer is malformed (${clip(issues.join("; "), 300)})` };
}

export async function playTurn(host: Host, turn: Turn, limits: TurnLimits): Promise<PlayedTurn> {
  const scratch = await mkdtemp(join(tmpdir(), "gauntlet-turn-"));
  try {
    const access = turn.role === "builder" || turn.role === "compiler" ? "writer" : "reader";
    const prompt = terminalText(turn.prompt);
    const { args, input } = host.invoke({ prompt, access, budgetUsd: limits.budgetUsd, scratch });
    const result = await runProcess({
      argv: [host.program, ...args],
      cwd: turn.cwd,
      env: {
        ...limits.env,
        GAUNTLET_ROLE: turn.role,
        GAUNTLET_SLICE: turn.slice ?? "",
        GAUNTLET_EVIDENCE: JSON.stringify(turn.evidence),
      },
      timeoutMs: limits.timeoutMs,
      input,
    });
    const unwrapped = host.unwrap(result.stdout.toString());
    const reply = replyFrom(result, unwrapped.answer);
    const declaredUsd = reply.kind === "answered" ? reply.answer.cost_usd : undefined;
    return { reply, costUsd: unwrapped.costUsd ?? declaredUsd ?? 0, stdout: result.stdout };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
