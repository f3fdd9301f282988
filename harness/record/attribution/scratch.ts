/**
 * A scratch table notes that a request was made, whatever came of it: a cache, a session, a log. Trials do not compare
 * its rows. What the journey wrote decides which tables these are, and no name does. A table that holds a typed value
 * or an amount, that other rows point at, or that a station claims is scratch only if `database.scratch` lists it.
 */
import { parentsOf } from "../../model/references.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { RowChange, TableShape } from "../../model/tables.ts";
import { isEpoch, numberColumns } from "../../model/values.ts";
import type { Exchange } from "../http/exchange.ts";
import { fieldsOf } from "../requests/fields.ts";
import { wasInFlight } from "./causes.ts";
import type { PlayedStep } from "./played-step.ts";

/** A table that this many different routes write is about requests, and not about what any of them does. */
const ROUTES_OF_A_LOG = 3;
const READS_OF_A_CACHE = 2;
const MIN_TYPED_CHARS = 3;
const RANDOM_TEXT = /^(?=.*\d)(?=.*[a-z])[\w+/=.:\\-]{20,}$/i;

type Step = Pick<PlayedStep, "changes" | "commits"> & { sends: { exchange: Exchange }[] };

/** One table's part in the journey. */
interface Usage {
  rows: RowChange[];
  /** The requests that were in flight when it was written. */
  writers: Exchange[];
  /** It was also written with no request in flight, as a queue is. */
  hasJobs: boolean;
}

export class ScratchTables {
  readonly #certain: Set<string>;
  /** These may yet be the whole point of a request that writes nothing else. */
  readonly #likely = new Set<string>();
  readonly #noisy = new Set<string>();

  constructor(configured: string[] = []) {
    this.#certain = new Set(configured);
  }

  has(table: string): boolean {
    return this.#certain.has(table) || this.#likely.has(table);
  }

  /** A cron job or a poll keeps writing it, whatever the actor does. */
  isNoisy(table: string): boolean {
    return this.#noisy.has(table);
  }

  learnNoise(table: string): void {
    this.#noisy.add(table);
  }

  /** The tables that say what a request did. */
  without(tables: string[]): string[] {
    const rest = tables.filter((table) => !this.has(table));
    return rest.length > 0 ? rest : tables.filter((table) => !this.#certain.has(table));
  }

  get all(): string[] {
    return [...new Set([...this.#certain, ...this.#likely])].sort();
  }

  learn(steps: Step[], shapes: Map<string, TableShape>, isClaimed: (table: string) => boolean): void {
    const exchanges = steps.flatMap(({ sends }) => sends.map(({ exchange }) => exchange));
    const typed = new Set(exchanges.filter(({ event }) => isWriteRequest(event)).flatMap(typedValuesOf));
    const credentials = exchanges
      .map(({ request: { headers } }) => `${headers.cookie} ${headers.authorization}`)
      .join();
    const pointedAt = new Set([...shapes.keys()].flatMap((table) => parentsOf(table, shapes)));

    for (const [table, { rows, writers, hasJobs }] of usageIn(steps)) {
      const shape = shapes.get(table);
      const values = rows.flatMap(({ after }) => Object.values(after ?? {})).filter((value) => value !== null);
      if (!shape || isClaimed(table) || pointedAt.has(table) || values.some((value) => typed.has(value))) continue;

      const routes = new Set(writers.map(({ event }) => event.route));
      const reads = writers.filter(({ event }) => !isWriteRequest(event));
      const isEverywhere = reads.length >= READS_OF_A_CACHE || routes.size >= ROUTES_OF_A_LOG;
      if (holdsAmounts(shape, shapes, rows, isEverywhere)) continue;

      const tokens = values.filter((value) => RANDOM_TEXT.test(value));
      const holdsCredential = tokens.some(
        (token) => credentials.includes(token) && !isKeyOfAnother(token, shape, rows),
      );
      const setsCookies =
        tokens.length > 0 && writers.length > 0 && writers.every(({ cookies }) => cookies !== undefined);
      const standsAlone = parentsOf(table, shapes).length === 0;
      const isLog = routes.size >= ROUTES_OF_A_LOG && rows.every(({ before }) => !before);
      if (reads.length >= READS_OF_A_CACHE) this.#certain.add(table);
      // An app often touches a session after its answer is out, and that makes it no queue.
      else if (holdsCredential || (!hasJobs && (setsCookies || standsAlone || isLog))) this.#likely.add(table);
    }
  }
}

function usageIn(steps: Step[]): Map<string, Usage> {
  const usage = new Map<string, Usage>();
  for (const { changes, commits, sends } of steps) {
    for (const { table, rows } of changes) {
      const known = usage.get(table) ?? { rows: [], writers: [], hasJobs: false };
      usage.set(table, known);
      known.rows.push(...rows);
      for (const { at } of commits.filter(({ tables }) => tables.includes(table))) {
        const writer = sends.findLast(({ exchange }) => wasInFlight(exchange.event, at, 0))?.exchange;
        if (!writer) known.hasJobs = true;
        else if (!known.writers.includes(writer)) known.writers.push(writer);
      }
    }
  }
  return usage;
}

function typedValuesOf({ request }: Exchange): string[] {
  return fieldsOf(request)
    .filter(({ place, value }) => place !== "path" && value.length >= MIN_TYPED_CHARS && !RANDOM_TEXT.test(value))
    .map(({ value }) => value);
}

/** A number that goes up by one at every turn, on routes of all sorts, only counts requests. */
function holdsAmounts(
  shape: TableShape,
  shapes: Map<string, TableShape>,
  rows: RowChange[],
  isEverywhere: boolean,
): boolean {
  return numberColumns(shape, shapes).some(({ name }) =>
    rows.some(({ before, after }) => {
      const value = after?.[name];
      if (!value || isEpoch(value)) return false;
      const moved = Number(value) - Number(before?.[name] ?? 0);
      return before ? moved !== 0 && !(isEverywhere && moved === 1) : moved !== 0 && moved !== 1;
    }),
  );
}

/** A cookie may hold the actor's own id, and so does every row that belongs to them. */
function isKeyOfAnother(token: string, { columns }: TableShape, rows: RowChange[]): boolean {
  return columns.some(({ name, references }) => references && rows.some(({ after }) => after?.[name] === token));
}
