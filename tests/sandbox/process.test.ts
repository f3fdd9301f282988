import { expect, test } from "vitest";
import { runToEnd } from "../../harness/support/process/run-to-end.ts";
import { startProcess } from "../../harness/support/process/start-process.ts";
import { isAlive, PATIENTLY } from "./notes-app.ts";

function start(command) {
  const lines = [];
  return { lines, running: startProcess({ command, cwd: "/", onLine: (line) => lines.push(line) }) };
}

test("lines arrive whole, without their endings, and an endless one is cut", async () => {
  const script = 'process.stdout.write("é\\r\\n" + "x".repeat(1e6) + "\\nlast")';
  const { lines, running } = start([process.execPath, "-e", script]);
  await expect.poll(() => lines.length, PATIENTLY).toBe(3);
  expect([lines[0], lines[1].length, lines[2]]).toEqual(["é", 65_536, "last"]);
  expect(await running.exited).toEqual({ code: 0, status: "exit code 0", stopped: false });
  await running.stop();
});

test("stop ends a child that outlived its parent", async () => {
  const { lines, running } = start("sleep 600 & echo $!");
  await running.exited;
  await expect.poll(() => lines.length, PATIENTLY).toBe(1);
  expect(await isAlive(lines[0])).toBe(true);
  await running.stop();
  expect(await isAlive(lines[0])).toBe(false);
});

test("stop kills a process that ignores SIGTERM", async () => {
  const { lines, running } = start("trap '' TERM; echo deaf; sleep 600");
  await expect.poll(() => lines.length, PATIENTLY).toBe(1);
  await running.stop();
  expect(await running.exited).toMatchObject({ status: "signal SIGKILL", stopped: true });
});

test("a command that must end gets no stdin, and a time limit", async () => {
  const options = { name: "It", fix: "", cwd: "/", timeoutMs: 60_000 };
  await runToEnd({ ...options, command: "cat" });
  await expect(runToEnd({ ...options, command: "sleep 600", timeoutMs: 50 })).rejects.toThrow("did not finish");
  await expect(runToEnd({ ...options, command: "true", cwd: "/no/such/folder" })).rejects.toThrow("ENOENT");
});
