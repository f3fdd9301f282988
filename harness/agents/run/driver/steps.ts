/** What is due in each state of a slice: an agent's turn, or a step that the runtime takes itself. */
import { assign, ROLE_DUE, revoke, submit } from "../gates/assignments.ts";
import { playWithinBudget, untilAnswered } from "../gates/budget.ts";
import { judgeSlice } from "../gates/panel.ts";
import { unmetDependencies } from "../gates/prerequisites.ts";
import { blockingOnStop, Rejection } from "../gates/stops.ts";
import { integrate, testSlice, verifyInCleanRoom } from "../gates/verification.ts";
import type { Host } from "../hosts/hosts.ts";
import type { Reply } from "../hosts/turn.ts";
import type { SliceRecord, SliceRole, SliceState } from "../state/records.ts";
import type { Run } from "../state/run.ts";

type RuntimeStep = (run: Run, sliceId: string, host: () => Host) => Promise<void>;

export const RUNTIME_STEPS: Partial<Record<SliceState, RuntimeStep>> = {
  testing: testSlice,
  judging: judgeSlice,
  passed: verifyInCleanRoom,
  verified: integrate,
};

/** The slices that can take a step now. */
export function readySlices(run: Run): SliceRecord[] {
  const slices = run.slices();
  const halted =
    run.pack.contract["stop-policy"].on_blocked === "stop" && slices.some(({ state }) => state === "blocked");
  return slices.filter(({ id, state }) => {
    if (state === "pending") return !halted && unmetDependencies(run, id).length === 0;
    return state !== "integrated" && state !== "blocked";
  });
}

async function tryTurn(run: Run, host: Host, sliceId: string, role: SliceRole, reminder: string): Promise<Reply> {
  // The token stays in this function. The agent is given everything else.
  const { token, cwd, prompt, evidence } = await assign(run, sliceId, role);
  try {
    const reply = await playWithinBudget(run, host, { role, slice: sliceId, cwd, prompt: prompt + reminder, evidence });
    if (reply.kind === "answered") await submit(run, sliceId, token, reply.answer);
    return reply;
  } catch (error) {
    if (error instanceof Rejection) return { kind: "failed", reason: error.explanation.seen };
    throw error;
  } finally {
    await revoke(run, sliceId);
  }
}

export function takeStep(run: Run, sliceId: string, host: () => Host): Promise<void> {
  const { state } = run.slice(sliceId);
  const role = ROLE_DUE[state];
  return blockingOnStop(run, sliceId, async () => {
    if (role) await untilAnswered(run, sliceId, role, (reminder) => tryTurn(run, host(), sliceId, role, reminder));
    else await RUNTIME_STEPS[state]?.(run, sliceId, host);
  });
}
