/** One run of one pack: what every gate is handed. Each change of state is one transaction, with its event. */
import { join } from "node:path";
import { type Pack, sliceOf } from "../pack/read-pack.ts";
import type { Contract } from "../pack/schema.ts";
import { childEnvironment } from "../workspace/process.ts";
import type { Repository } from "../workspace/repository.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { pathOf } from "./layout.ts";
import type { RunEvent, RunRecord, SliceRecord } from "./records.ts";
import type { Store } from "./store.ts";

export class Run {
  /** Called after each event is stored. */
  onEvent: (event: RunEvent) => void = () => {};
  private clockedAtMs = performance.now();

  constructor(
    readonly id: string,
    readonly repository: Repository,
    readonly pack: Pack,
    readonly store: Store,
    readonly workspace: Workspace,
  ) {}

  get record(): RunRecord {
    return this.store.runs.get(this.id);
  }

  get bounds(): Contract["execution"] {
    return this.pack.contract.execution;
  }

  /** Where its evidence and transcripts are kept. */
  get folder(): string {
    return join(pathOf(this.repository, "runs"), this.id);
  }

  get environment(): NodeJS.ProcessEnv {
    return childEnvironment(this.pack.contract["stop-policy"].release_authority?.secret_sha256);
  }

  branchOf(sliceId: string): string {
    return `gauntlet/${this.id}/${sliceId}`;
  }

  slice(id: string): SliceRecord {
    return this.store.slices.get(sliceOf(this.pack, id).id);
  }

  slices(): SliceRecord[] {
    return this.pack.slices.map(({ id }) => this.store.slices.get(id));
  }

  /** In the order in which they reached the branch. */
  integrated(): SliceRecord[] {
    const slices = this.slices().filter(({ state }) => state === "integrated");
    return slices.sort((a, b) => String(a.integratedAt).localeCompare(String(b.integratedAt)));
  }

  update(change: Partial<RunRecord>): void {
    this.store.runs.put({ ...this.record, ...change });
  }

  /** Adds to what is spent. Time counts only while a command of the runtime is running. */
  spend(turns: number = 0, costUsd: number = 0): RunRecord["spent"] {
    const before = this.record.spent;
    const now = performance.now();
    const spent = {
      turns: before.turns + turns,
      costUsd: before.costUsd + costUsd,
      ms: before.ms + now - this.clockedAtMs,
    };
    this.clockedAtMs = now;
    this.update({ spent });
    return spent;
  }

  move(sliceId: string, change: Partial<SliceRecord>, text: string): void {
    this.log(text, sliceId, () => this.store.slices.put({ ...this.slice(sliceId), ...change }));
  }

  log(text: string, slice?: string, alongWith?: () => void): void {
    const event = { id: String(this.store.events.nextNumber()), at: new Date().toISOString(), slice, text };
    this.store.transaction(() => {
      alongWith?.();
      this.spend();
      this.store.events.put(event);
    });
    this.onEvent(event);
  }
}
