/** A slice's work is one commit that the runtime makes, from changes that the builder was allowed. */
import { existsSync } from "node:fs";
import { oneLine } from "../../../support/text/escape.ts";
import { clip } from "../../../support/text/words.ts";
import { short } from "../digest.ts";
import { sliceOf } from "../pack/read-pack.ts";
import { reachOf } from "../pack/scope.ts";
import type { Setback } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { changesBetween, commitTree, diffBetween, leadsOutside, treeOfFolder } from "../workspace/commits.ts";
import { git, tryGit } from "../workspace/git.ts";
import { isAncestor, setBranch, tipOf } from "../workspace/repository.ts";

async function violations(run: Run, sliceId: string, base: string, tree: string): Promise<string[]> {
  const { forbids } = reachOf(run.pack, sliceOf(run.pack, sliceId));
  const found: string[] = [];
  for (const change of await changesBetween(run.repository, base, tree)) {
    const outside = (await leadsOutside(run.repository, change)) ? "leads outside the repository" : undefined;
    const why = forbids(change.path, change.status === "added") ?? outside;
    if (why) found.push(`${change.path} (${change.status}) ${why}`);
  }
  return found;
}

async function commitSlice(run: Run, sliceId: string, tree: string, base: string): Promise<string> {
  const purpose = sliceOf(run.pack, sliceId).description ?? run.pack.contract.objective.outcome;
  const message = `${clip(oneLine(purpose), 72)}\n\nGauntlet-Run: ${run.id}\nGauntlet-Slice: ${sliceId}`;
  const head = await commitTree(run.repository, tree, base, message);
  await setBranch(run.repository, run.branchOf(sliceId), head);
  return head;
}

export type Work = { kind: "committed"; head: string } | { kind: "discarded"; setback: Setback; tree?: string };

/** One forbidden change discards the whole turn. What is left of it would be work that nobody meant. */
export async function commitWork(run: Run, sliceId: string, folder: string): Promise<Work> {
  const { base, head, setback } = run.slice(sliceId);
  const evidence = setback?.evidence ?? [];
  if (!existsSync(folder))
    return { kind: "discarded", setback: { reason: "The builder removed its worktree.", evidence } };
  const tree = await treeOfFolder(run.repository, folder, head);
  const found = await violations(run, sliceId, base, tree);
  if (found.length === 0) return { kind: "committed", head: await commitSlice(run, sliceId, tree, base) };
  const reason = `The builder's changes were discarded: ${clip(found.join("; "), 1000)}.`;
  return { kind: "discarded", setback: { reason, evidence }, tree };
}

async function replayedTree(run: Run, sliceId: string, tip: string): Promise<string | undefined> {
  const tree = await run.workspace.inRoom(tip, async (room) => {
    const pick = await tryGit(room, ["cherry-pick", "--no-commit", run.slice(sliceId).head]);
    return pick.ok ? git(room, ["write-tree"]) : undefined;
  });
  // Git follows renames, which can carry a change to a file that the slice may not touch.
  return tree && (await violations(run, sliceId, tip, tree)).length === 0 ? tree : undefined;
}

/** Moves the slice onto the branch's tip. If its work conflicts, it starts again from there, and is told why. */
export async function replayOntoTip(run: Run, sliceId: string): Promise<Setback | undefined> {
  const { base, head } = run.slice(sliceId);
  const tip = await tipOf(run.repository, run.record.branch);
  if (base === tip) return undefined;
  const startAtTip = (): void => run.store.slices.put({ ...run.slice(sliceId), base: tip, head: tip });
  if (head === base || (await isAncestor(run.repository, head, tip))) {
    startAtTip();
    return undefined;
  }
  const tree = await replayedTree(run, sliceId, tip);
  if (tree) {
    const replayed = await commitSlice(run, sliceId, tree, tip);
    run.move(sliceId, { base: tip, head: replayed }, `replayed onto ${short(tip)}, because the branch moved`);
    return undefined;
  }
  const lostPatch = await diffBetween(run.repository, base, head);
  startAtTip();
  return {
    reason: "The branch moved, and the work conflicts with it. It must be made again.",
    evidence: [],
    lostPatch,
  };
}
