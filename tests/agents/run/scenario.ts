/** A tiny repository, a pack, and a scripted host whose roles are lines of shell. No real agent is on its PATH. */
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { CLI, makeProject, scratchFolder } from "../../support/project.ts";

/** Every program on PATH, but for the coding agents. */
const AGENTS = /^(claude|codex|copilot|gemini|aider|opencode|cursor)/;
const tools = scratchFolder();
for (const folder of (process.env.PATH ?? "").split(delimiter).filter(existsSync)) {
  const linked = new Set(readdirSync(tools));
  for (const name of readdirSync(folder)) {
    if (!AGENTS.test(name) && !linked.has(name)) symlinkSync(resolve(folder, name), join(tools, name));
  }
}

export const SOLVE = "echo 42 > src/answer";
export const CHECK = 'echo "the answer is $(cat src/answer)"; grep -qx 42 src/answer\n';

export const PACK = {
  objective: { outcome: "The answer is 42" },
  "execution-dag": { slices: [{ id: "answer", builder: { scope: ["src"] }, acceptance_tests: ["answer"] }] },
  "acceptance-tests": { tests: [{ id: "answer", command: ["sh", "check.sh"] }] },
};

/** A pack in which each slice owns src/ and is tested by one line of shell. */
export function dag(slices: Record<string, { test: string; after?: string[] }>) {
  const entries = Object.entries(slices);
  return {
    "execution-dag": {
      slices: entries.map(([id, { after }]) => ({
        id,
        depends_on: after,
        builder: { scope: ["src"] },
        acceptance_tests: [id],
      })),
    },
    "acceptance-tests": { tests: entries.map(([id, { test }]) => ({ id, command: ["sh", "-c", test] })) },
  };
}

type Roles = Partial<Record<"builder" | "critic" | "verifier" | "judge" | "escalation" | "compiler", string>>;

/** In a role's script, $N counts that role's turns on the slice, and `say VERDICT [MORE JSON]` answers and exits. */
function hostScript(roles: Roles) {
  const cases = Object.entries(roles).map(([role, script]) => `${role}) ${script}\n;;`);
  return `#!/bin/sh
TURN="$NOTES/$GAUNTLET_ROLE\${GAUNTLET_SLICE:+.$GAUNTLET_SLICE}"
echo >> "$TURN"; N=$(($(wc -l < "$TURN")))
cat > "$TURN.$N.prompt"; env > "$TURN.$N.env"
say() { echo "{\\"verdict\\": \\"$1\\", \\"summary\\": \\"said by $GAUNTLET_ROLE\\", \\"evidence\\": $GAUNTLET_EVIDENCE \${2:+, $2}}"; exit 0; }
await() { until [ -e "$1" ]; do sleep 0.02; done; }
case $GAUNTLET_ROLE in
${cases.join("\n")}
esac
case $GAUNTLET_ROLE in critic|verifier) say pass;; *) say complete;; esac
`;
}

interface Setup {
  pack?: object | null;
  roles?: Roles;
  files?: Record<string, string>;
  env?: Record<string, string>;
}

export function scenario({ pack = {}, roles = {}, files = {}, env = {} }: Setup = {}) {
  const project = makeProject({
    ".gitignore": "node_modules/\nreports/\n*.ignored\n",
    "src/answer": "0\n",
    "check.sh": CHECK,
    ...files,
  });
  const { root } = project;
  const notes = scratchFolder();
  // Postgres drops root's rights, and must still reach its data folder.
  const temporary = scratchFolder();
  chmodSync(temporary, 0o755);
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, encoding: "utf8" }).trim();
  const commit = () => git("add", "-A") + git("commit", "-qm", "A change by the user");
  git("init", "-qb", "main");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.test");
  commit();
  if (pack) project.write(".gauntlet/manifest.yaml", stringify({ ...PACK, ...pack }));

  const install = (name: string, script: string) => {
    writeFileSync(join(notes, name), script);
    chmodSync(join(notes, name), 0o755);
  };
  const cast = (next: Roles) => install("host", hostScript({ builder: SOLVE, ...next }));
  cast(roles);

  const gauntlet = (args: string[], more: Record<string, string> = {}) =>
    execa(process.execPath, [CLI, ...args], {
      cwd: root,
      env: { PATH: `${notes}:${tools}`, TMPDIR: temporary, NOTES: notes, ROOT: root, ...env, ...more },
      reject: false,
      all: true,
      stdin: "ignore",
    });
  const host = ["--host", "command", "--host-command", join(notes, "host")];
  const note = (name: string) => (existsSync(join(notes, name)) ? readFileSync(join(notes, name), "utf8") : "");
  return {
    ...project,
    ...{ git, commit, cast, install, gauntlet, host, note, notes },
    base: git("rev-parse", "HEAD"),
    run: (...args: string[]) => gauntlet(["run", ...host, ...args]),
    turns: (name: string) => note(name).length,
    has: (path: string) => existsSync(join(root, path)),
    blocker: () => JSON.parse(project.read(".gauntlet/blocker.json")),
  };
}

export function isAlive(pid: string) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid.trim()], { encoding: "utf8" }).includes("Z");
  } catch {
    return false;
  }
}

export const PATIENTLY = { timeout: 120_000, interval: 25 };
