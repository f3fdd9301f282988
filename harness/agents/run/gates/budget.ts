/** Turns, time and cost. Every agent turn of a run is paid for here. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { count } from "../../../support/text/words.ts";
import type { Host } from "../hosts/hosts.ts";
import { playTurn, type Reply, type Turn } from "../hosts/turn.ts";
import type { Role } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { Stop } from "./stops.ts";

const MS_PER_MINUTE = 60_000;

/** The bound that has been reached, if one has. */
export function boundReached(run: Run): string | undefined {
  const { turns, costUsd, ms } = run.spend();
  const { maximum_turns, maximum_minutes, maximum_cost_usd = Number.POSITIVE_INFINITY } = run.bounds;
  if (turns >= maximum_turns) return `maximum_turns: ${maximum_turns}`;
  if (ms >= maximum_minutes * MS_PER_MINUTE) return `maximum_minutes: ${maximum_minutes}`;
  return costUsd >= maximum_cost_usd ? `maximum_cost_usd: ${maximum_cost_usd}` : undefined;
}

export function requireBudget(run: Run): void {
  const bound = boundReached(run);
  if (bound)
    throw new Stop("BLOCKED_AUTHORITY", `The run reached its bound, ${bound}.`, { humanDependency: "spending" });
}

/** Checks and counts in one step, so that parallel slices cannot both take the last turn. */
export function takeTurn(run: Run): void {
  requireBudget(run);
  run.spend(1);
}

/** Plays a turn that has been counted, within what is left of the time and the money, and keeps its transcript. */
export async function playWithinBudget(run: Run, host: Host, turn: Turn): Promise<Reply> {
  const { maximum_minutes, maximum_cost_usd, turn_timeout_seconds } = run.bounds;
  const spent = run.spend();
  const transcript = join(
    run.folder,
    "turns",
    [new Date().toISOString().replaceAll(":", ""), turn.slice ?? "run", turn.role].join("-"),
  );
  const { reply, costUsd, stdout } = await playTurn(host, turn, {
    env: run.environment,
    timeoutMs: Math.max(1, Math.min(turn_timeout_seconds * 1000, maximum_minutes * MS_PER_MINUTE - spent.ms)),
    budgetUsd: maximum_cost_usd && maximum_cost_usd - spent.costUsd,
  });
  run.spend(0, costUsd);
  mkdirSync(join(run.folder, "turns"), { recursive: true });
  writeFileSync(`${transcript}.prompt.md`, turn.prompt);
  writeFileSync(`${transcript}.stdout.log`, stdout);
  return reply;
}

/** A turn that hangs, babbles or breaks a rule costs that turn. Only several in a row stop the slice. */
export async function untilAnswered(
  run: Run,
  sliceId: string,
  role: Role,
  tryOnce: (reminder: string) => Promise<Reply>,
): Promise<Extract<Reply, { kind: "answered" }>> {
  const limit = run.bounds.maximum_failed_turns;
  let reminder = "";
  for (let failures = 1; ; failures++) {
    const reply = await tryOnce(reminder);
    if (reply.kind === "answered") return reply;
    run.log(`the ${role}'s turn did not count: ${reply.reason}`, sliceId);
    reminder = `\nThe ${role} before you lost its turn, because ${reply.reason}.\n`;
    if (failures < limit) continue;
    throw new Stop(
      "REPAIRABLE",
      `The ${role} lost ${count(limit, "turn")} in a row, the last because ${reply.reason}.`,
    );
  }
}
