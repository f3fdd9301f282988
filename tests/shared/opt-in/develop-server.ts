/** The fantasy app as a team's develop server: already running, and in use by other people. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { freePort } from "../../../harness/support/process/ports.ts";
import type { TestDatabase } from "../../support/postgres.ts";
import { REPO } from "../../support/project.ts";
import { isUp, startNode } from "../programs.ts";

const PAUSE_MS = 500;
const PEOPLE_AT_ONCE = 2;
const MATCHES = 16;

export async function startDevelopServer(database: TestDatabase) {
  const [port, statsPort] = [await freePort(), await freePort()];
  const env = {
    DATABASE_URL: database.url,
    // A long lock becomes an error, which somebody then sees.
    PGOPTIONS: "-c lock_timeout=3s",
    STATS_URL: `http://127.0.0.1:${statsPort}`,
    PASSWORD_COST: "16",
  };
  const start = (file: string, more = {}) => startNode(`fixtures/fantasy/${file}`, REPO, { ...env, ...more });
  expect((await start("setup.js")).all).toBe("");
  const programs = [
    start("stats-provider.js", { PORT: String(statsPort) }),
    start("server.js", { PORT: String(port) }),
    start("worker.js"),
  ];
  const url = `http://127.0.0.1:${port}`;
  await Promise.all([isUp(`${url}/health`), isUp(env.STATS_URL)]);
  return { url, stop: () => Promise.all(programs.map((program) => program.kill() && program)) };
}

/** Each visitor signs up, makes a tournament, predicts its first round and plays it, which takes the shared queue. */
export function startVisitors(url: string) {
  const seen = { finished: [] as number[], errors: [] as string[], writes: 0, slowestMs: 0 };
  let [running, visitors] = [true, 0];

  async function visit(visitor: number) {
    let cookie = "";
    async function post(path: string, form: Record<string, string | number>) {
      await sleep(PAUSE_MS);
      const sentAt = performance.now();
      const body = new URLSearchParams(Object.entries(form).map(([name, value]) => [name, String(value)]));
      const answer = await fetch(url + path, { method: "POST", body, headers: { cookie }, redirect: "manual" });
      await answer.arrayBuffer();
      seen.slowestMs = Math.max(seen.slowestMs, Math.round(performance.now() - sentAt));
      if (answer.status !== 303) throw new Error(`${path} answered ${answer.status}`);
      seen.writes++;
      cookie ||= answer.headers.getSetCookie()[0]?.split(";")[0] ?? "";
      return answer.headers.get("location");
    }
    await post("/signup", { name: `Visitor ${visitor}`, email: `${visitor}@visitors.test`, password: "long enough" });
    const home = await post("/tournaments", { name: "Cup", seed: visitor });
    const guesses = Array.from({ length: MATCHES }, (_, index) => [
      [`home-${index + 1}`, visitor % 5],
      [`away-${index + 1}`, 1],
    ]);
    await post(`${home}/predictions`, { round: 1, ...Object.fromEntries(guesses.flat()) });
    await post(`${home}/play`, { round: 1 });
    seen.finished.push(visitor);
  }

  const loops = Array.from({ length: PEOPLE_AT_ONCE }, async () => {
    while (running) await visit(++visitors).catch((error) => seen.errors.push(error.message));
  });
  return async function stop() {
    running = false;
    await Promise.all(loops);
    return seen;
  };
}

/** The visitors all of whose writes are there, with all that the worker made of them. */
export const WHOLE_VISITORS = `
  select t.seed as visitor from users u join tournaments t on t.owner_id = u.id
  where u.email = t.seed || '@visitors.test'
    and exists (select from sessions where user_id = u.id)
    and (select count(*) from predictions
         where user_id = u.id and home_goals = t.seed % 5 and points is not null) = ${MATCHES}
    and (select count(*) from matches where tournament_id = t.id) = ${MATCHES * 1.5}
    and (select count(*) from player_stats join matches m on m.id = match_id where tournament_id = t.id) = ${MATCHES * 10}
    and (select count(*) from jobs where tournament_id = t.id and status = 'done' and failures = 0) = 3`;
