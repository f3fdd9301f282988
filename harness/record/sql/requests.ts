/** What a client can ask of the server that gets an answer. */
import type { Wanted } from "./framer.ts";
import { BodyReader, type Param, type Sql } from "./messages.ts";
import { splitStatements } from "./split-statements.ts";

export const MAX_BODY_BYTES = 1024 * 1024;
const MAX_NAMES_BYTES = 1024;

export const WANTED_FROM_CLIENT: Wanted = {
  Q: MAX_BODY_BYTES,
  P: MAX_BODY_BYTES,
  B: MAX_BODY_BYTES,
  D: MAX_NAMES_BYTES,
  E: MAX_NAMES_BYTES,
  C: MAX_NAMES_BYTES,
  S: 0,
  F: 0,
};

export type Request = { at: number } & (
  | { type: "query"; sql: Sql; statements: string[]; answered: number }
  | { type: "parse"; name: string; sql: Sql; types: number[] }
  | { type: "bind"; portal: string; name: string; params: Param[] }
  | { type: "describe" | "close"; of: "statement" | "portal"; name: string }
  | { type: "execute"; portal: string }
  | { type: "sync" | "function-call" }
);

export function readRequest(type: string, body: Buffer, at: number): Request {
  const reader = new BodyReader(body);
  switch (type) {
    case "Q": {
      const sql = reader.sql();
      return { at, type: "query", sql, statements: splitStatements(sql.text), answered: 0 };
    }
    case "P":
      return { at, type: "parse", name: reader.name(), sql: reader.sql(), types: reader.integers(4) };
    case "B":
      return { at, type: "bind", portal: reader.name(), name: reader.name(), params: reader.params() };
    case "D":
    case "C": {
      const subject = reader.name();
      const of = subject.startsWith("S") ? "statement" : "portal";
      return { at, type: type === "D" ? "describe" : "close", of, name: subject.slice(1) };
    }
    case "E":
      return { at, type: "execute", portal: reader.name() };
    default:
      return { at, type: type === "F" ? "function-call" : "sync" };
  }
}
