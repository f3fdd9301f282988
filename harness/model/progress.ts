export interface Progress {
  /** What is happening now. It shows only on a terminal. */
  say(message: string): void;
  /** A line that stays. */
  done(line: string): void;
  stop(): void;
}
