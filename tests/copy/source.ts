import { join } from "node:path";
import { execa } from "execa";
import { afterAll, onTestFinished } from "vitest";
import { writeMark } from "../../harness/app/guard/mark.ts";
import { openDatabase } from "../../harness/app/open-database.ts";
import { sourceOf } from "../../harness/project/target.ts";
import { startTestPostgres } from "../support/postgres.ts";
import { scratchFolder } from "../support/project.ts";

export const postgres = await startTestPostgres();
afterAll(() => postgres.stop());

export function targetFor(copyOf: string, database = {}) {
  const app = { command: "true" };
  return { name: "copy", root: scratchFolder(), isolation: "throwaway", app, database: { copyOf, ...database } };
}

/** A marked database that a plain role owns. */
export async function markedSource(sql: string) {
  const source = await postgres.createDatabase({ sql, plainOwner: true });
  await writeMark(source, sourceOf(targetFor(source.url)));
  return source;
}

export async function copyOf(target, options = {}) {
  const said: string[] = [];
  const copy = await openDatabase(target, { announce: (line) => said.push(line), ...options });
  onTestFinished(copy.close);
  return { ...copy, said };
}

/** All of it, with its comment and sequences. Newer versions put a random key in each dump. */
export async function dumpOf(url: string) {
  const { stdout } = await execa(join(postgres.bin, "pg_dump"), ["--create", url]);
  return stdout.replace(/^\\(un)?restrict .*$/gm, "");
}
