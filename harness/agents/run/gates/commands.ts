/** Runs the pack's commands on a commit, and turns each into evidence. */
import { join } from "node:path";
import { type Pack, sliceOf } from "../pack/read-pack.ts";
import type { AcceptanceTest, Assertions } from "../pack/schema.ts";
import { reachOf } from "../pack/scope.ts";
import { hasPassed, resultOf, storeEvidence } from "../state/evidence.ts";
import type { Evidence } from "../state/records.ts";
import type { Run } from "../state/run.ts";
import { tryGit } from "../workspace/git.ts";
import { type ProcessResult, runProcess } from "../workspace/process.ts";
import { requireSamePack } from "./stops.ts";

export type DeclaredCommand = Pick<AcceptanceTest, "id" | "command"> & Partial<AcceptanceTest>;

export interface Place {
  folder: string;
  commit: string;
  /** The slice whose work is being tested. */
  sliceId?: string;
}

export interface Execution {
  evidence: Evidence;
  result: ProcessResult;
}

/** Output is looked at only after the right exit, so a crash or a timeout satisfies nothing. */
export function unmet(result: ProcessResult, expect: Assertions & { exit_code?: number }): string[] {
  if (result.exitCode !== (expect.exit_code ?? 0)) return [result.ending];
  const stdout = result.stdout.toString();
  const holds: Record<keyof Assertions, (value: string) => boolean> = {
    stdout_equals: (value) => stdout.trim() === value.trim(),
    stdout_contains: (value) => stdout.includes(value),
    stdout_excludes: (value) => !stdout.includes(value),
    stdout_matches: (value) => new RegExp(value, "m").test(stdout),
    stderr_contains: (value) => result.stderr.includes(value),
  };
  return Object.entries(holds).flatMap(([name, check]) => {
    const value = expect[name as keyof Assertions];
    return value === undefined || check(value) ? [] : [`did not meet ${name}: ${JSON.stringify(value)}`];
  });
}

/** A test runs the builder's code, which could rewrite the next test. */
async function rewrittenTests(pack: Pack, { folder, commit, sliceId }: Place): Promise<string[]> {
  if (!sliceId) return [];
  const { guards } = reachOf(pack, sliceOf(pack, sliceId));
  const changed = await tryGit(folder, ["diff", "--name-only", "--no-renames", "-z", commit, "--"]);
  if (!changed.ok) return ["broke its checkout"];
  const paths = changed.stdout.split("\0").filter((path) => path && !pack.scripts.includes(path));
  return paths.filter((path) => guards(path, false)).map((path) => `changed ${path} as it ran`);
}

export async function execute(
  run: Run,
  place: Place,
  purpose: Evidence["purpose"],
  declared: DeclaredCommand,
): Promise<Execution> {
  requireSamePack(run);
  await run.workspace.bring(run.pack.scripts, place.folder);
  const startedAt = new Date();
  const result = await runProcess({
    argv: declared.command,
    cwd: join(place.folder, declared.cwd ?? "."),
    env: run.environment,
    timeoutMs: (declared.timeout_seconds ?? run.bounds.command_timeout_seconds) * 1000,
  });
  const facts = {
    purpose,
    subject: declared.id,
    commit: place.commit,
    command: declared.command,
    exitCode: result.exitCode,
    startedAt: startedAt.toISOString(),
    durationMs: Date.now() - startedAt.getTime(),
    failures: [...unmet(result, declared.expect ?? {}), ...(await rewrittenTests(run.pack, place))],
  };
  const evidence = storeEvidence(run, facts, result);
  run.log(`${purpose} ${declared.id}: ${resultOf(evidence)} (${evidence.id})`, place.sliceId);
  return { evidence, result };
}

/** Runs the setup steps in a fresh checkout, and then `use` if they all passed. Returns the evidence of both. */
export function afterSetup(
  run: Run,
  { commit, sliceId }: Omit<Place, "folder">,
  use: (place: Place) => Promise<Evidence[]>,
): Promise<Evidence[]> {
  const { setup, clean_room } = run.pack.contract["final-verification"];
  const inFolder = async (folder: string): Promise<Evidence[]> => {
    const place = { folder, commit, sliceId };
    const commands = setup.map((command, index) => ({ id: `step ${index + 1}`, command }));
    const steps = await executeAll(run, place, "setup", commands, { failFast: true });
    return steps.every(hasPassed) ? [...steps, ...(await use(place))] : steps;
  };
  if (clean_room || !sliceId) return run.workspace.inRoom(commit, inFolder);
  return run.workspace.resetWorktree(sliceId, run.branchOf(sliceId), commit).then(inFolder);
}

export async function executeAll(
  run: Run,
  place: Place,
  purpose: Evidence["purpose"],
  commands: readonly DeclaredCommand[],
  { failFast }: { failFast?: boolean } = {},
): Promise<Evidence[]> {
  const trail: Evidence[] = [];
  for (const command of commands) {
    const { evidence } = await execute(run, place, purpose, command);
    trail.push(evidence);
    if (failFast && !hasPassed(evidence)) break;
  }
  return trail;
}

export function idsOf(evidence: readonly Evidence[]): string[] {
  return evidence.map(({ id }) => id);
}

/** Undefined when everything passed. */
export function failuresIn(
  evidence: readonly Evidence[],
  lead: string,
): { reason: string; evidence: string[] } | undefined {
  const failed = evidence.filter((entry) => !hasPassed(entry));
  if (failed.length === 0) return undefined;
  const details = failed.map(
    (entry) => `${entry.purpose === "setup" ? "setup " : ""}${entry.subject} ${resultOf(entry)}`,
  );
  return { reason: `${lead}: ${details.join("; ")}.`, evidence: idsOf(failed) };
}
