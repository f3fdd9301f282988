/** The app's state: its rows, state folders and mail. It can be read, saved and returned to. */

import type { Checkpoint, Sandbox } from "../../app/sandbox.ts";
import type { TableChange, TableShape } from "../../model/tables.ts";
import type { Target } from "../../project/target.ts";
import type { Postbox, Sent } from "../../record/postbox.ts";
import type { Quiet } from "../../record/quiet.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { ChangeQuery } from "../../stores/postgres/journal/journal.ts";
import type { Timesheet } from "../../support/timesheet.ts";

export interface SavedState {
  checkpoint: Checkpoint;
  sent: Sent;
}

export interface AppStateOptions {
  target: Target;
  sandbox: Sandbox;
  postbox: Postbox;
  quiet: Quiet;
  secrets: Secrets;
  timesheet: Timesheet;
  signal: AbortSignal;
}

export class AppState {
  /** Restarts that `app.reset` would have spared. */
  restartsForMemory = 0;
  readonly #options: AppStateOptions;
  #start: SavedState | undefined;

  constructor(options: AppStateOptions) {
    this.#options = options;
  }

  get canRewind(): boolean {
    return this.#options.target.isolation !== "shared";
  }

  shapes(): Map<string, TableShape> {
    return new Map(this.#options.sandbox.journal.tables().map((table) => [table.name, table]));
  }

  async changes(query: ChangeQuery): Promise<TableChange[]> {
    const { sandbox, secrets } = this.#options;
    const changes = await sandbox.journal.changes(query);
    secrets.learnChanges(changes);
    secrets.learnOthersTexts(sandbox.journal.takeOthersTexts());
    return changes;
  }

  async save(): Promise<SavedState> {
    return { checkpoint: await this.#options.sandbox.checkpoint(), sent: this.#options.postbox.save() };
  }

  /** `restart` also empties the app's memory. */
  async rewind(to: SavedState, options: { restart?: boolean } = {}): Promise<void> {
    const { target, sandbox, postbox, quiet, timesheet, signal } = this.#options;
    signal.throwIfAborted();
    if (options.restart && sandbox.ownsApp && target.app.reset === undefined) this.restartsForMemory++;
    const restart = quiet.isStuck || (options.restart ? "if no reset" : false);
    await timesheet.during("rewinds", () => sandbox.rewind(to.checkpoint, { restart }));
    quiet.startOver();
    postbox.rewind(to.sent);
  }

  /** What a saved state comes to once the jobs that were waiting in it have run. */
  async afterJobs(saved: SavedState): Promise<SavedState> {
    await this.rewind(saved);
    await this.#options.quiet.drain();
    return this.save();
  }

  /** The state before any journey. On a shared database: the state as it is. */
  async startAfresh(options: { restart: boolean } = { restart: true }): Promise<SavedState> {
    if (this.#start && this.canRewind) await this.rewind(this.#start, options);
    else {
      await this.#options.quiet.awaitBoot();
      this.#start = await this.save();
      this.#options.quiet.startOver();
    }
    return this.#start;
  }
}
