/**
 * Finds the connection that served a request of the run's, by what it stored: the request's trace id, a token that the run
 * made up, a secret that the answer handed over, the run's own wording, or the new row that the answer names.
 */
import { now } from "../../../model/clock.ts";
import type { RowImage } from "../../../model/tables.ts";
import { keyedValue } from "../../../support/text/fingerprint.ts";
import type { AnswerNote, RequestNote } from "../journal/journal.ts";
import { namedImage } from "../journal/row-image.ts";
import type { Relation } from "../journal/tables.ts";
import type { Watcher } from "../journal/watcher.ts";
import { namesOf } from "../ownership/authorship.ts";

const MAX_REQUESTS = 200;
const ROWS_PER_REQUEST = 50;
const MAX_ROW_BYTES = 20_000;
/** The two clocks are compared only roughly. */
const SLACK_MS = 50;

const WRITTEN_DURING = `
  select request::int, written.* from unnest($1::float8[], $2::float8[]) with ordinality as _(sent, answered, request),
  lateral (
    select writer, relation, before, after from gauntlet.entries
    where at between to_timestamp(sent / 1000) and to_timestamp(answered / 1000) and writer is not null and source = 'app'
      and octet_length(after) + coalesce(octet_length(before), 0) < ${MAX_ROW_BYTES}
    order by at limit ${ROWS_PER_REQUEST}
  ) written`;

interface Served {
  note: RequestNote;
  answer: AnswerNote;
  /** On the server's clock. */
  sentAt: number;
  answeredAt: number;
}

export class ServedRequests {
  readonly #watcher: Watcher;
  readonly #clockOffsetMs: number;
  readonly #served: Served[] = [];

  constructor(watcher: Watcher, clockOffsetMs: number) {
    this.#watcher = watcher;
    this.#clockOffsetMs = clockOffsetMs;
  }

  /** Call it as a write request is sent, and what it returns once the answer has come. */
  open(note: RequestNote): (answer?: AnswerNote) => void {
    const sentAt = now() - this.#clockOffsetMs;
    const values = note.values?.filter((value) => typeof value === "string") ?? [];
    return (answer = {}) => {
      if (answer.refused || this.#served.length >= MAX_REQUESTS) return;
      this.#served.push({ note: { ...note, values }, answer, sentAt, answeredAt: now() - this.#clockOffsetMs });
    };
  }

  /** For each request, the writers that stored something of it. */
  async findWriters(): Promise<string[][]> {
    const served = [...this.#served];
    const { rows } = await this.#watcher.pool.query(WRITTEN_DURING, [
      served.map(({ sentAt }) => sentAt - SLACK_MS),
      served.map(({ answeredAt }) => answeredAt + SLACK_MS),
    ]);
    const writers = served.map((): string[] => []);
    for (const { request, writer, relation: id, before, after } of rows) {
      const [relation, one] = [this.#watcher.relations.get(id), served[request - 1]];
      if (!relation || !one) continue;
      const old = before === null ? null : namedImage(relation, before);
      if (comesFrom(one, relation, old, namedImage(relation, after))) writers[request - 1]?.push(writer);
    }
    return writers;
  }
}

function comesFrom({ note, answer }: Served, relation: Relation, before: RowImage | null, after: RowImage): boolean {
  const names = namesOf(relation.name);
  const isAddressed = names.some((name) => note.noun === keyedValue(name, ""));
  const tokens = [note.traceId ?? [], note.unique ?? [], answer.secrets ?? []].flat();
  const storesSent = Object.entries(after).some(([column, value]) => {
    if (!value || value === before?.[column]) return false;
    if (tokens.some((token) => value.includes(token))) return true;
    return note.phrases?.includes(value) && (isAddressed || note.values?.includes(keyedValue(column, value)));
  });
  if (storesSent) return true;

  // Ids are small numbers that many tables share, so the path or the answer must also say which table it is.
  const [key, ...more] = relation.key;
  const id = key && more.length === 0 && !before ? after[key.name] : undefined;
  if (!id || !(answer.created || isAddressed)) return false;
  return [...names, ...(isAddressed ? ["id"] : [])].some((name) => answer.keys?.includes(keyedValue(name, id)));
}
