/**
 * Checkpoints form a tree: each one's parent is the checkpoint that the database last stood at. A rewind climbs from
 * there to the common ancestor and goes down again, so its cost is that of the rows in between and nothing else.
 */

import pLimit from "p-limit";
import type pg from "pg";
import { RigFault } from "../../../support/errors.ts";
import type { JournalCheckpoint } from "../journal/journal.ts";
import type { SchemaObject } from "../journal/schema.ts";
import type { Baseline, Layout, Sequences } from "../journal/store.ts";
import type { Watcher } from "../journal/watcher.ts";
import { type Move, move } from "./move.ts";
import { type ViewContents, Views } from "./views.ts";

const REWINDS_PER_VACUUM = 25;
/** Vacuum reads whole indexes, so larger tables are left to autovacuum. */
const LARGEST_VACUUMED_BYTES = 16 * 1024 ** 2;

interface Moment extends JournalCheckpoint {
  parent: Moment | null;
  layout: Layout;
  sequences: Sequences;
  views: ViewContents;
}

export class Timeline {
  readonly #watcher: Watcher;
  readonly #line: pg.Pool | undefined;
  readonly #guard: Move["guard"];
  readonly #views: Views;
  readonly #moments: Moment[];
  #head: Moment;
  #unsealed: Moment[] = [];
  #rewinds = 0;
  readonly #inTurn = pLimit(1);

  constructor(
    watcher: Watcher,
    { snapshot, layout, sequences, digests }: Baseline,
    line: pg.Pool | undefined,
    guard: Move["guard"],
  ) {
    this.#guard = guard;
    this.#line = line;
    this.#watcher = watcher;
    this.#views = new Views(watcher);
    this.#head = { id: 0, parent: null, snapshot, layout, sequences, views: digests };
    this.#moments = [this.#head];
  }

  checkpoint(): Promise<JournalCheckpoint> {
    return this.#inTurn(async () => {
      let reading = await this.#read();
      if (reading.stamp !== this.#watcher.stamp) {
        await this.#watcher.catchUp();
        reading = await this.#read();
      }
      const { snapshot, sequences } = reading;
      const id = this.#moments.length;
      const views = await this.#views.read();
      this.#head = { id, snapshot, sequences, views, parent: this.#head, layout: this.#watcher.layout };
      this.#moments.push(this.#head);
      this.#unsealed.push(this.#head);
      return { id, snapshot };
    });
  }

  objectsAt(checkpoint: JournalCheckpoint): SchemaObject[] {
    return this.#find(checkpoint).layout.objects;
  }

  rewind(to: JournalCheckpoint): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#watcher.shared) {
        throw new RigFault({
          seen: "A shared database cannot be rewound: that would undo other people's writes.",
          fix: "Set database.exclusive if nobody else uses it, or use a throwaway target.",
        });
      }
      const moment = this.#find(to);
      await this.#moveTo(moment);
      await this.#rewindViews(moment);
      this.#refuseIfBlind();
      if (++this.#rewinds % REWINDS_PER_VACUUM === 0) await this.#vacuum();
    });
  }

  async #moveTo(moment: Moment): Promise<void> {
    const { layout, sequences } = moment;
    const route = { unsealed: this.#unsealed, from: pathTo(this.#head), to: pathTo(moment), layout, sequences };
    await move(this.#watcher, { ...route, guard: this.#guard }, this.#line);
    this.#head = moment;
    this.#unsealed = [];
  }

  /** A view that was out of date at the checkpoint is refreshed at the earlier one where it got those contents. */
  async #rewindViews(moment: Moment): Promise<void> {
    const stale = await this.#views.refreshTowards(moment.views);
    if (stale.length === 0) return;
    for (const { sqlName } of stale) {
      let origin = moment;
      while (origin.parent && origin.parent.views[sqlName] === moment.views[sqlName]) origin = origin.parent;
      await this.#moveTo(origin);
      await this.#views.refreshTowards({ [sqlName]: moment.views[sqlName] ?? "" });
    }
    await this.#moveTo(moment);
    const lost = await this.#views.differingFrom(moment.views);
    if (lost.length === 0) return;
    throw new RigFault({
      seen: `No refresh gives the materialized view ${lost.map(({ name }) => name).join(", ")} its old contents back.`,
      fix: "Refresh it at the end of database.setup, and keep the current time out of its query.",
    });
  }

  #refuseIfBlind(): void {
    const blind = this.#watcher.layout.relations.filter((relation) => relation.blind);
    if (blind.length === 0) return;
    throw new RigFault({
      seen: `The journal may have missed writes to ${blind.map(({ name }) => name).join(", ")}.`,
      why: "Its triggers were switched off for a time, or the table was truncated under forced row security.",
      fix: "Have the app disable its own triggers by name, not with ALL or USER, and delete rather than truncate.",
    });
  }

  #find({ id }: JournalCheckpoint): Moment {
    const moment = this.#moments[id];
    if (!moment) throw new Error(`Checkpoint ${id} is not from this journal.`);
    return moment;
  }

  async #read(): Promise<{ snapshot: string; stamp: string; sequences: Sequences }> {
    const { rows } = await this.#watcher.pool.query(
      `select pg_current_snapshot()::text as snapshot, gauntlet.catalog_stamp() as stamp,
         ${this.#watcher.shared ? "'{}'::jsonb" : "gauntlet.sequences()"} as sequences`,
    );
    return rows[0];
  }

  /** Each rewind leaves dead rows behind, and autovacuum comes too seldom to keep the next one as fast. */
  async #vacuum(): Promise<void> {
    const { rows } = await this.#watcher.pool.query(
      `select oid::regclass::text as name from pg_class
       where relkind = 'r' and pg_stat_get_dead_tuples(oid) > 0 and pg_has_role(relowner, 'usage')
         and relpersistence <> 't' and not relisshared and pg_relation_size(oid) < $1`,
      [LARGEST_VACUUMED_BYTES],
    );
    const names = new Set(["gauntlet.entries", "gauntlet.plan", ...rows.map((row) => row.name)]);
    await this.#watcher.pool.query(`vacuum (skip_locked) ${[...names]}`);
  }
}

function pathTo(moment: Moment): number[] {
  const path: number[] = [];
  for (let step = moment; step.parent; step = step.parent) path.push(step.id);
  return path.reverse();
}
