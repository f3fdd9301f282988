import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { journeyOf, sweepable } from "../support/library.ts";
import { REPO } from "../support/project.ts";

/** A journey that joins, and then sets off each of these jobs. */
export function pointsProject(jobs: string[]) {
  const project = sweepable({
    "gauntlet.config.ts": `export default { targets: { local: {
      app: { command: "node server.mjs", workers: { worker: "node server.mjs worker" } },
      database: {}, redis: { env: "QUEUE_URL" }, settle: { lateWriteMs: 300 },
    } } };`,
    "server.mjs": readFileSync(join(import.meta.dirname, "points-app.js"), "utf8"),
    "journeys/visit.ts": journeyOf(`
      await step("join", () => request.post("/join"), { trials: false });
      for (const job of ${JSON.stringify(jobs)}) await step(job, () => request.post("/" + job));`),
  });
  for (const name of ["bullmq", "ioredis"])
    symlinkSync(join(REPO, "node_modules", name), join(project.root, "node_modules", name));
  return project;
}

export const trialsIn = ({ stations }) =>
  stations
    .flatMap(({ trials }) => trials)
    .map(({ step, kind, verdict, reason }) => `${step} ${kind} ${verdict} ${reason}`);
