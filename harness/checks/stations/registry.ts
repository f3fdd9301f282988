/** The registry maps tables and routes to stations. A written table that no station claims becomes one of its own. */
import type { RequestEvent } from "../../model/events.ts";
import { NameHints } from "../../model/name-hints.ts";
import type { Stakes } from "../../model/result.ts";
import { isServerError, matchesRoute } from "../../model/route.ts";
import type { Station } from "../../project/station.ts";
import type { Call, PlayedStep } from "../../record/attribution/played-step.ts";
import { tablesWrittenBy } from "../../record/sql/statement-facts.ts";

export interface Registered {
  name: string;
  stakes: Stakes;
  tables: string[];
  routes: string[];
  /** Absent when the station was discovered. */
  definition?: Station;
}

/** A table's name as the journal gives it. */
export function tableName(typed: string): string {
  return typed.replaceAll('"', "").replace(/^public\./, "");
}

export class Registry {
  readonly stations: Registered[];
  readonly #byTable = new Map<string, Registered[]>();

  readonly #hints: NameHints;

  constructor(definitions: Station[], hints: NameHints = new NameHints()) {
    this.#hints = hints;
    this.stations = [];
    for (const definition of definitions) {
      const { name, stakes = "medium", tables = [], routes = [] } = definition;
      this.#add({ name, stakes, tables: tables.map(tableName), routes, definition });
    }
  }

  discover(tables: string[]): void {
    for (const table of tables) {
      if (this.#byTable.has(table)) continue;
      const name = this.stations.some((station) => station.name === table) ? `${table} (table)` : table;
      const stakes = this.#hints.suggests("money", table)
        ? "high"
        : this.#hints.suggests("bookkeeping", table)
          ? "low"
          : "medium";
      this.#add({ name, stakes, tables: [table], routes: [] });
    }
  }

  ownersOf(table: string): Registered[] {
    return this.#byTable.get(table) ?? [];
  }

  touchedBy(tables: string[], requests: RequestEvent[]): Registered[] {
    const isOnRoute = (station: Registered): boolean =>
      station.routes.some((route) => requests.some((request) => matchesRoute(route, request)));
    return [...new Set([...this.stations.filter(isOnRoute), ...tables.flatMap((table) => this.ownersOf(table))])];
  }

  /** The stations that claim a route which answered with a server error. */
  behindServerErrors(calls: Call[]): Registered[] {
    const failed = calls.map(({ event }) => event).filter(isServerError);
    return this.touchedBy([], failed);
  }

  /** A write that failed touches its station as much as one that went through. */
  touchedByStep(step: PlayedStep): Registered[] {
    const tables = [...step.changes.map(({ table }) => table), ...failedWrites(step)];
    const requests = step.calls.map(({ event }) => event).filter(({ background, asset }) => !background && !asset);
    return this.touchedBy(tables, requests);
  }

  #add(station: Registered): void {
    this.stations.push(station);
    for (const table of station.tables) this.#byTable.set(table, [...this.ownersOf(table), station]);
  }
}

export function failedWrites({ events }: PlayedStep): string[] {
  const failed = events.flatMap((event) => (event.kind === "sql" && event.error ? [event.text] : []));
  return failed.flatMap(tablesWrittenBy);
}
