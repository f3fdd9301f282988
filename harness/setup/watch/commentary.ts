/** Tells the terminal what each turn set off, as soon as it has settled and its secrets are known. */

import type { Rig } from "../../journey/rig/rig.ts";
import type { HistoryEvent } from "../../model/events.ts";
import type { TableChange } from "../../model/tables.ts";
import type { Position } from "../../stores/postgres/journal/journal.ts";
import { eventLines, rowLines, SHOWN_ROWS_PER_TABLE } from "./machinery.ts";
import type { Turn } from "./moves.ts";

/** A person may sit for an hour in front of an app that polls. */
const MAX_WAITING_EVENTS = 20_000;

export class Commentary {
  readonly #rig: Rig;
  #events: HistoryEvent[] = [];
  #toldUpTo: Position;
  /** A cron job is mentioned once. */
  readonly #lateTables = new Set<string>();

  constructor(rig: Rig, start: Position) {
    this.#rig = rig;
    this.#toldUpTo = start;
  }

  notice(event: HistoryEvent): void {
    if (this.#events.push(event) > MAX_WAITING_EVENTS) this.#events = this.#events.slice(MAX_WAITING_EVENTS / 2);
  }

  async tellTurn(number: number, { title, at }: Turn): Promise<void> {
    const { secrets } = this.#rig;
    const changes = await this.#newChanges();
    const events = this.#events.splice(0).filter((event) => event.at >= at);
    const lines = [...eventLines(secrets.redact(events)), ...rowLines(secrets.redact(changes))];
    this.#print([`${number}. ${title}`, ...(lines.length > 0 ? lines : ["│ Nothing reached the app."])]);
  }

  /** `isIdle` is asked after the reading, because the rows of a click that came meanwhile are not late. */
  async tellLateWrites(isIdle: () => boolean): Promise<void> {
    const from = this.#toldUpTo;
    const changes = await this.#newChanges();
    if (!isIdle()) {
      this.#toldUpTo = from;
      return;
    }
    const unmentioned = changes.filter(({ table }) => !this.#lateTables.has(table));
    for (const { table } of unmentioned) this.#lateTables.add(table);
    this.#print(rowLines(this.#rig.secrets.redact(unmentioned), "later"));
  }

  async #newChanges(): Promise<TableChange[]> {
    const from = this.#toldUpTo;
    this.#toldUpTo = await this.#rig.sandbox.journal.position();
    return this.#rig.state.changes({ from, to: this.#toldUpTo, rowLimit: SHOWN_ROWS_PER_TABLE });
  }

  #print(lines: string[]): void {
    for (const line of lines) this.#rig.progress.done(line);
  }
}
