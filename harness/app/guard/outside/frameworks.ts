/** Settings files that their framework lets a variable overrule. Those entries are redirected, and need no refusal. */
import { parse } from "yaml";
import type { Variable } from "../visible-variables.ts";
import { addressIn } from "./postgres-addresses.ts";
import type { ProjectFile } from "./project-files.ts";
import { defaultsIn, type WrittenAddress } from "./written-addresses.ts";

const COMPUTED = "computed";
const SOME_URL = "postgres://";

export interface Reading {
  /** The variables that overrule the file, each with the value that it overrules. */
  variables: Variable[];
  /** What no variable overrules. */
  written: WrittenAddress[];
}

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}

function parseTemplate(text: string): unknown {
  try {
    const plain = text.replace(/<%=.*?%>/gs, COMPUTED).replace(/<%.*?%>/gs, "");
    return parse(plain, { merge: true, uniqueKeys: false, logLevel: "error" });
  } catch {
    return undefined;
  }
}

/** Rails lays NAME_DATABASE_URL over each database of the current mode, except over one that has a `url` of its own. */
function readRails(file: ProjectFile, modes: string[]): Reading | undefined {
  const all = parseTemplate(file.text);
  if (!isFields(all)) return undefined;
  const reading: Reading = { variables: defaultsIn(file), written: [] };
  for (const mode of new Set(["development", ...modes])) {
    const entry = all[mode];
    const hasSeveral = isFields(entry) && Object.values(entry).every(isFields);
    for (const [name, database] of Object.entries(hasSeveral ? entry : { primary: entry })) {
      const url = isFields(database) ? database.url : database;
      if (typeof url !== "string" || url.includes(COMPUTED)) {
        if (hasSeveral)
          reading.variables.push({ name: `${name.toUpperCase()}_DATABASE_URL`, value: SOME_URL, source: file.path });
        continue;
      }
      const address = addressIn(url);
      const line = file.text.split("\n").findIndex((text) => text.includes(url)) + 1;
      if (address) reading.written.push({ path: file.path, line, address });
    }
  }
  return reading;
}

function readSpring({ path, text }: ProjectFile): Reading | undefined {
  const [url, ...others] = text.match(/jdbc:postgresql:\S+/g) ?? [];
  if (!url || others.length > 0 || !/spring[.:].*datasource[.:]/s.test(text)) return undefined;
  const values = { URL: url, USERNAME: "", PASSWORD: "" };
  const variables = Object.entries(values).map(([part, value]) => ({
    name: `SPRING_DATASOURCE_${part}`,
    value,
    source: path,
  }));
  return { variables, written: [] };
}

/** Undefined for a file that is to be read like any other. */
export function readByFramework(file: ProjectFile, all: ProjectFile[], modes: string[]): Reading | undefined {
  if (/(?:^|\/)config\/database\.yml$/.test(file.path)) return readRails(file, modes);
  if (/(?:^|\/)application[\w-]*\.(?:properties|ya?ml)$/.test(file.path)) return readSpring(file);
  const isReplaced = ({ path, text }: ProjectFile): boolean =>
    path.endsWith("env.py") && /environ|getenv|set_main_option|settings/.test(text);
  return file.path.endsWith("alembic.ini") && all.some(isReplaced) ? { variables: [], written: [] } : undefined;
}
