/** Whole sweeps of unusual size, each beside one a tenth as large: neither time nor memory may grow faster than the job. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Result } from "../../../harness/model/result.ts";
import { amount, duration, type Figure, megabytes, times } from "../figure.ts";
import { gauntlet, type Lab, type Row } from "../lab.ts";
import { confirm, type Finished, type NodeOptions } from "../measure.ts";

const GROWTH = 10;

interface Stretch {
  /** With `#` for the size. */
  work: string;
  size: number;
  /** The variable from which the project reads the size. */
  variable?: string;
  prepare?(root: string, size: number): Promise<void>;
  journey?: string;
  depth?: string;
  target?: "throwaway" | "shared";
  /** Whether the result shows that all of the job was done. */
  isWhole(result: Result, size: number): boolean;
}

const importsAll = ({ steps }: Result, size: number): boolean => steps[1]?.changes[0]?.inserted === size;

const STRETCHES: Record<string, Stretch> = {
  tables: {
    work: "# tables, deep",
    size: 1_000,
    variable: "BENCH_TABLES",
    depth: "auto",
    isWhole: ({ coverage }, size) => coverage.tables.total > size,
  },
  steps: {
    work: "A journey of # steps",
    size: 200,
    variable: "BENCH_STEPS",
    isWhole: ({ steps }, size) => steps.length === size,
  },
  rows: {
    work: "A step that writes # rows",
    size: 1_000_000,
    variable: "BENCH_NOTES",
    journey: "import",
    isWhole: importsAll,
  },
  "shared-rows": {
    work: "A step that writes # rows to a shared database",
    size: 100_000,
    variable: "BENCH_NOTES",
    journey: "import",
    target: "shared",
    isWhole: importsAll,
  },
  statements: {
    work: "A step that commits # statements",
    size: 100_000,
    variable: "BENCH_NOTES",
    journey: "import-one-by-one",
    isWhole: importsAll,
  },
  crowd: {
    work: "A crowd of #, with five actions each",
    size: 1_000,
    variable: "BENCH_CROWD",
    depth: "auto",
    isWhole: ({ stations }, size) => stations[0]?.crowd?.actors === size,
  },
  ledger: {
    work: "An AUDIT.md of # findings",
    size: 5_000,
    prepare: (root, size) => writeFile(join(root, "AUDIT.md"), ledgerOf(size)),
    isWhole: ({ steps }) => steps.length === 1,
  },
};

export const WIDE_ROWS: Record<string, Row> = Object.fromEntries(
  Object.entries(STRETCHES).map(([name, stretch]) => [name, (lab: Lab) => growthOf(lab, stretch)]),
);

async function* growthOf(lab: Lab, stretch: Stretch): AsyncGenerator<Figure> {
  const size = lab.size(stretch.size);
  const tenth = await sweepAt(lab, stretch, size / GROWTH);
  const whole = await sweepAt(lab, stretch, size);
  const cost = ({ ms, peakMb }: Finished): string => `${duration(ms)}, ${megabytes(peakMb)}`;
  const growths = [whole.ms / tenth.ms, whole.peakMb / tenth.peakMb] as const;
  yield {
    work: stretch.work.replace("#", amount(size)),
    gauntlet: cost(whole),
    beside: `a tenth of that: ${cost(tenth)}`,
    ratio: `${times(growths[0])} the time, ${times(growths[1])} the memory`,
    target: { text: `${GROWTH}× or less`, met: Math.max(...growths) <= GROWTH },
  };
}

async function sweepAt(lab: Lab, stretch: Stretch, size: number): Promise<Finished> {
  const { journey = "notes", depth = "surface", target = "throwaway", variable } = stretch;
  const cwd = await lab.project("notebook");
  await stretch.prepare?.(cwd, size);
  const env: NodeOptions["env"] = variable ? { [variable]: size } : {};
  if (target === "shared") env.BENCH_DATABASE_URL = await lab.markedDatabase(cwd);
  const args = ["sweep", "--journey", journey, "--target", target, "--depth", depth, "--seed", "1"];
  const finished = await gauntlet(args, { cwd, env });
  confirm(stretch.isWhole(finished.result, size), `the result shows all of "${stretch.work}" at ${size}`);
  return finished;
}

function ledgerOf(size: number): string {
  const findings = Array.from({ length: size }, (_, index) => {
    const marker = { fingerprint: index.toString(16).padStart(6, "0"), target: "throwaway", journey: "notes" };
    const fields = ["Where", "Claim", "Reality", "Repro", "Blast"].map(
      (field) => `- **${field}:** What finding ${index} has to say under this heading, in one plain sentence.`,
    );
    const heading = `### F-${String(index + 1).padStart(3, "0")} [confirmed] [silent-wrong]`;
    return [heading, `<!-- gauntlet finding ${JSON.stringify(marker)} -->`, fields.join("\n")].join("\n\n");
  });
  return `# Audit\n\n## Open findings\n\n${findings.join("\n\n")}\n`;
}
