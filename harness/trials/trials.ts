/**
 * The trials of a set of taps, in rounds. An app may keep its sessions in memory, and a restart then spoils every later
 * replay. So the gentle trials of all taps come first, and those that crash or restart the app come last.
 */

import type { StationCheck } from "../checks/stations/station-check.ts";
import type { Walk } from "../journey/walk.ts";
import { parentsOf } from "../model/references.ts";
import type { Gap, TrialKind } from "../model/result.ts";
import { changesOlderRows } from "../record/attribution/row-links.ts";
import { breakHandoffs, MAX_FAILED_WRITES } from "./broken-handoff.ts";
import { type Control, type Controlled, runControl } from "./control.ts";
import { doubleTap } from "./double-tap.ts";
import { breakProviders, providersIn } from "./provider-fault.ts";
import { raceOneActor } from "./race.ts";
import { retryAfterLostAnswer } from "./repeat.ts";
import { orUnverified, type Report } from "./report.ts";
import { raceRivals } from "./rivals.ts";
import type { Tap } from "./tap.ts";
import { untangle } from "./untangle.ts";

/** A rival replays the journey up to the tap, which is cheap this early on. */
const EARLY_STEPS = 4;

export interface TrialOptions {
  walk: Walk;
  /** The checks that have not broken so far. */
  checks(): StationCheck[];
  /** Also runs the browser's trials where nothing points to them. */
  isThorough: boolean;
  only?: TrialKind;
  hasTime(): boolean;
}

export class Trials {
  readonly reports = new Map<Tap, Report[]>();
  readonly gaps: Gap[] = [];
  /** Taps whose page lets a second tap through. */
  readonly openToDoubleTap = new Set<Tap>();
  readonly #options: TrialOptions;
  readonly #controlled: Controlled[] = [];
  readonly #doubtful: { tap: Tap; control: Exclude<Control, { status: "passed" }> }[] = [];

  constructor(options: TrialOptions) {
    this.#options = options;
  }

  /** The control, the retry and the race. */
  async begin(tap: Tap): Promise<void> {
    if (this.reports.has(tap)) return;
    this.reports.set(tap, []);
    if (!this.#hasTimeFor(tap, "All trials")) return;
    await untangle(this.#options.walk, tap);
    const control = await runControl({ walk: this.#options.walk, tap, restarts: false }, this.#checksFor(tap));
    if (control.status === "passed") await this.#repeatAndRace(control);
    else if (control.status === "failed" && tap.mayBeBystander)
      this.gaps.push({
        what: `Trials of the late writes of "${tap.step.title}"`,
        why: `They came after ${tap.route}, which writes nothing when it is sent again.`,
      });
    else this.#doubtful.push({ tap, control });
  }

  /** Everything else, for all the taps that were begun. */
  async finish(): Promise<void> {
    for (const controlled of this.#controlled) await this.#injectFaults(controlled);
    for (const controlled of this.#controlled) await this.#raceRivals(controlled);
    for (const { tap, control } of this.#doubtful) await this.#tryWithRestarts(tap, control);
    for (const controlled of this.#controlled) await this.#doubleTap(controlled);
    this.#noteUnfaultedProviders();
    for (const table of new Set(this.#controlled.flatMap(({ bench }) => bench.strays))) {
      const why = "They landed after a rewind, later than the journey waits. Raise `settle.lateWriteMs`.";
      this.gaps.push({ what: `Late writes to ${table}`, why });
    }
  }

  /** A provider that the journey called, and no request did when it was sent again. */
  #noteUnfaultedProviders(): void {
    const faulted = new Set(this.#controlled.flatMap(({ once }) => providersIn(once.events)));
    for (const provider of providersIn(this.#options.walk.steps.flatMap(({ events }) => events))) {
      const why = "None of the requests that were tried called it.";
      if (!faulted.has(provider)) this.gaps.push({ what: `Faults of the provider ${provider}`, why });
    }
  }

  async #tryWithRestarts(tap: Tap, first: Exclude<Control, { status: "passed" }>): Promise<void> {
    const { walk } = this.#options;
    if (!this.#hasTimeFor(tap, "All trials")) return;
    const checks = this.#checksFor(tap);
    let control: Control = walk.rig.sandbox.ownsApp ? await runControl({ walk, tap, restarts: true }, checks) : first;
    // Numbers that differ even after a restart are random, and the lens has learned to look past them.
    const isRandom = control !== first && control.status === "drifted";
    if (isRandom && first.status === "drifted") control = await runControl({ walk, tap, restarts: false }, checks);
    if (control.status === "failed" || (control.status === "drifted" && !isRandom)) {
      this.gaps.push({
        what: `Trials of "${tap.step.title}"`,
        why: `The step is not replayable. ${first.why}`,
        isNotReplayable: true,
      });
      return;
    }
    await this.#repeatAndRace(control);
    await this.#injectFaults(control);
    await this.#raceRivals(control);
  }

  async #repeatAndRace(controlled: Controlled): Promise<void> {
    this.#controlled.push(controlled);
    // A clock does not tap twice. Settling a round again would be the rig's doing, unless the step says it must be safe.
    const { by, once } = controlled.bench.tap.step.options;
    if (by === "world" && !once) return;
    await this.#run(controlled, "retry", async () => [await retryAfterLostAnswer(controlled)]);
    await this.#run(controlled, "race", () => raceOneActor(controlled));
  }

  async #injectFaults(controlled: Controlled): Promise<void> {
    const reports = await this.#run(controlled, "broken-handoff", () => breakHandoffs(controlled));
    if (reports.length === MAX_FAILED_WRITES) {
      const what = `Failing the later writes of "${controlled.bench.tap.step.title}"`;
      this.gaps.push({ what, why: `Only the first ${MAX_FAILED_WRITES} are failed.` });
    }
    await this.#run(controlled, "provider-fault", () => breakProviders(controlled));
  }

  async #raceRivals(controlled: Controlled): Promise<void> {
    const { tap } = controlled.bench;
    if (tap.step.options.by === "world") return;
    if (this.#options.isThorough || this.#mayBeContested(tap))
      await this.#run(controlled, "rivals", () => raceRivals(controlled));
    else
      this.gaps.push({
        what: `Two actors at once on "${tap.step.title}"`,
        why: "It writes only under the actor's own rows. --depth all tries it.",
      });
  }

  /** It changes or builds on rows that were there before the journey, which a second actor would meet too. */
  #mayBeContested(tap: Tap): boolean {
    const { steps, rig } = this.#options.walk;
    const index = steps.indexOf(tap.step);
    const changes = steps.slice(0, index + 1).flatMap((step) => step.changes);
    const made = new Set(changes.filter(({ inserted }) => inserted > 0).map(({ table }) => table));
    const shapes = rig.shapes();
    const isCommon = (table: string): boolean => !made.has(table);
    const touchesCommon = tap.prompt.some(({ table }) => isCommon(table) || parentsOf(table, shapes).some(isCommon));
    const wasSetUpByWorld = steps.slice(0, index).some(({ options }) => options.by === "world");
    const writesCommon =
      tap.prompt.some(({ table }) => isCommon(table)) || changesOlderRows(tap.prompt, changes, shapes);
    return index < EARLY_STEPS || writesCommon || (touchesCommon && !wasSetUpByWorld);
  }

  async #doubleTap(controlled: Controlled): Promise<void> {
    const { tap } = controlled.bench;
    if (!tap.step.gestured || tap.step.options.by === "world") return;
    const isSuspect = this.reports
      .get(tap)
      ?.some(({ kind, sighting }) => sighting && (kind === "retry" || kind === "race"));
    if (!(this.#options.isThorough || tap.step.options.once || isSuspect)) return;
    await this.#run(controlled, "double-tap", async () => {
      const { report, sendsTwice } = await doubleTap(controlled, this.#checksFor(tap));
      if (sendsTwice) this.openToDoubleTap.add(tap);
      return [report];
    });
  }

  async #run({ bench }: Controlled, kind: TrialKind, trial: () => Promise<Report[]>): Promise<Report[]> {
    const { tap, walk, rig } = bench;
    const name = `The ${kind.replaceAll("-", " ")} trial`;
    if ((this.#options.only ?? kind) !== kind || !this.#hasTimeFor(tap, name)) return [];
    rig.progress.say(`${name} of "${tap.step.title}"`);
    await walk.resumeAt(tap.step);
    const reports = await orUnverified(kind, name, trial);
    this.reports.get(tap)?.push(...reports);
    return reports;
  }

  #checksFor(tap: Tap): StationCheck[] {
    return this.#options
      .checks()
      .filter(({ station, check }) => check.kind !== "corpus" && tap.stations.includes(station));
  }

  #hasTimeFor(tap: Tap, what: string): boolean {
    if (this.#options.hasTime()) return true;
    this.gaps.push({ what: `${what} of "${tap.step.title}"`, why: "The budget ran out." });
    return false;
  }
}
