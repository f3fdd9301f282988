/** What must be undone, queued as it is set up and run in reverse. One failure does not stop the rest. */
export class Teardown {
  readonly #steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.#steps.push(step);
  }

  /** Runs each step once, and gives back what they threw. */
  async run(): Promise<unknown[]> {
    const failures: unknown[] = [];
    for (const step of this.#steps.splice(0).reverse()) {
      try {
        await step();
      } catch (error) {
        failures.push(error);
      }
    }
    return failures;
  }

  async close(): Promise<void> {
    const failures = await this.run();
    if (failures.length > 0) throw new AggregateError(failures);
  }
}

/** Runs `open`, and undoes what it had set up if it throws. */
export async function openOrUndo<T>(open: (teardown: Teardown) => Promise<T>): Promise<T> {
  const teardown = new Teardown();
  try {
    return await open(teardown);
  } catch (error) {
    await teardown.run();
    throw error;
  }
}
