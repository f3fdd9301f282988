// Runs the slow Redis tests. They sweep a copy of fixtures/credits, which is installed and built here.
import { cpSync } from "node:fs";
import { OPT_IN_TESTS, run, say, workFolder } from "./install.mjs";

const LEFTOVERS = /\/(?:node_modules|\.next|\.auth|reports|repros|test-results|AUDIT\.md)$/;

const app = workFolder();
cpSync("fixtures/credits", app, { recursive: true, filter: (path) => !LEFTOVERS.test(path) });
process.env.NEXT_TELEMETRY_DISABLED = "1";
say("Installing and building fixtures/credits.");
run("npm", ["ci", "--prefix", app, "--include=dev", "--ignore-scripts"]);
run("npm", ["run", "--prefix", app, "build"], { BETTER_AUTH_SECRET: "only-for-the-build-4Hs8Pq1Wm6Yc3Nb7" });
run(process.execPath, [...OPT_IN_TESTS, "--maxWorkers=1", "tests/redis", ...process.argv.slice(2)], {
  CREDITS_APP: app,
});
