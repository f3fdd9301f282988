/** The server's memory of one connection, mirrored: its prepared statements, and the portals bound from them. */
import type { Sql } from "./messages.ts";
import { showParam } from "./params.ts";
import type { Request } from "./requests.ts";

const MAX_NAMES = 5_000;
const SYNTAX_ERROR = "42601";

export interface Statement extends Sql {
  params: (string | null)[];
  /** A cursor's later fetches are the same statement, and are not recorded again. */
  recorded?: boolean;
}

export function remember<Value>(map: Map<string, Value>, name: string, value: Value): void {
  map.set(name, value);
  if (map.size > MAX_NAMES) map.delete(map.keys().next().value ?? "");
}

export function bareStatement(text: string, traceId?: string): Statement {
  return { text, traceId, params: [] };
}

export class Prepared {
  readonly #statements = new Map<string, { sql: Sql; types: number[] }>();
  readonly #portals = new Map<string, Statement>();

  /** Called once the server has accepted `request`, since one that it refused changes nothing. */
  apply(request: Request): void {
    if (request.type === "parse") remember(this.#statements, request.name, request);
    if (request.type === "bind") remember(this.#portals, request.portal, this.statementOf(request));
    if (request.type === "close") (request.of === "portal" ? this.#portals : this.#statements).delete(request.name);
  }

  learnTypes(name: string, types: number[]): void {
    const statement = this.#statements.get(name);
    if (statement) statement.types = types;
  }

  /** The statement that an answer to `request` is about. */
  statementOf(request: Request, errorCode?: string | null): Statement {
    switch (request.type) {
      case "query": {
        // The server parses the whole text before it runs any of it.
        const unparsed = errorCode === SYNTAX_ERROR && request.answered === 0;
        const text = unparsed ? request.sql.text : (request.statements[request.answered] ?? "…");
        return bareStatement(text, request.sql.traceId);
      }
      case "parse":
        return bareStatement(request.sql.text, request.sql.traceId);
      case "bind": {
        const types = this.#statements.get(request.name)?.types;
        const params = request.params.map((param, index) => showParam(param, types?.[index] ?? 0));
        return { ...this.#named(request.name), params };
      }
      case "describe":
      case "close":
        return request.of === "portal" ? this.#portal(request.name) : this.#named(request.name);
      case "execute":
        return this.#portal(request.portal);
      case "sync":
        return bareStatement("COMMIT");
      case "function-call":
        return bareStatement("(function call)");
    }
  }

  textOf(name: string): string {
    return this.#named(name).text;
  }

  #named(name: string): Statement {
    const sql = this.#statements.get(name)?.sql;
    return bareStatement(sql?.text ?? `EXECUTE ${name}`, sql?.traceId);
  }

  #portal(name: string): Statement {
    return this.#portals.get(name) ?? bareStatement(`FETCH ${name}`);
  }
}
