import { readFileSync } from "node:fs";

/** Reads one of the SQL files that lie beside this module. */
export function sqlFile(name: string): string {
  return readFileSync(new URL(`./${name}.sql`, import.meta.url), "utf8");
}
