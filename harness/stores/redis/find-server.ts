/** Finds an installed Redis or Valkey. This file needs no package, because the set-up script uses it too. */
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";

const PROGRAMS = ["redis-server", "valkey-server"];
const HOMEBREW = ["/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin"];
const OLDEST = { major: 6, minor: 2 };

export const INSTALL_REDIS = "install Redis 6.2 or later (`apt-get install redis-server` or `brew install redis`)";

export function findRedis(): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...HOMEBREW];
  return folders.flatMap((folder) => PROGRAMS.map((program) => join(folder, program))).find(isRecent);
}

function isRecent(program: string): boolean {
  const output = spawnSync(program, ["--version"], { encoding: "utf8", timeout: 30_000 }).stdout ?? "";
  const [, major = 0, minor = 0] = /\bv=(\d+)\.(\d+)/.exec(output)?.map(Number) ?? [];
  return major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor);
}
