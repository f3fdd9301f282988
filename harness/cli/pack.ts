/** The manual path. Each command is one step of the driver, through the same gates. */

import { conclude } from "../agents/run/driver/conclude.ts";
import { narrate } from "../agents/run/driver/drive-pack.ts";
import { continueRun, startOrResume, storedRun, withdrawOutcome } from "../agents/run/driver/open-run.ts";
import { RUNTIME_STEPS, readySlices, takeStep } from "../agents/run/driver/steps.ts";
import { assign, hasExpired, ROLE_DUE, submit } from "../agents/run/gates/assignments.ts";
import { ensureBaseline } from "../agents/run/gates/prerequisites.ts";
import { blockingOnStop } from "../agents/run/gates/stops.ts";
import { authorizeRelease, retry } from "../agents/run/gates/unblock.ts";
import { answerSchema } from "../agents/run/hosts/answer.ts";
import { chooseHost, type HostOptions } from "../agents/run/hosts/hosts.ts";
import { readPack } from "../agents/run/pack/read-pack.ts";
import { whileLocked } from "../agents/run/state/layout.ts";
import type { SliceRecord, SliceRole } from "../agents/run/state/records.ts";
import type { Run } from "../agents/run/state/run.ts";
import { evidenceFlaw, packLine, statusText } from "../agents/run/views/terminal.ts";
import { findRepository } from "../agents/run/workspace/repository.ts";
import { EXIT, UsageError } from "../support/errors.ts";
import { manifestPath, type PackOptions } from "./run.ts";

type ViewOptions = PackOptions & { json?: boolean };

function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

async function concludeIfAtRest(run: Run): Promise<void> {
  withdrawOutcome(run.repository);
  if (readySlices(run).length === 0) await conclude(run);
}

async function takeManualStep(options: PackOptions, step: (run: Run) => Promise<void> | void): Promise<Run> {
  const repository = await findRepository(process.cwd());
  return whileLocked(repository, async () => {
    const run = narrate(await continueRun(repository, manifestPath(options)));
    await step(run);
    await concludeIfAtRest(run);
    return run;
  });
}

/** A step that sent the slice back, or stopped it, did not succeed. */
function reportSlice(run: Run, sliceId: string): void {
  console.log(statusText(run));
  if (["repairing", "blocked"].includes(run.slice(sliceId).state)) process.exitCode = EXIT.finding;
}

export async function validate(options: PackOptions): Promise<void> {
  // Checking a pack needs no repository.
  const repository = await findRepository(process.cwd()).catch(() => undefined);
  console.log(packLine(readPack(repository?.root ?? process.cwd(), manifestPath(options))));
}

export async function init(options: PackOptions): Promise<void> {
  const repository = await findRepository(process.cwd());
  const pack = readPack(repository.root, manifestPath(options));
  await whileLocked(repository, async () => {
    const run = narrate(await startOrResume(repository, pack, options.fresh ?? false));
    await ensureBaseline(run);
    await concludeIfAtRest(run);
    console.log(statusText(run));
  });
}

export async function status(options: ViewOptions): Promise<void> {
  const run = await storedRun(await findRepository(process.cwd()), manifestPath(options));
  const { id, outcome = null, fingerprint, branch, base, spent } = run.record;
  const flaw = evidenceFlaw(run) ?? null;
  if (options.json)
    printJson({ format: 1, run: id, outcome, flaw, fingerprint, branch, base, spent, slices: run.slices() });
  else console.log(statusText(run));
  if (flaw) process.exitCode = EXIT.inconclusive;
}

/** A role that holds a token owes its verdict. Assigning it again would void that token. */
function commandDue(run: Run, { id, state }: SliceRecord): string {
  const role = ROLE_DUE[state];
  if (!role) return `gauntlet pack execute ${id}`;
  const held = run.store.capabilities.find(id);
  if (held?.role !== role || hasExpired(held)) return `gauntlet pack assign ${id} --role ${role}`;
  const verdict = role === "builder" ? "complete" : "VERDICT --evidence IDS";
  return `gauntlet pack transition ${id} --token TOKEN --verdict ${verdict}`;
}

export async function next(options: ViewOptions): Promise<void> {
  const run = await storedRun(await findRepository(process.cwd()), manifestPath(options));
  const due = readySlices(run).map((slice) => ({
    slice: slice.id,
    state: slice.state,
    command: commandDue(run, slice),
  }));
  if (options.json) printJson(due);
  else console.log(due.map(({ command }) => command).join("\n") || "Nothing is due. See `gauntlet pack status`.");
}

export async function assignRole(sliceId: string, options: PackOptions & { role: SliceRole }): Promise<void> {
  const run = await takeManualStep(options, (current) =>
    blockingOnStop(current, sliceId, async () => printJson(await assign(current, sliceId, options.role))),
  );
  if (run.slice(sliceId).blocker) reportSlice(run, sliceId);
}

export async function execute(sliceId: string, options: PackOptions & HostOptions): Promise<void> {
  const run = await takeManualStep(options, async (current) => {
    const isDue = (): boolean => current.slice(sliceId).state in RUNTIME_STEPS;
    if (!isDue()) {
      const seen = `${sliceId} is ${current.slice(sliceId).state}, so the runtime has nothing to execute.`;
      throw new UsageError({ seen, fix: "See `gauntlet pack next`." });
    }
    while (isDue()) await takeStep(current, sliceId, () => chooseHost(options));
  });
  reportSlice(run, sliceId);
}

export async function transition(sliceId: string, options: PackOptions & { token: string }): Promise<void> {
  const answer = answerSchema.parse(options);
  const run = await takeManualStep(options, (current) =>
    blockingOnStop(current, sliceId, () => submit(current, sliceId, options.token, answer)),
  );
  reportSlice(run, sliceId);
}

export async function retrySlices(sliceId: string | undefined, options: PackOptions): Promise<void> {
  console.log(statusText(await takeManualStep(options, (run) => retry(run, sliceId))));
}

export async function authorize(sliceId: string | undefined, options: PackOptions): Promise<void> {
  console.log(statusText(await takeManualStep(options, (run) => authorizeRelease(run, sliceId))));
}
