/** `gauntlet check` as a whole process, beside a script that holds both sides in memory. */
import { runSql } from "../../../harness/stores/postgres/server/db.ts";
import { amount, duration, type Figure, megabytes, speedUp, times } from "../figure.ts";
import { CLI, gauntlet, type Lab } from "../lab.ts";
import { confirm, type Finished, inTurn, median, type NodeOptions, runNode } from "../measure.ts";

const ROWS = 2_000_000;
const MAX_PEAK_MB = 150;
/** What is still called the same memory, given when the garbage collector happens to run. */
const SAME = 1.1;

interface Shape {
  /** SQL, in terms of the row's number `n`. */
  id?: string;
  order?: string;
  key?: string;
  /** How far the stored total is from the right one. */
  error?: string;
}

const SHAPES: Record<string, Shape> = {
  "text keys": { id: "md5(n::text)" },
  "a key of two columns": { id: "n / 9", key: "id,quantity" },
  "the rows in another order": { order: "order by hashint4(n)" },
  "every row wrong": { error: "1" },
};

export async function* check(lab: Lab): AsyncGenerator<Figure> {
  const rows = lab.size(ROWS);
  const { ms, peakMb } = await race(await prepare(lab, rows, {}), rows, 3);
  const work = `\`gauntlet check\` on ${amount(rows)} rows`;
  yield speedUp({ work, gauntletMs: ms.gauntlet, peer: "a Map and deep-equal", peerMs: ms.peer }, 3);
  yield memory(peakMb);

  const failing = await race(await prepare(lab, rows, { error: `(n = ${rows - 1})::int` }), rows, 3);
  const sides = { gauntletMs: failing.ms.gauntlet, peer: "a Map and deep-equal", peerMs: failing.ms.peer };
  yield speedUp({ work: "The same with one wrong row", ...sides }, 3);
  yield memory(failing.peakMb);

  const tenfold = await runCheck(await prepare(lab, rows * 10, {}), rows * 10);
  yield {
    work: `The same on ${amount(rows * 10)} rows`,
    gauntlet: `${duration(tenfold.ms)}, ${megabytes(tenfold.peakMb)}`,
    ratio: `${times(tenfold.peakMb / peakMb.gauntlet)} the memory`,
    target: { text: `${SAME}× or less`, met: tenfold.peakMb <= peakMb.gauntlet * SAME },
  };
}

function memory(peakMb: Sides): Figure {
  return {
    work: "Its peak memory",
    gauntlet: megabytes(peakMb.gauntlet),
    beside: `a Map and deep-equal: ${megabytes(peakMb.peer)}`,
    target: { text: `under ${megabytes(MAX_PEAK_MB)}`, met: peakMb.gauntlet < MAX_PEAK_MB },
  };
}

export async function* checkShapes(lab: Lab): AsyncGenerator<Figure> {
  const rows = lab.size(ROWS);
  for (const [name, shape] of Object.entries(SHAPES)) {
    const { ms, peakMb } = await race(await prepare(lab, rows, shape), rows, 1);
    const work = `${amount(rows)} rows with ${name}`;
    const figure = speedUp({ work, gauntletMs: ms.gauntlet, peer: "a Map", peerMs: ms.peer });
    yield {
      ...figure,
      gauntlet: `${figure.gauntlet}, ${megabytes(peakMb.gauntlet)}`,
      beside: `${figure.beside}, ${megabytes(peakMb.peer)}`,
    };
  }
}

async function prepare(lab: Lab, rows: number, shape: Shape): Promise<NodeOptions> {
  const { id = "n", order = "", key = "id", error = "0" } = shape;
  const numbered = `from generate_series(1, ${rows}) n`;
  const { url } = await lab.postgres.createDatabase({
    sql: `create unlogged table lines as select ${id} as id, n % 9 + 1 as quantity, n % 5000 as price ${numbered} ${order};
      create unlogged table totals as
        select ${id} as id, n % 9 + 1 as quantity, (n % 9 + 1) * (n % 5000) + ${error} as total ${numbered}`,
  });
  await runSql(url, "vacuum analyze");
  const env = { BENCH_DATABASE_URL: url, BENCH_KEY: key };
  const cwd = await lab.project("totals");
  // The first command in a project also compiles its TypeScript.
  await runNode([CLI, "list"], { cwd, env });
  return { cwd, env, exitCode: error === "0" ? 0 : 1 };
}

type Sides = Record<"gauntlet" | "peer", number>;

async function race(options: NodeOptions, rows: number, rounds: number): Promise<{ ms: Sides; peakMb: Sides }> {
  const peaks = { gauntlet: [] as number[], peer: [] as number[] };
  const noted = (side: keyof Sides, { ms, peakMb }: Finished): number => {
    peaks[side].push(peakMb);
    return ms;
  };
  const ms = await inTurn(rounds, {
    gauntlet: async () => noted("gauntlet", await runCheck(options, rows)),
    peer: async () => noted("peer", await runNode(["peer/into-map.js"], options)),
  });
  return { ms, peakMb: { gauntlet: median(peaks.gauntlet), peer: median(peaks.peer) } };
}

async function runCheck(options: NodeOptions, rows: number): Promise<Finished> {
  const finished = await gauntlet(["check"], options);
  confirm(finished.result.stations[0]?.checks[0]?.rows === rows, "the check compares every row");
  return finished;
}
