/** Contenders take turns, so that whatever else the machine is doing weighs on all of them alike. */
import { join } from "node:path";
import { execa } from "execa";

export function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1] ?? Number.NaN;
}

export async function timeMs(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export async function repeat<T>(times: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await work());
  return results;
}

/** The median of what each contender gives. */
export async function inTurn<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<number>>(contenders);
  const lanes = entries.map(([name, run]) => ({ name, run, values: [] as number[] }));
  for (let round = 0; round < rounds; round++) for (const { run, values } of lanes) values.push(await run());
  return Object.fromEntries(lanes.map(({ name, values }) => [name, median(values)])) as Record<Name, number>;
}

export interface NodeOptions {
  cwd?: string;
  env?: Record<string, string | number>;
  /** Any other exit code stops the benchmark. Default: 0. */
  exitCode?: number | number[];
}

export interface Finished {
  ms: number;
  peakMb: number;
  stdout: string;
  stderr: string;
}

/** Times a whole Node process. */
export async function runNode(args: string[], { cwd, env = {}, exitCode = 0 }: NodeOptions = {}): Promise<Finished> {
  const ended = await execa(process.execPath, ["--require", join(import.meta.dirname, "report-peak.cjs"), ...args], {
    cwd,
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)])),
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    reject: false,
  });
  const said = `${ended.stderr}\n${ended.stdout}`.slice(0, 3_000);
  confirm(
    [exitCode].flat().some((code) => code === ended.exitCode),
    `node ${args.join(" ")} exits with ${exitCode}, not ${ended.exitCode}:\n${said}`,
  );
  return { ms: ended.durationMs, peakMb: Number(ended.stdio[3]) / 1024, stdout: ended.stdout, stderr: ended.stderr };
}

/** A time counts only if the work was done. */
export function confirm(holds: boolean, claim: string): asserts holds {
  if (!holds) throw new Error(`The benchmark needs this to be true, and it is not: ${claim}`);
}
