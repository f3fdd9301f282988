/** `gauntlet compile`: an agent drafts a pack in a throwaway checkout, and only a valid one reaches the project. */
import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { RigFault, UsageError } from "../../../support/errors.ts";
import { terminalText } from "../../../support/text/escape.ts";
import type { Host } from "../hosts/hosts.ts";
import { compilerPrompt } from "../hosts/prompts.ts";
import { playTurn } from "../hosts/turn.ts";
import { DEFAULT_MANIFEST, PACK_FOLDER, type Pack, readPack } from "../pack/read-pack.ts";
import { tryGit } from "../workspace/git.ts";
import { childEnvironment } from "../workspace/process.ts";
import type { Repository } from "../workspace/repository.ts";
import { makeScratchFolder, Workspace } from "../workspace/workspace.ts";

const MAX_ATTEMPTS = 4;
const TURN_TIMEOUT_MS = 30 * 60_000;

function refuseToReplace(root: string, paths: readonly string[]): void {
  const taken = paths.find((path) => existsSync(join(root, path)));
  if (taken)
    throw new UsageError({ seen: `${taken} already exists.`, fix: "Move it away, or pass --force to replace it." });
}

/** A valid pack, or what was wrong with this attempt. */
async function draft(host: Host, room: string, request: string, lastProblem?: string): Promise<Pack | string> {
  const turn = { role: "compiler", cwd: room, prompt: compilerPrompt(request, lastProblem), evidence: [] } as const;
  const { reply } = await playTurn(host, turn, { env: childEnvironment(), timeoutMs: TURN_TIMEOUT_MS });
  if (reply.kind === "failed") return `The turn did not count: ${reply.reason}.`;
  if (reply.answer.verdict === "blocked") {
    throw new RigFault({
      seen: `The compiler is blocked: ${reply.answer.summary}`,
      fix: "Add what it lacks to the request.",
    });
  }
  if (!existsSync(join(room, DEFAULT_MANIFEST))) return `${DEFAULT_MANIFEST} was not written.`;
  try {
    return readPack(room);
  } catch (error) {
    if (error instanceof UsageError) return error.explanation.seen;
    throw error;
  }
}

async function draftUntilValid(host: Host, room: string, request: string): Promise<Pack> {
  let problem: string | undefined;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    console.error(`Attempt ${attempt}: ${host.name} is writing the pack.`);
    const result = await draft(host, room, request, problem);
    if (typeof result !== "string") return result;
    problem = result;
    console.error(terminalText(problem));
  }
  throw new UsageError({
    seen: `There was no valid pack after ${MAX_ATTEMPTS} attempts, so none was written.`,
    fix: "Make the request more concrete, or write the pack yourself from docs/agents/pack.md.",
  });
}

export async function compilePack(repository: Repository, host: Host, request: string, force: boolean): Promise<Pack> {
  const { root } = repository;
  if (!request.trim()) throw new UsageError({ seen: "The request is empty.", fix: "Say what should be built." });
  if (!force) refuseToReplace(root, [DEFAULT_MANIFEST]);
  const head = await tryGit(root, ["rev-parse", "--verify", "--quiet", "HEAD"]);
  if (!head.ok) throw new UsageError({ seen: "The repository has no commit.", fix: "Commit the project first." });
  const workspace = await Workspace.open(repository, makeScratchFolder(repository));
  try {
    const room = await workspace.openRoom(head.stdout, "copy");
    await rm(join(room, PACK_FOLDER), { recursive: true, force: true });
    const pack = await draftUntilValid(host, room, request);
    const paths = [...pack.scripts, ...pack.files.toReversed()];
    if (!force) refuseToReplace(root, paths);
    for (const path of paths) await cp(join(room, path), join(root, path), { dereference: true });
    return pack;
  } finally {
    await workspace.removeAll();
  }
}
