/** A throwaway cluster from installed binaries: on loopback only, with a random password, and careless about its disk. */
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { cacheFolder } from "../../../support/process/cache-folder.ts";
import { freePort } from "../../../support/process/ports.ts";
import { runToEnd } from "../../../support/process/run-to-end.ts";
import { type ProcessOptions, startProcess } from "../../../support/process/start-process.ts";
import { openOrUndo, type Teardown } from "../../../support/process/teardown.ts";
import { makeTempFolder } from "../../../support/process/temp-folder.ts";
import { waitUntilReady } from "../../../support/process/wait-until-ready.ts";
import { type Cluster, THROWAWAY_SETTINGS } from "./cluster.ts";
import { type Installation, makeDataFolder, SUPERUSER, serverUser } from "./data-folder.ts";
import { clientVariables } from "./database-url.ts";
import type { Binaries } from "./find-binaries.ts";

const START_TIMEOUT_MS = 60_000;
const LOAD_TIMEOUT_MS = 60 * 60_000;
const PORT_ATTEMPTS = 3;
const FIX = `If the log tells of damaged files, delete ${cacheFolder("initdb")}. GAUNTLET_POSTGRES_BIN chooses another Postgres.`;
const ACCESS_RULES = "host all all 127.0.0.1/32 scram-sha-256\nhost replication all 127.0.0.1/32 scram-sha-256\n";

export function startLocalCluster(binaries: Binaries, signal?: AbortSignal): Promise<Cluster> {
  return openOrUndo(async (teardown) => {
    const postgres: Installation = { ...binaries, user: await serverUser() };
    const folder = await makeTempFolder("postgres");
    teardown.add(folder.remove);
    const data = await makeDataFolder(folder.path, postgres, signal);
    await writeFile(join(data, "pg_hba.conf"), ACCESS_RULES);

    const server = (...options: string[]): ProcessOptions => ({
      command: [join(postgres.folder, "postgres"), ...options],
      cwd: "/",
      // On macOS the server refuses to start without a valid locale.
      env: { PGDATA: data, LC_ALL: "C" },
      user: postgres.user,
      // An immediate shutdown: nothing here is worth saving, and no client can hold it up.
      stopSignal: "SIGQUIT",
    });
    const password = randomBytes(18).toString("hex");
    await runToEnd({
      ...server("--single", "-F", "-c", "exit_on_error=on", "postgres"),
      input: `alter role ${SUPERUSER} password '${password}'\n`,
      name: "Setting the throwaway database's password",
      timeoutMs: START_TIMEOUT_MS,
      fix: FIX,
      signal,
    });
    const port = await listen(server, teardown, signal);
    const url = `postgres://${SUPERUSER}:${password}@127.0.0.1:${port}/postgres`;
    return {
      url,
      runClients: ({ script, path, database, onErrorLine }) =>
        runToEnd({
          name: `Loading ${path}`,
          command: ["/bin/sh", "-c", script, "gauntlet", path],
          cwd: "/",
          env: {
            ...clientVariables(`${url}?sslmode=disable`),
            PGDATABASE: database,
            PATH: [postgres.folder, process.env.PATH].join(delimiter),
            LC_ALL: "C",
          },
          onLine: (line, stream) => stream === "stderr" && onErrorLine(line),
          timeoutMs: LOAD_TIMEOUT_MS,
          fix: FIX,
          signal,
        }),
      stop: () => teardown.close(),
    };
  });
}

async function listen(
  server: (...options: string[]) => ProcessOptions,
  teardown: Teardown,
  signal?: AbortSignal,
): Promise<number> {
  for (let attempt = 1; ; attempt++) {
    const port = await freePort();
    let ready = false;
    const running = startProcess({
      ...server("-h", "127.0.0.1", "-p", String(port), "-k", "", ...THROWAWAY_SETTINGS),
      onLine(line) {
        ready ||= line.includes("ready to accept connections");
      },
    });
    teardown.add(running.stop);
    try {
      const probe = async (): Promise<boolean> => ready;
      await waitUntilReady({
        name: "Postgres",
        process: running,
        probe,
        timeoutMs: START_TIMEOUT_MS,
        fix: FIX,
        signal,
      });
      return port;
    } catch (error) {
      const lostPort = running.logTail().includes("Address already in use");
      if (!lostPort || attempt === PORT_ATTEMPTS) throw error;
    }
  }
}
