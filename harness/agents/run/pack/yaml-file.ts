/** One YAML file of a pack, which remembers the line of every key. */
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf, UsageError } from "../../../support/errors.ts";
import type { KeyPath } from "./problems.ts";

const MAX_FILE_BYTES = 1_000_000;

export interface YamlFile {
  path: string;
  /** With LF line ends and no BOM, however it was saved. */
  text: string;
  value: unknown;
  /** `file:line` of a key, or of the nearest one above it that exists. */
  locate(at: KeyPath): string;
}

export function badPack(problems: readonly string[]): UsageError {
  return new UsageError({ seen: problems.join("\n"), fix: "Correct the pack, then run `gauntlet pack validate`." });
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function offsetOf(node: unknown, [key, ...rest]: KeyPath): number | undefined {
  if (isSeq(node) && typeof key === "number") {
    const item = node.items[key];
    return isNode(item) ? (offsetOf(item, rest) ?? item.range?.[0]) : undefined;
  }
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
  return pair && isNode(pair.key) ? (offsetOf(pair.value, rest) ?? pair.key.range?.[0]) : undefined;
}

/** In `{ outcome: quick, and right }` the comma ends the text, and what follows it becomes a key with no value. */
function offsetAfterStrayComma(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Pair(index, { key, value }, path) {
      const parent = path.at(-1);
      const followsComma = isMap(parent) && parent.flow && index !== 0;
      if (followsComma && value === null && isScalar(key)) offset ??= key.range?.[0];
    },
  });
  return offset;
}

export function readYamlFile(path: string, shownFrom: string): YamlFile {
  const name = relative(shownFrom, path);
  if (statSync(path).size > MAX_FILE_BYTES) throw badPack([`${name}:1: is larger than the limit of 1 MB`]);
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw badPack([`${name}:1: is not UTF-8 text. Save it as UTF-8.`]);
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");

  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    schema: "failsafe",
    merge: true,
    lineCounter,
    prettyErrors: false,
    logLevel: "error",
  });
  const place = (offset: number): string => `${name}:${lineCounter.linePos(offset).line}`;
  const pasted = /^ *\u00a0|^[ -]*[\w-]+:\u00a0/m.exec(text);
  if (pasted) throw badPack([`${place(pasted.index)}: has a no-break space, as pasted text often does. Type a space.`]);
  const [error] = document.errors;
  if (error) throw badPack([`${place(error.pos[0])}: ${error.message}`]);
  const stray = offsetAfterStrayComma(document);
  if (stray !== undefined)
    throw badPack([`${place(stray)}: a comma inside { } ends a value. Put that text in quotes.`]);
  try {
    return { path, text, value: document.toJS(), locate: (at) => place(offsetOf(document.contents, at) ?? 0) };
  } catch (aliasError) {
    throw badPack([`${name}:1: ${messageOf(aliasError)}`]);
  }
}
