/** The two decisions that belong to a person: to try again, and to release. */
import { timingSafeEqual } from "node:crypto";
import { UsageError } from "../../../support/errors.ts";
import { sha256 } from "../digest.ts";
import { concerning } from "../pack/schema.ts";
import type { SliceRecord } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { RELEASE_SECRET } from "../workspace/process.ts";
import { trustWhatIsThere } from "./surroundings.ts";

function chosen(run: Run, sliceId: string | undefined): SliceRecord[] {
  return sliceId === undefined ? run.slices() : [run.slice(sliceId)];
}

/** A blocked slice goes on from where it stopped, with its bounds and the run's started again. */
export async function retry(run: Run, sliceId?: string): Promise<void> {
  const blocked = chosen(run, sliceId).filter(({ blocker }) => blocker);
  if (blocked.length === 0) {
    throw new UsageError({
      seen: `${sliceId ?? "No slice"} is ${sliceId ? "not " : ""}blocked.`,
      fix: "See `gauntlet pack status`.",
    });
  }
  const spent = { turns: 0, costUsd: 0, ms: 0 };
  run.update({ spent, outcome: undefined, escalation: undefined });
  await trustWhatIsThere(run);
  for (const { id, blocker } of blocked) {
    if (blocker?.resumeAt === "pending") {
      // What held it back was found before any building, so it must be looked at anew.
      run.update({ baseline: undefined });
      for (const experiment of concerning(run.pack.contract.experiments, id))
        run.store.experiments.delete(experiment.id);
    }
    run.move(id, { state: blocker?.resumeAt, blocker: undefined, failedTrees: [] }, "retried");
  }
}

/** Authority is given to work that is verified. Any later repair of that work needs it again. */
export function authorizeRelease(run: Run, sliceId?: string): void {
  const authority = run.pack.contract["stop-policy"].release_authority;
  if (!authority) {
    throw new UsageError({
      seen: "The pack asks for no release authority.",
      fix: "See stop-policy.release_authority in docs/agents/pack.md.",
    });
  }
  const secret = process.env[RELEASE_SECRET];
  if (!secret || !timingSafeEqual(Buffer.from(sha256(secret)), Buffer.from(authority.secret_sha256))) {
    throw new UsageError({
      seen: `${RELEASE_SECRET} is ${secret ? "not the secret that the pack names" : "not set"}.`,
      fix: "Set it to the secret whose SHA-256 is stop-policy.release_authority.secret_sha256.",
    });
  }
  const verified = chosen(run, sliceId).filter(({ state, blocker }) => (blocker?.resumeAt ?? state) === "verified");
  if (verified.length === 0) {
    throw new UsageError({ seen: "No verified slice is waiting for release.", fix: "Run `gauntlet run` first." });
  }
  run.update({ outcome: undefined });
  for (const { id, earned } of verified) {
    const change = { blocker: undefined, earned: { ...earned, releaseAuthorizedAt: new Date().toISOString() } };
    run.move(id, { state: "verified", ...change }, "release authorized");
  }
}
