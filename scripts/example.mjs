// `npm run example:gitea` and `example:vendure`: installs the app in a temporary folder, and runs `gauntlet` on it.
// Further arguments go to `gauntlet`.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { workFolder } from "./install.mjs";
import { INSTALLERS } from "./real-apps.mjs";

// Ctrl-C reaches Gauntlet too. This waits for its restore, and then removes the folder.
process.on("SIGINT", () => {});
const [app, ...args] = process.argv.slice(2);
const { status } = spawnSync(process.execPath, ["../../dist/cli/main.js", ...(args.length > 0 ? args : ["sweep"])], {
  cwd: fileURLToPath(new URL(`../fixtures/${app}`, import.meta.url)),
  env: { ...process.env, ...INSTALLERS[app](workFolder()) },
  stdio: "inherit",
});
process.exitCode = status ?? 2;
