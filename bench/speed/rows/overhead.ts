/** What being watched costs: the journal's triggers, the SQL tap and redaction. */
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { SqlEvent } from "../../../harness/model/events.ts";
import { startObservers } from "../../../harness/record/start-observers.ts";
import { Secrets } from "../../../harness/secrets/secrets.ts";
import { openJournal } from "../../../harness/stores/postgres/open-journal.ts";
import { amount, duration, type Figure, megabytes, times } from "../figure.ts";
import { type Lab, targetOf } from "../lab.ts";
import { confirm, inTurn, timeMs } from "../measure.ts";

const MIN_SHARE_OF_WRITES = 0.7;
const TAP_BUDGET_MICROS = 150;

async function transactionsPerSecond(lab: Lab, ...args: string[]): Promise<number> {
  return Number(/tps = ([\d.]+)/.exec(await lab.client("pgbench", "-n", ...args))?.[1]);
}

export async function* writes(lab: Lab): AsyncGenerator<Figure> {
  const [plain, watched] = [await lab.postgres.createDatabase(), await lab.postgres.createDatabase()];
  for (const { url } of [plain, watched]) await lab.client("pgbench", "-i", "-s2", url);
  const journal = await openJournal({ ...watched, target: targetOf("throwaway") });
  const from = await journal.position();
  const transactions = lab.size(2_000);
  const rounds = 7;
  const tps = await inTurn(rounds, {
    plain: () => transactionsPerSecond(lab, `-t${transactions}`, plain.url),
    watched: () => transactionsPerSecond(lab, `-t${transactions}`, watched.url),
  });
  confirm((await journal.commits(from)).length === rounds * transactions, "the journal holds every transaction");
  const share = tps.watched / tps.plain;
  yield {
    work: "pgbench under the journal",
    gauntlet: `${amount(Math.round(tps.watched))} tps`,
    beside: `no journal: ${amount(Math.round(tps.plain))} tps`,
    ratio: `${times(share)} the speed`,
    target: { text: `${MIN_SHARE_OF_WRITES}× or more`, met: share >= MIN_SHARE_OF_WRITES },
  };
}

export async function* tap(lab: Lab): AsyncGenerator<Figure> {
  const observers = await startObservers({ target: targetOf("throwaway"), secrets: new Secrets(), record: () => {} });
  lab.teardown.add(() => observers.close());
  const script = join(await lab.folder(), "query.sql");
  await writeFile(script, "\\set n 5\nselect :n::int;\n");
  const direct = `${lab.postgres.url}?sslmode=disable`;
  const { DATABASE_URL: tapped = "" } = await observers.instrument("app", direct);
  const microsPerQuery = async (url: string, mode: string): Promise<number> =>
    1e6 / (await transactionsPerSecond(lab, `-M${mode}`, `-t${lab.size(1_500)}`, "-f", script, url));

  for (const [query, mode, url] of [
    ["A simple query through the tap", "simple", tapped],
    ["An extended query through the tap", "extended", tapped],
    ["The same with TLS to the tap", "extended", tapped.replace("disable", "require")],
  ] as const) {
    const micros = await inTurn(9, {
      tapped: () => microsPerQuery(url, mode),
      direct: () => microsPerQuery(direct, mode),
    });
    yield {
      work: query,
      gauntlet: `${Math.round(micros.tapped)} µs`,
      beside: `direct: ${Math.round(micros.direct)} µs`,
      target: { text: `adds under ${TAP_BUDGET_MICROS} µs`, met: micros.tapped - micros.direct < TAP_BUDGET_MICROS },
    };
  }

  const copiedMb = lab.size(1_000);
  const copy = `copy (select repeat('x', 1000000) from generate_series(1, ${copiedMb})) to stdout`;
  const grownMb = await memoryGrowthMb(() => lab.client("psql", "-X", "-o", "/dev/null", "-c", copy, tapped));
  yield { work: `Growth in memory while a ${amount(copiedMb)} MB COPY passes the tap`, gauntlet: megabytes(grownMb) };
}

/** Sampled, because the process's own peak may be that of an earlier row. */
async function memoryGrowthMb(work: () => Promise<unknown>): Promise<number> {
  const before = process.memoryUsage.rss();
  let peak = before;
  const sampler = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 5);
  await work().finally(() => clearInterval(sampler));
  return (peak - before) / 1024 ** 2;
}

export async function* redaction(lab: Lab): AsyncGenerator<Figure> {
  const random = (): string => randomBytes(16).toString("hex");
  const values = Array.from({ length: lab.size(10_000) }, random);
  const events = Array.from(
    { length: lab.size(100_000) },
    (_, n): SqlEvent => ({
      ...{
        kind: "sql",
        at: n,
        process: "app",
        connection: 1,
        transaction: n,
        durationMs: 1,
        command: "SELECT",
        rows: 1,
      },
      text: `select id, name, total_cents from orders_${n % 200} where buyer = $1 and reference = $2 and note = $3`,
      params: [String(n), random(), `note ${values[n % values.length]}`],
    }),
  );
  const ms = await timeMs(() => {
    const secrets = new Secrets();
    for (const value of values) secrets.add(value);
    for (const event of events) secrets.learnEvent(event);
    const isHidden = secrets.redact(events).every(({ params }) => params[2] === "note [redacted]");
    confirm(isHidden, "every secret is hidden");
  });
  const work = `Learn from and redact ${amount(events.length)} SQL events, with ${amount(values.length)} known secrets`;
  yield { work, gauntlet: duration(ms) };
}
