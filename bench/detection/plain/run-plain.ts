/** Starts an app as its config says, with nothing watching it, and runs its journey under `playwright test`. */
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { JSONReport } from "@playwright/test/reporter";
import { execa } from "execa";
import { findBinaries } from "../../../harness/stores/postgres/server/find-binaries.ts";
import { startLocalCluster } from "../../../harness/stores/postgres/server/local-cluster.ts";
import { freePort, isListening } from "../../../harness/support/process/ports.ts";
import { startProcess } from "../../../harness/support/process/start-process.ts";
import { Teardown } from "../../../harness/support/process/teardown.ts";
import { waitUntilReady } from "../../../harness/support/process/wait-until-ready.ts";
import { clip } from "../../../harness/support/text/words.ts";
import { type App, REPO } from "../apps.ts";

const SCRIPTS: Partial<Record<App["name"], { folder: string; provider: string; workers: string[] }>> = {
  fantasy: { folder: "fixtures/fantasy", provider: "stats-provider.js", workers: ["worker.js"] },
  shop: { folder: "fixtures/shop/app", provider: "payment-provider.js", workers: [] },
};

/** Says why the test failed, and nothing when it passed. */
export async function runPlainTest(app: App, flaw: string, outputFolder: string): Promise<string | undefined> {
  const teardown = new Teardown();
  try {
    const env = await startApp(app, flaw, teardown);
    const command = ["test", `${app.journeys[0]}.spec.ts`, "--output", join(outputFolder, "playwright")];
    const { stdout } = await execa("playwright", command, {
      cwd: import.meta.dirname,
      env,
      preferLocal: true,
      reject: false,
    });
    const { suites, errors }: JSONReport = JSON.parse(stdout);
    const result = suites[0]?.specs[0]?.tests[0]?.results[0];
    if (!result) throw new Error(`The plain test did not run: ${errors[0]?.message}`);
    if (result.status === "passed") return undefined;
    const message = stripVTControlCharacters(result.error?.message ?? "").replace(/\s+/g, " ");
    return `failed at "${result.steps?.at(-1)?.title}": ${clip(message, 200)}`;
  } finally {
    await teardown.close();
  }
}

async function startApp(app: App, flaw: string, teardown: Teardown): Promise<Record<string, string>> {
  const scripts = SCRIPTS[app.name];
  if (!scripts) throw new Error(`There is no plain test of ${app.name}.`);
  const binaries = findBinaries();
  if (!binaries) throw new Error("No Postgres is installed. `node scripts/setup.mjs` installs one.");
  const cluster = await startLocalCluster(binaries);
  teardown.add(cluster.stop);

  const { folder, provider, workers } = scripts;
  const cwd = join(REPO, folder);
  const [port, providerPort, mailPort] = [await freePort(), await freePort(), await freePort()];
  const env = {
    FLAW: flaw,
    PORT: String(port),
    DATABASE_URL: cluster.url,
    STATS_URL: `http://127.0.0.1:${providerPort}`,
    PAYMENTS_URL: `http://127.0.0.1:${providerPort}`,
    SMTP_URL: `smtp://127.0.0.1:${mailPort}`,
    PASSWORD_COST: "16",
  };
  const start = async (script: string, listensOn?: number): Promise<void> => {
    const running = startProcess({ command: [process.execPath, script], cwd, env: { ...env, PORT: `${listensOn}` } });
    teardown.add(running.stop);
    const probe = async (): Promise<boolean> => listensOn === undefined || isListening(listensOn);
    await waitUntilReady({ name: script, process: running, probe, timeoutMs: 60_000, fix: "See its log." });
  };
  await execa(process.execPath, ["setup.js"], { cwd, env });
  await Promise.all([start(provider, providerPort), start("server.js", port), ...workers.map((one) => start(one))]);
  return env;
}
