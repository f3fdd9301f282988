/** A guess is a value for the config, with the place that suggested it. */
export interface Guess<T = string> {
  value: T;
  from: string;
}

/** What one language or framework says about running the app. */
export interface Stack {
  command?: Guess;
  migrate?: Guess;
  seed?: Guess;
  workers?: Guess<Record<string, string>>;
}

export function guess<T>(value: T, from: string): Guess<T> {
  return { value, from };
}
