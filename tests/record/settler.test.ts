import { expect, test, vi } from "vitest";
import { Settler } from "../../harness/record/settler.ts";

/** Settles while four alike statements come together, again and again. They come as it looks, so no stall can hide them. */
function settleBeside(statement: object, timeoutMs: number) {
  let lastBeatAt = 0;
  const work = () => {
    if (performance.now() - lastBeatAt < 15) return [];
    lastBeatAt = performance.now();
    for (let slot = 0; slot < 4; slot++) settler.notice({ kind: "sql", text: "take a job", ...statement });
    return [];
  };
  const settler = new Settler({ requests: () => [], work, signal: new AbortController().signal });
  return settler.settle(200, timeoutMs);
}

test("a worker whose slots all poll at once does not keep the machinery busy", async () => {
  expect(await settleBeside({ command: "UPDATE", rows: 0 }, 20_000)).toBeUndefined();
});

test("one whose slots keep finding work does", async () => {
  expect(await settleBeside({ command: "UPDATE", rows: 1 }, 500)).toBe("a steady stream of new work");
});

test("evidence ends the wait for a long silence, and without any the silence is sat out", async () => {
  const settler = new Settler({ requests: () => [], work: () => [], signal: AbortSignal.timeout(20_000) });
  expect(await settler.settle(60_000, 0, { afterMs: 5, isDone: async () => true })).toBeUndefined();

  const isDone = vi.fn(async () => false);
  const startedAt = performance.now();
  await settler.settle(300, 20_000, { afterMs: 5, isDone });
  expect(performance.now() - startedAt).toBeGreaterThan(290);
  expect(isDone.mock.calls.length).toBeLessThan(2);
});
