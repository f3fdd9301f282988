/**
 * The undo journal. Triggers copy every row that is written into a schema of Gauntlet's own, and that one
 * record serves the row view, the rewind and the restore.
 */
import type { Restore } from "../../../model/result.ts";
import type { TableChange, TableShape } from "../../../model/tables.ts";
import type { Actor } from "../../../project/journey.ts";
import type { ColumnText } from "../../../secrets/other-people.ts";

/** A moment in the journal. It is cheap, and means nothing after the next rewind. */
export interface Position {
  readonly snapshot: string;
}

/** A position that can be returned to, any number of times and in any order. */
export interface JournalCheckpoint extends Position {
  readonly id: number;
}

export interface ChangeQuery {
  from: Position;
  /** Default: now. */
  to?: Position;
  /** Only what these transactions wrote. */
  transactions?: string[];
  /** The most rows to give for each table. */
  rowLimit: number;
}

export interface Commit {
  /** Its xid8. */
  transaction: string;
  /** When it first wrote, on the history's clock. */
  at: number;
  /** In the order in which it first wrote them. */
  tables: string[];
  /** It came from Gauntlet's own pool, as a journey's `db.query` does. */
  direct: boolean;
}

/** What a request carries. On a shared database, the rows in which it turns up may be the run's. */
export interface RequestNote {
  writes: boolean;
  /** The values of its path, query and body, each also as a `keyedValue`, and the files that it uploads. */
  values?: (string | Uint8Array)[];
  /** The random tokens among them that did not come from the app. */
  unique?: string[];
  /** The texts of several words and the file names among them that did not come from the app. */
  phrases?: string[];
  /** All that it asks for, each as a `keyedValue`. */
  terms?: string[];
  /** What its path gives an id for, each as a `keyedValue` with no value. */
  subjects?: string[];
  /** The last segment of its path, as a `keyedValue` with no value. */
  noun?: string;
  /** The trace id that Gauntlet gave it. */
  traceId?: string | undefined;
}

/** What the answer to a request says about the rows that it led to. */
export interface AnswerNote {
  refused?: boolean;
  /** Its status was 201. */
  created?: boolean;
  /** It had nothing to show, as a search or a preview would have: it only led on to a page, or said that all went well. */
  acknowledgement?: "redirect" | "bare" | undefined;
  /** What it is about or leads to, each as a `keyedValue`. */
  keys?: string[];
  /** The secrets that it handed over, in each form in which an app may store them. */
  secrets?: string[];
}

/**
 * On a shared database, `changes` and `commits` give the run's writes, and also unproven ones that touch its rows or
 * name its actors. On an exclusive one, they leave out other writers.
 */
export interface Journal {
  /** Every watched table. */
  tables(): TableShape[];
  /** What is not watched or cannot be undone, known before the journey starts. */
  readonly limits: string[];
  /** Stores whose rows are the run's own. Call it before these actors write anything. Throws if one exists already. */
  adopt(actors: Actor[]): Promise<void>;
  /** Call it before every request to the app, and call what it resolves with once the answer has come. */
  noteRequest(request: RequestNote): Promise<(answer?: AnswerNote) => Promise<void>>;
  position(): Promise<Position>;
  /** Also starts to watch tables that were made since the last one. */
  checkpoint(): Promise<JournalCheckpoint>;
  changes(query: ChangeQuery): Promise<TableChange[]>;
  /** What other people may have typed during the run, as far as `changes` has read. No output may show it. */
  takeOthersTexts(): ColumnText[];
  /** Committed transactions that wrote, oldest first. */
  commits(from: Position, to?: Position): Promise<Commit[]>;
  /** How the schema differs between two checkpoints, in words: `created table audit_2`. */
  schemaChanges(from: JournalCheckpoint, to: JournalCheckpoint): string[];
  /**
   * Puts rows, sequences and schema as they were at the checkpoint, or throws a RigFault. It always does on a shared
   * database, and on an exclusive one that somebody else has written to.
   */
  rewind(to: JournalCheckpoint): Promise<void>;
  /** Undoes the run, verifies that, and removes the journal. */
  restore(): Promise<Restore>;
}
