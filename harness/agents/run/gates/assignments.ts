/**
 * A verdict needs a capability: a token for one role, one slice and one commit, which expires and works once.
 * The driver and `gauntlet pack` go through these same two functions.
 */
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { UsageError } from "../../../support/errors.ts";
import { clip } from "../../../support/text/words.ts";
import { sha256, short } from "../digest.ts";
import type { Answer } from "../hosts/answer.ts";
import { slicePrompt } from "../hosts/prompts.ts";
import { testsOf } from "../pack/read-pack.ts";
import { type Capability, nothingEarned, type SliceRecord, type SliceRole, type SliceState } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { changesBetween, treeOfFolder } from "../workspace/commits.ts";
import { requireBudget, takeTurn } from "./budget.ts";
import { baselineOf, requirePrerequisites, unmetDependencies } from "./prerequisites.ts";
import {
  Rejection,
  requireRepairsLeft,
  requireSamePack,
  requireSoundEvidence,
  sendBack,
  stopAskedBy,
} from "./stops.ts";
import { commitWork, replayOntoTip } from "./work.ts";

/** A token outlasts the longest turn by this much, unless the pack says otherwise. */
const TOKEN_MARGIN_SECONDS = 5400;

export const ROLE_DUE: Partial<Record<SliceState, SliceRole>> = {
  pending: "builder",
  repairing: "builder",
  building: "builder",
  reviewing: "critic",
  verifying: "verifier",
};

export interface Assignment {
  slice: string;
  role: SliceRole;
  token: string;
  expiresAt: string;
  cwd: string;
  evidence: string[];
  prompt: string;
}

function citable(run: Run, slice: SliceRecord, role: SliceRole): string[] {
  if (role !== "builder") return role === "critic" ? slice.earned.tests : slice.earned.finalTests;
  if (slice.setback?.evidence.length) return slice.setback.evidence;
  return testsOf(run.pack, [slice.id]).flatMap((test) => baselineOf(run, test.id)?.id ?? []);
}

/** A slice that is already `building` was interrupted, and finds its worktree as it left it. */
async function prepareWorktree(run: Run, sliceId: string): Promise<string> {
  const { workspace } = run;
  const { state, setback } = run.slice(sliceId);
  if (state === "building" && workspace.hasWorktree(sliceId)) return workspace.worktreeOf(sliceId);
  requireRepairsLeft(run, sliceId);
  if (state === "pending") {
    await requirePrerequisites(run, sliceId);
    await workspace.remove(workspace.worktreeOf(sliceId));
  }
  const conflict = await replayOntoTip(run, sliceId);
  const folder = await workspace.resetWorktree(sliceId, run.branchOf(sliceId), run.slice(sliceId).head);
  run.store.slices.put({ ...run.slice(sliceId), state: "building", setback: conflict ?? setback });
  return folder;
}

/** Ends whatever assignment the slice has. */
export async function revoke(run: Run, sliceId: string): Promise<void> {
  const capability = run.store.capabilities.find(sliceId);
  run.store.capabilities.delete(sliceId);
  if (capability && capability.role !== "builder") await run.workspace.remove(capability.folder);
}

export async function assign(run: Run, sliceId: string, role: SliceRole): Promise<Assignment> {
  const { state } = run.slice(sliceId);
  const waitingOn = unmetDependencies(run, sliceId);
  if (ROLE_DUE[state] !== role || (state === "pending" && waitingOn.length > 0)) {
    const situation = waitingOn.length > 0 ? `waits for ${waitingOn.join(", ")}` : `is ${state}`;
    throw new UsageError({ seen: `${sliceId} ${situation}, so no ${role} is due.`, fix: "See `gauntlet pack next`." });
  }
  requireSamePack(run);
  requireBudget(run);
  await revoke(run, sliceId);
  const cwd = await (role === "builder"
    ? prepareWorktree(run, sliceId)
    : run.workspace.openRoom(run.slice(sliceId).head));

  takeTurn(run);
  const slice = run.slice(sliceId);
  const token = randomBytes(24).toString("hex");
  const lifetimeSeconds = run.bounds.token_lifetime_seconds ?? run.bounds.turn_timeout_seconds + TOKEN_MARGIN_SECONDS;
  const expiresAt = new Date(Date.now() + lifetimeSeconds * 1000).toISOString();
  const capability = { id: sliceId, tokenSha256: sha256(token), role, commit: slice.head, folder: cwd, expiresAt };
  run.log(`${role} assigned`, sliceId, () => run.store.capabilities.put(capability));
  const evidence = citable(run, slice, role);
  return {
    slice: sliceId,
    role,
    token,
    expiresAt,
    cwd,
    evidence,
    prompt: await slicePrompt(run, slice, role, evidence),
  };
}

function reject(seen: string): Rejection {
  return new Rejection({ seen, fix: "Get a new assignment with `gauntlet pack assign`, and answer by its rules." });
}

export function hasExpired({ expiresAt }: Capability): boolean {
  return Date.parse(expiresAt) <= Date.now();
}

function capabilityFor(run: Run, { id, state, head }: SliceRecord, token: string): Capability {
  const capability = run.store.capabilities.find(id);
  const current =
    capability?.tokenSha256 === sha256(token) && capability.commit === head && capability.role === ROLE_DUE[state];
  if (!capability || !current) throw reject(`the token is not the current one for ${id}`);
  if (hasExpired(capability)) throw reject(`the token expired at ${capability.expiresAt}`);
  return capability;
}

/** Whatever else a builder says, only its files count. */
async function acceptWork(run: Run, { id, folder }: Capability, answer: Answer): Promise<void> {
  const work = await commitWork(run, id, folder);
  if (work.kind === "discarded") await sendBack(run, id, work.setback, work.tree);
  else run.move(id, { state: "testing", head: work.head, earned: nothingEarned() }, `work is at ${short(work.head)}`);
  if (answer.verdict === "blocked") throw stopAskedBy("builder", answer, "repairing");
}

async function requireUntouched(run: Run, { folder, commit }: Capability): Promise<void> {
  if (!existsSync(folder)) throw reject("its read-only checkout is gone");
  const changes = await changesBetween(run.repository, commit, await treeOfFolder(run.repository, folder, commit));
  const paths = changes.map(({ path }) => path).join(", ");
  if (paths) throw reject(`it is read-only, but it wrote to ${clip(paths, 300)}`);
}

async function acceptReview(run: Run, capability: Capability, answer: Answer): Promise<void> {
  const { id, role, commit } = capability;
  const slice = run.slice(id);
  await requireUntouched(run, capability);
  if (answer.verdict === "blocked") throw stopAskedBy(role, answer);
  if (answer.verdict === "complete") throw reject(`a ${role} must answer pass, repair or blocked`);

  const offered = citable(run, slice, role);
  const cited = [...new Set(answer.evidence)];
  const foreign = cited.filter((evidenceId) => !offered.includes(evidenceId));
  if (cited.length === 0) throw reject("its verdict cites no evidence");
  if (foreign.length > 0)
    throw reject(`it cites ${clip(foreign.join(", "), 200)}, which is not evidence for this commit`);
  requireSoundEvidence(run, offered, commit);

  if (answer.verdict === "repair") {
    return sendBack(run, id, { reason: `The ${role} found a gap: ${answer.summary}`, evidence: cited });
  }
  const earned = { ...slice.earned, [role]: { commit, summary: answer.summary, cited } };
  run.move(
    id,
    { state: role === "critic" ? "judging" : "verified", earned },
    `the ${role} passed it, citing ${cited.join(", ")}`,
  );
}

export async function submit(run: Run, sliceId: string, token: string, answer: Answer): Promise<void> {
  const capability = capabilityFor(run, run.slice(sliceId), token);
  try {
    requireSamePack(run);
    await (capability.role === "builder" ? acceptWork : acceptReview)(run, capability, answer);
  } finally {
    await revoke(run, sliceId);
  }
}
