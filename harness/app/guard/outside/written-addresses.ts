/** Addresses that are written into a project's files, where no variable of Gauntlet's can replace them. */
import type { Variable } from "../visible-variables.ts";
import type { ProjectFile } from "./project-files.ts";
import type { Address, StoreKind } from "./store-kind.ts";

/** Code or a template that takes a value from the environment. */
const READS_ENVIRONMENT =
  /\benv(?:iron)?\b|getenv|get_env|LookupEnv|\bENV\b|\$\{?[A-Z][A-Z_]{2,}\b|["']DATABASE_URL["']/i;
/** `getenv("NAME", "value")`, `env.NAME ?? "value"` and `${NAME:-value}`. */
const DEFAULTS = [
  /(?:env[\w.]{0,12}|config)[([.]\s*["']?([A-Z][A-Z\d_]+)["']?[)\]]?\s*(?:,|\?\?|\|\||\?:|or\b|\{)\s*(?:default\s*[=:]\s*)?["'`]?([^\s"'`,)]+)/gi,
  /\$\{([A-Z][A-Z\d_]+):-?([^}]+)\}/g,
];
const SECTION =
  /^\s*(?:\[|["'])?(development|dev|local|default|test|ci|staging|production|prod)(?:\]|["']?\s*[:=]\s*[{&]?\w*\s*$)/;
const SETTINGS_CODE = /settings|config|database|\bdb\b|connect/i;
const BLOCK_KEY = /(?:host|port|database)["']?\]?[ \t]*[:=>]/i;
const NEARBY_LINES = 3;
const BLOCK_LINES = 6;
const MAX_LINE_LENGTH = 2000;

export interface WrittenAddress {
  /** The file's path. */
  path: string;
  line: number;
  address: Address;
}

/** A variable that code reads with a default leads wherever the default does, unless it is set. */
export function defaultsIn({ path, text }: ProjectFile): Variable[] {
  return DEFAULTS.flatMap((pattern) => [...text.matchAll(pattern)])
    .map(([, name = "", value = ""]) => ({ name, value, source: path }))
    .filter(({ name }) => name === name.toUpperCase());
}

/** The lines that are meant for another mode, such as `production:`, are emptied. */
function currentLines(text: string, modes: string[]): string[] {
  let skippedIndent: number | undefined;
  return text.split("\n").map((line) => {
    const indent = line.search(/\S/);
    const startsSection = /^\s*\[/.test(line);
    if (skippedIndent !== undefined && indent >= 0 && (startsSection || indent <= skippedIndent))
      skippedIndent = undefined;
    const mode = SECTION.exec(line)?.[1];
    const isOther = mode && !/^(?:dev|local|default)/.test(mode) && !modes.some((current) => current.startsWith(mode));
    if (isOther) skippedIndent ??= startsSection ? -1 : indent;
    return skippedIndent === undefined ? line.slice(0, MAX_LINE_LENGTH) : "";
  });
}

export function writtenAddresses(file: ProjectFile, kind: StoreKind, modes: string[]): WrittenAddress[] {
  const hasBlocks = file.isSettings || SETTINGS_CODE.test(file.path);
  if (!hasBlocks && !/:\/\/|dbname=|\s(?:-p|--port)/.test(file.text)) return [];
  const lines = currentLines(file.text, modes);
  const around = (index: number, reach: number): string =>
    lines.slice(Math.max(0, index - reach), index + reach + 1).join("\n");
  // Code that reads the sandbox's variable anywhere most likely prefers it to what it spells out.
  const prefersSandbox = !file.isSettings && file.text.includes(kind.variable) && READS_ENVIRONMENT.test(file.text);

  return lines.flatMap((line, index): WrittenAddress[] => {
    const whole = kind.addressIn(line);
    const isDefault = READS_ENVIRONMENT.test(file.isSettings ? line : around(index, NEARBY_LINES));
    if (whole) return isDefault ? [] : [{ path: file.path, line: index + 1, address: whole }];
    if (!hasBlocks || prefersSandbox || !BLOCK_KEY.test(line)) return [];
    // A block ends at an empty line or a new section.
    const above = lines.slice(Math.max(0, index - BLOCK_LINES), index + 1).join("\n");
    const below = lines.slice(index + 1, index + 1 + BLOCK_LINES).join("\n");
    const block = `${above.split(/\n\s*\n|\n(?=\[)/).at(-1)}\n${`\n${below}`.split(/\n\s*[\n[]/)[0]}`;
    const address = READS_ENVIRONMENT.test(block) ? undefined : kind.addressInSettings(block);
    return address ? [{ path: file.path, line: index + 1, address }] : [];
  });
}
