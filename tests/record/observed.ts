import { onTestFinished, vi } from "vitest";
import type { HistoryEvent } from "../../harness/model/events.ts";
import type { Target } from "../../harness/project/target.ts";
import { startObservers } from "../../harness/record/start-observers.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";
import { REPO } from "../support/project.ts";

export const UNUSED_DATABASE = "postgres://127.0.0.1:1/unused";

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

/** Observers for one test, with what they record. */
export async function observed(overrides: Partial<Target> = {}) {
  const events: HistoryEvent[] = [];
  const secrets = new Secrets();
  const target: Target = {
    name: "local",
    root: REPO,
    isolation: "throwaway",
    app: { command: "true" },
    database: {},
    ...overrides,
  };
  const observers = await startObservers({ target, secrets, record: (event) => events.push(event) });
  onTestFinished(observers.close);
  return {
    ...observers,
    secrets,
    of: <Kind extends HistoryEvent["kind"]>(kind: Kind) =>
      events.filter((event) => event.kind === kind) as Extract<HistoryEvent, { kind: Kind }>[],
    source: (name: string) => observers.sources().find((source) => source.name === name),
  };
}
