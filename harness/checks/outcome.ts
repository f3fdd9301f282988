/** What running one check gives. The sweep decides what it means. */
import type pg from "pg";
import type { Sample, Verdict } from "../model/result.ts";
import type { TableShape } from "../model/tables.ts";
import type { CheckContext } from "../project/check.ts";
import type { Row } from "../project/journey.ts";

export interface CheckEnvironment {
  pool: pg.Pool;
  /** The config's folder. */
  root: string;
  /** What a check's functions get, beside `db`. A getter here throws when the run has no such thing. */
  context: Omit<CheckContext, "db">;
  signal: AbortSignal;
}

export interface CheckOutcome {
  verdict: Verdict;
  /** Why it is unverified. */
  reason?: string;
  /** Set when it is unverified because it threw, and not for want of rows. Holds the SQLSTATE, if there is one. */
  threw?: { code: string | null };
  /** Set when it is unverified although some rows did not keep to it. */
  hasSlipped?: boolean;
  rows: number;
  wrong: number;
  /** The counts in words: `3 of 40 rows differ in total_cents; 1 is missing`. */
  summary: string;
  samples: Sample[];
  /** Set when the break may be intended: the yes-or-no question that settles it. */
  question?: string;
  /** Identifies each wrong row and the way in which it is wrong, up to a limit, so that two outcomes can be compared. */
  wrongRows: Set<string>;
  /** For a shadow, the `from` rows behind the wrong rows, up to a limit. */
  disputed: Row[];
  /** For a shadow with an extra row: every `from` row that might have given it, unless there are too many. */
  suspects?: Row[];
  /** For a broken shadow: its queries, narrowed to the keys of the wrong rows, where that can be done. */
  narrowed?: Record<"actual" | "from", string> | undefined;
  /** For a shadow, the columns beside the key that were compared, and those of them in which rows differ. */
  columns?: { compared: string[]; differing: string[] };
  notes?: string[];
}

/** Whether a shadow can be trusted about its disputed rows. */
export type ShadowControl =
  | { status: "cleared"; explanation: string }
  /** It fails one of its own examples. */
  | { status: "faulty"; explanation: string }
  /** The explanation names the example that would settle it. */
  | { status: "unsettled"; explanation: string };

export interface PlantingOptions {
  /** `database` corrupts stored columns in a transaction that rolls back. `memory` corrupts the fetched rows. */
  where: "database" | "memory";
  tables: TableShape[];
}

export interface Planting {
  planted: number;
  caught: number;
  /** The tables that the check reads. */
  reads: string[];
  /** `table.column` for each column in which it caught a fault. */
  defends: string[];
  /** The columns that it reads, where all that it asks of them is a lower bound such as "never negative". */
  floors?: string[];
}

export function unverified(reason: string): CheckOutcome {
  return {
    verdict: "unverified",
    reason,
    rows: 0,
    wrong: 0,
    summary: reason,
    samples: [],
    wrongRows: new Set(),
    disputed: [],
  };
}
