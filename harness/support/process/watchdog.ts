/**
 * A watchdog is a tiny shell in a session of its own that waits on a pipe from Gauntlet. However Gauntlet ends,
 * `kill -9` included, the kernel closes that pipe, and the watchdog runs its script.
 */
import { spawn } from "node:child_process";

/** `script` reads `args` as `$1`, `$2` and so on. The returned function calls the watchdog off. */
export function startWatchdog(script: string, args: string[]): () => void {
  const watchdog = spawn("/bin/sh", ["-c", `read -r _; ${script}`, "gauntlet-watchdog", ...args], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.on("error", (error) => process.emitWarning(`Could not start a watchdog: ${error.message}`));
  watchdog.unref();
  return () => {
    watchdog.kill("SIGKILL");
  };
}
