/**
 * The run's state, in SQLite. Every row is sealed with a key that is kept apart from it, in `.git`,
 * so a row that was edited, or a database that came from elsewhere, is refused.
 */
import { createHmac, randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFileSync } from "atomically";
import Database from "libsql";
import { messageOf, RigFault, UsageError } from "../../../support/errors.ts";
import type { Repository } from "../workspace/repository.ts";
import { pathOf, shownPath } from "./layout.ts";
import type { Capability, Evidence, ExperimentRecord, RunEvent, RunRecord, SliceRecord } from "./records.ts";

const STATE_FORMAT = 1;
const TABLES = ["runs", "slices", "evidence", "experiments", "capabilities", "events"] as const;

interface Row {
  id: string;
  body: string;
  seal: string;
}

export function damagedState(seen: string): RigFault {
  return new RigFault({
    seen: `${shownPath("state")} cannot be trusted: ${seen}.`,
    why: "Only the runtime may write it.",
    fix: `Delete ${shownPath("state")}* and run again. Integrated work stays on the branch.`,
  });
}

class SealedTable<Entry extends { id: string }> {
  constructor(
    private readonly database: Database.Database,
    private readonly name: (typeof TABLES)[number],
    private readonly key: string,
  ) {}

  put(entry: Entry): void {
    const body = JSON.stringify(entry);
    const upsert = `insert into ${this.name} values (?, ?, ?) on conflict (id) do update set body = excluded.body, seal = excluded.seal`;
    this.database.prepare(upsert).run(entry.id, body, this.sealOf(entry.id, body));
  }

  find(id: string): Entry | undefined {
    return this.select("where id = ?", id)[0];
  }

  get(id: string): Entry {
    const entry = this.find(id);
    if (!entry) throw damagedState(`"${id}" is missing from ${this.name}`);
    return entry;
  }

  all(): Entry[] {
    return this.select("order by rowid");
  }

  /** Newest first. */
  latest(limit: number): Entry[] {
    return this.select("order by rowid desc limit ?", limit);
  }

  nextNumber(): number {
    const row = this.database.prepare(`select coalesce(max(rowid), 0) + 1 as next from ${this.name}`).get();
    return (row as { next: number }).next;
  }

  delete(id: string): void {
    this.database.prepare(`delete from ${this.name} where id = ?`).run([id]);
  }

  private select(clause: string, ...parameters: (string | number)[]): Entry[] {
    const rows = this.database.prepare(`select id, body, seal from ${this.name} ${clause}`).all(parameters) as Row[];
    return rows.map(({ id, body, seal }) => {
      if (seal !== this.sealOf(id, body)) throw damagedState(`"${id}" in ${this.name} was edited`);
      return JSON.parse(body);
    });
  }

  private sealOf(id: string, body: string): string {
    return createHmac("sha256", this.key).update(`${this.name}\0${id}\0${body}`).digest("hex");
  }
}

function sealingKey({ gitFolder }: Repository): string {
  const path = join(gitFolder, "gauntlet-seal");
  if (!existsSync(path)) writeFileSync(path, randomBytes(32).toString("hex"), { mode: 0o600 });
  return readFileSync(path, "utf8");
}

function formatOf(database: Database.Database): number {
  try {
    database.exec("pragma busy_timeout = 10000; pragma journal_mode = wal; pragma synchronous = normal");
    return (database.prepare("pragma user_version").get() as { user_version: number }).user_version;
  } catch (error) {
    throw damagedState(messageOf(error));
  }
}

export class Store {
  readonly runs: SealedTable<RunRecord>;
  readonly slices: SealedTable<SliceRecord>;
  readonly evidence: SealedTable<Evidence>;
  readonly experiments: SealedTable<ExperimentRecord>;
  readonly capabilities: SealedTable<Capability>;
  readonly events: SealedTable<RunEvent>;
  private readonly database: Database.Database;

  constructor(repository: Repository) {
    this.database = new Database(pathOf(repository, "state"));
    const format = formatOf(this.database);
    if (format > STATE_FORMAT) {
      throw new UsageError({
        seen: `${shownPath("state")} has format ${format}, and this Gauntlet reads ${STATE_FORMAT}.`,
        fix: "Upgrade Gauntlet.",
      });
    }
    if (format === 0) this.transaction(() => this.createTables());
    const key = sealingKey(repository);
    this.runs = new SealedTable(this.database, "runs", key);
    this.slices = new SealedTable(this.database, "slices", key);
    this.evidence = new SealedTable(this.database, "evidence", key);
    this.experiments = new SealedTable(this.database, "experiments", key);
    this.capabilities = new SealedTable(this.database, "capabilities", key);
    this.events = new SealedTable(this.database, "events", key);
  }

  transaction(write: () => void): void {
    this.database.transaction(write).immediate();
  }

  clear(): void {
    for (const table of TABLES) this.database.exec(`delete from ${table}`);
  }

  private createTables(): void {
    for (const table of TABLES) {
      this.database.exec(
        `create table if not exists ${table} (id text primary key, body text not null, seal text not null)`,
      );
    }
    this.database.exec(`pragma user_version = ${STATE_FORMAT}`);
  }
}
