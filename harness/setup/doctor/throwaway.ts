/** A throwaway is Gauntlet's own, so it is simply put up: first Postgres alone, to know whose fault a failure is. */
import { openDatabase } from "../../app/open-database.ts";
import { count } from "../../support/text/words.ts";
import { refuseMisspeltTables } from "../../sweep/mistakes.ts";
import type { Setting } from "../../sweep/setting.ts";
import { rehearse } from "../rehearse.ts";
import { type Diagnosis, examine, wrong } from "./diagnosis.ts";
import { examineAnswer, serverVersion } from "./existing.ts";

const WORKER_BOOT_MS = 3000;

export async function examineThrowaway(setting: Setting): Promise<Diagnosis[]> {
  const { project, target, progress, signal } = setting;
  const postgres = await examine("Postgres", async () => {
    const bare = { ...target, database: { image: target.database.image } };
    const database = await openDatabase(bare, { progress: progress.say, signal });
    return `A throwaway Postgres ${await serverVersion(database).finally(database.close)} starts.`;
  });
  if (postgres.status === "wrong") return [postgres];

  const rights: Diagnosis = { part: "Rights", status: "ok", seen: "Gauntlet is the superuser of its own throwaway." };
  const app = await rehearse(setting, async ({ appUrl, journal, confirmWorkers }) => {
    const tables = journal.tables().map(({ name }) => name);
    const answer = await examineAnswer(setting, appUrl, `Starts on ${count(tables.length, "table")}`);
    const workers = Object.keys(target.app.workers ?? {});
    const booted = await examine("App", async () => {
      await confirmWorkers(WORKER_BOOT_MS);
      return `Still running after ${WORKER_BOOT_MS / 1000} s: ${count(workers.length, "worker")} (${workers.join(", ")}).`;
    });
    const stations = await examine("Project", async () => {
      refuseMisspeltTables(project, tables);
      return "";
    });
    return [
      answer,
      ...(workers.length > 0 ? [booted] : []),
      ...(tables.length === 0 ? [NO_TABLES] : []),
      ...(stations.status === "wrong" ? [stations] : []),
    ];
  }).catch((error: unknown) => [wrong("App", error)]);
  return [postgres, rights, ...app];
}

const NO_TABLES: Diagnosis = {
  part: "App",
  status: "wrong",
  seen: "The throwaway database has no tables, even after `database.setup` and the app's start.",
  fix: "Set `database.setup` to a command that migrates the database at DATABASE_URL.",
};
