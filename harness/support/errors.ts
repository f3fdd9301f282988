/** Every way that a command can stop on purpose, and the exit code that goes with it. */

export const EXIT = {
  clean: 0,
  finding: 1,
  inconclusive: 2,
  refused: 3,
  restoreIncomplete: 4,
  usage: 64,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export interface Explanation {
  /** What was seen, with the file, key or value. */
  seen: string;
  /** Why it matters, where that is not plain. */
  why?: string;
  /** What to do about it. */
  fix: string;
}

export abstract class GauntletError extends Error {
  abstract readonly exitCode: ExitCode;
  readonly explanation: Explanation;

  constructor(explanation: Explanation, options?: ErrorOptions) {
    const lines = [explanation.seen, explanation.why, `Fix: ${explanation.fix}`];
    super(lines.filter(Boolean).join("\n"), options);
    this.name = new.target.name;
    this.explanation = explanation;
  }
}

/** The command line or one of the user's files is wrong. */
export class UsageError extends GauntletError {
  readonly exitCode: ExitCode = EXIT.usage;
}

/** The target is not a sandbox. */
export class Refusal extends GauntletError {
  readonly exitCode: ExitCode = EXIT.refused;
}

/** Something other than the app's own logic broke, so nothing can be concluded. */
export class RigFault extends GauntletError {
  readonly exitCode: ExitCode = EXIT.inconclusive;
}

/** Ctrl-C, or a signal from outside. */
export class Interrupted extends RigFault {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}
