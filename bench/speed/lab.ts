/** What a row works with: a Postgres of its own, scratch copies of the projects, and the built command. */
import { cp, readFile, symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { execa } from "execa";
import type { Isolation, Result } from "../../harness/model/result.ts";
import type { Target } from "../../harness/project/target.ts";
import { connect, runSql } from "../../harness/stores/postgres/server/db.ts";
import { Teardown } from "../../harness/support/process/teardown.ts";
import { makeTempFolder } from "../../harness/support/process/temp-folder.ts";
import { startTestPostgres, type TestDatabase, type TestPostgres } from "../../tests/support/postgres.ts";
import type { Figure } from "./figure.ts";
import { type Finished, type NodeOptions, runNode, timeMs } from "./measure.ts";

export const REPO: string = resolve(import.meta.dirname, "../..");
export const CLI: string = join(REPO, "dist/cli/main.js");
const PROJECTS = join(import.meta.dirname, "projects");
/** With its key, a row of the archive takes a 6,000th of a megabyte. */
const ARCHIVE_ROWS_PER_MB = 6_000;
export const EMPTY_DATABASE_MB = 7.5;
const SMALL_DIVISOR = 20;

export function targetOf(isolation: Isolation): Target {
  return { name: "bench", root: ".", isolation, app: { command: "true" }, database: {} };
}

export type Row = (lab: Lab) => AsyncGenerator<Figure>;

/** The statements that replace a database with a copy of its template. */
export type Reset = string[];

export class Lab {
  readonly postgres: TestPostgres;
  readonly teardown = new Teardown();
  readonly #isSmall: boolean;

  private constructor(postgres: TestPostgres, isSmall: boolean) {
    this.postgres = postgres;
    this.#isSmall = isSmall;
    this.teardown.add(postgres.stop);
  }

  static async open(isSmall: boolean): Promise<Lab> {
    return new Lab(await startTestPostgres(), isSmall);
  }

  /** `full`, or a twentieth of it with `--small`. */
  size(full: number): number {
    return this.#isSmall ? Math.ceil(full / SMALL_DIVISOR) : full;
  }

  async folder(): Promise<string> {
    const { path, remove } = await makeTempFolder("bench");
    this.teardown.add(remove);
    return path;
  }

  /** A copy, because a run writes reports and a ledger beside the config. */
  async project(name: "notebook" | "totals"): Promise<string> {
    const root = await this.folder();
    await cp(join(PROJECTS, name), root, { recursive: true });
    await symlink(join(REPO, "node_modules"), join(root, "node_modules"));
    await writeFile(join(root, "package.json"), '{ "type": "module" }\n');
    return root;
  }

  /** The notebook's schema, one user, and an archive that brings the database to about `megabytes`. */
  async notebookDatabase(megabytes: number): Promise<TestDatabase> {
    const schema = await readFile(join(PROJECTS, "notebook/app/schema.sql"), "utf8");
    const rows = Math.round((megabytes - EMPTY_DATABASE_MB) * ARCHIVE_ROWS_PER_MB);
    const archive = `create table archive as
        select id, id % 1000 as amount, repeat(md5(id::text), 3) || 'filed' as body from generate_series(1, ${rows}) id;
      alter table archive add primary key (id)`;
    const database = await this.postgres.createDatabase({
      sql: [schema, archive, "insert into users (email) values ('a@example.test')"].join(";"),
    });
    await runSql(database.url, "vacuum analyze");
    return database;
  }

  /** The URL of a database for the existing targets of the notebook in `cwd`. */
  async markedDatabase(cwd: string): Promise<string> {
    const { url } = await this.notebookDatabase(EMPTY_DATABASE_MB);
    await runNode([CLI, "mark", "--target", "existing", "--yes"], { cwd, env: { BENCH_DATABASE_URL: url } });
    return url;
  }

  /** Postgres can copy a template in two ways. The peers get whichever is faster for this one. */
  async fastestReset(template: string, copy: string): Promise<Reset> {
    const tried: { reset: Reset; ms: number }[] = [];
    for (const strategy of ["wal_log", "file_copy", "wal_log", "file_copy"]) {
      const reset = [
        `drop database if exists ${copy} with (force)`,
        `create database ${copy} template ${template} strategy ${strategy}`,
      ];
      tried.push({ reset, ms: await this.timeReset(reset) });
    }
    return tried.reduce((best, next) => (next.ms < best.ms ? next : best)).reset;
  }

  async timeReset(reset: Reset): Promise<number> {
    const admin = await connect(this.postgres.url);
    try {
      return await timeMs(async () => {
        for (const statement of reset) await admin.query(statement);
      });
    } finally {
      await admin.end();
    }
  }

  urlOf(database: string): string {
    return new URL(`/${database}`, this.postgres.url).href;
  }

  /** Runs one of Postgres's own programs, and gives what it printed. */
  async client(program: string, ...args: string[]): Promise<string> {
    return (await execa(join(this.postgres.bin, program), args)).stdout;
  }
}

/** Runs `gauntlet sweep` or `gauntlet check` as a whole process. */
export async function gauntlet(args: string[], options: NodeOptions): Promise<Finished & { result: Result }> {
  const finished = await runNode([CLI, ...args, "--json"], options);
  return { ...finished, result: JSON.parse(finished.stdout) };
}
