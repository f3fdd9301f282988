import { expect, onTestFinished, test } from "vitest";
import { Settler } from "../../harness/observe/settler.ts";

/** Settles while four alike statements come together, again and again. */
function settleBeside(statement: object) {
  const settler = new Settler({ requests: () => [], work: () => [], signal: new AbortController().signal });
  const beat = () => {
    for (let slot = 0; slot < 4; slot++) settler.notice({ kind: "sql", text: "take a job", ...statement });
  };
  const timer = setInterval(beat, 15);
  onTestFinished(() => clearInterval(timer));
  return settler.settle(300, 900);
}

test("a worker whose slots all poll at once does not keep the machinery busy", async () => {
  expect(await settleBeside({ command: "UPDATE", rows: 0 })).toBeUndefined();
});

test("one whose slots keep finding work does", async () => {
  expect(await settleBeside({ command: "UPDATE", rows: 1 })).toBe("a steady stream of new work");
});
