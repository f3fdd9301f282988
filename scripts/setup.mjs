// What `npm start` and `npm test` run first. It works on a bare clone, installs only what is missing, and says so
// before it does. Everything goes to stderr, so that the command after it has stdout to itself.
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { fail, hasCommand, installWithApt, run, say } from "./install.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19))
  fail(`Gauntlet needs Node 20.19 or later, and this is ${process.version}.`);

if (!packagesAreCurrent()) {
  say("Installing the npm packages in package-lock.json.");
  run("npm", ["ci", "--include=dev", "--ignore-scripts"]);
}
run(process.execPath, ["scripts/build.mjs"]);

const { findInstalledChromium } = await import("../dist/support/find-browser.js");
const { findBinaries } = await import("../dist/stores/postgres/server/find-binaries.js");
const { findRedis } = await import("../dist/stores/redis/find-server.js");

await ensure("Chrome or Chromium", {
  find: async () => findInstalledChromium() ?? existsSync((await import("playwright")).chromium.executablePath()),
  install() {
    // Ubuntu's chromium package is a stub for a snap, so Playwright's own build serves better there.
    if (isDebian()) installWithApt(["chromium", "chromium-headless-shell"]);
    else if (process.platform === "darwin" && hasCommand("brew")) installWithBrew(["--cask", "google-chrome"]);
    else installPlaywrightBrowser();
  },
});

await ensure("Postgres 14 or later", {
  find: findBinaries,
  install() {
    if (hasCommand("apt-get")) installWithApt(["postgresql"]);
    else if (hasCommand("brew")) installWithBrew(["postgresql@17"]);
  },
});

await ensure("Redis 6.2 or later", {
  find: findRedis,
  install() {
    if (hasCommand("apt-get")) installWithApt(["redis-server"]);
    else if (hasCommand("brew")) installWithBrew(["redis"]);
  },
});

async function ensure(name, { find, install }) {
  const isThere = async () => {
    try {
      return Boolean(await find());
    } catch (error) {
      return fail(error.message);
    }
  };
  if (await isThere()) return;
  say(`${name} is needed, and was not found.`);
  install();
  if (!(await isThere())) fail(`Install ${name} with this system's package manager, and run the command again.`);
}

/** npm lists what it has installed in a lockfile of its own. Optional packages may be for other platforms. */
function packagesAreCurrent() {
  const installedList = "node_modules/.package-lock.json";
  if (!existsSync(installedList)) return false;
  const packagesIn = (lockfile) => JSON.parse(readFileSync(lockfile, "utf8")).packages;
  const installed = packagesIn(installedList);
  return Object.entries(packagesIn("package-lock.json")).every(([path, { version, optional }]) => {
    if (path === "" || (optional && !installed[path])) return true;
    return installed[path]?.version === version && existsSync(path);
  });
}

function isDebian() {
  return existsSync("/etc/os-release") && /^ID="?debian"?$/m.test(readFileSync("/etc/os-release", "utf8"));
}

function installWithBrew(args) {
  say(`Installing ${args.at(-1)} with Homebrew.`);
  run("brew", ["install", ...args]);
}

function installPlaywrightBrowser() {
  say("Installing Playwright's own build of Chromium, and the libraries that it needs.");
  const libraries = hasCommand("apt-get") ? ["--with-deps"] : [];
  run(process.execPath, ["node_modules/playwright/cli.js", "install", ...libraries, "chromium"]);
}
