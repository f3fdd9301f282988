/**
 * What a piece of SQL reads, writes and locks, according to Postgres's own parser. The text alone is looked at, so what
 * a trigger, a view or a function does is not known. The parser is loaded once, by `loadSqlParser`, which
 * `startObservers` calls; after that `factsOf` is synchronous and cached.
 */
import type { ParseResult } from "libpg-query";
import type { StatementFacts } from "../../model/statement.ts";
import { factsFromTokens } from "./token-facts.ts";
import { factsFromTree } from "./tree-facts.ts";

const MAX_CACHED = 2_000;

let parse: ((text: string) => ParseResult) | undefined;
const cache = new Map<string, StatementFacts>();

export async function loadSqlParser(): Promise<void> {
  const { loadModule, parseSync } = await import("libpg-query");
  await loadModule();
  parse = parseSync;
}

/** The answer is shared between callers, and must not be changed. */
export function factsOf(text: string): StatementFacts {
  const facts = cache.get(text) ?? readFacts(text);
  cache.set(text, facts);
  if (cache.size > MAX_CACHED) cache.delete(cache.keys().next().value ?? "");
  return facts;
}

export function tablesWrittenBy(text: string): string[] {
  return [...new Set(factsOf(text).writes.map(({ table }) => table))];
}

/** It writes a table, or is there to call a function that might. */
export function mayWrite(text: string): boolean {
  const { writes, calls } = factsOf(text);
  return writes.length > 0 || calls.length > 0;
}

function readFacts(text: string): StatementFacts {
  if (!parse) throw new Error("The SQL parser is not loaded. Await loadSqlParser() first.");
  try {
    return factsFromTree(parse(text));
  } catch {
    return factsFromTokens(text);
  }
}
