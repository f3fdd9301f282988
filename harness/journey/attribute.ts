/** Once a journey has been played, gives every write and event to the step that caused it, and sets the noise apart. */

import type { HistoryEvent, LogEvent } from "../model/events.ts";
import type { TableChange } from "../model/tables.ts";
import { burstsOf, type Cause, Causes, wroteRows } from "../record/attribution/causes.ts";
import { markBackgroundWork, markPolls, noiseCommits, periodOf } from "../record/attribution/noise.ts";
import type { PlayedStep, Transaction } from "../record/attribution/played-step.ts";
import { linkedSteps, rewrittenStep } from "../record/attribution/row-links.ts";
import type { UnsureBurst } from "../record/attribution/unsure-bursts.ts";
import { isFromPage, isNavigation } from "../record/http/exchange.ts";
import type { Recording } from "../record/recording.ts";
import type { RedisSnapshot } from "../stores/redis/redis-store.ts";
import { groupBy } from "../support/group.ts";
import type { Inspector } from "./inspector.ts";
import type { JourneyRun } from "./journey-run.ts";
import { ROWS_PER_TABLE } from "./play.ts";
import type { SavedState } from "./rig/app-state.ts";

const KEYS_PER_STEP = 20;
/** Past this, late writes are placed by their time alone. */
const MAX_TRACED_BURSTS = 200;

export async function attribute(journeyRun: JourneyRun, recording: Recording): Promise<void> {
  const { steps } = journeyRun;
  const byPages = steps
    .flatMap(({ sends }) => sends)
    .filter(({ exchange: { request } }) => isFromPage(request) && !isNavigation(request));
  markPolls(
    byPages.map(({ exchange }) => exchange.event),
    steps,
  );

  const events = recording.events.toSorted((left, right) => left.at - right.at);
  disownErrors(events, journeyRun.inspector.ownErrors);
  const causes = new Causes(steps, events);
  await attributeWrites(journeyRun, causes);
  attributeEvents(events, causes);
  for (const { step, bursts } of journeyRun.unsureSteps)
    for (const burst of bursts) burst.events = causes.eventsOf(burst.commits, step.events);
  attributeKeys(journeyRun);
  const { scratch, registry } = journeyRun.rig;
  scratch.learn(steps, journeyRun.rig.state.shapes(), (table) =>
    registry.ownersOf(table).some(({ definition }) => definition),
  );
  for (const at of recording.leftOutAt) (causes.stepAt(at) as PlayedStep).eventsLeftOut++;
}

async function attributeWrites(journeyRun: JourneyRun, causes: Causes): Promise<void> {
  const { rig, steps } = journeyRun;
  const from = journeyRun.start.checkpoint.journal;
  const commits: Transaction[] = await rig.sandbox.journal.commits(from);
  const changesOf = (some: Transaction[]): Promise<TableChange[]> =>
    rig.state.changes({ from, transactions: some.map(({ transaction }) => transaction), rowLimit: ROWS_PER_TABLE });

  const noise = noiseCommits(commits, steps, (commit) => causes.promptStep(commit) !== undefined);
  const caused = commits.filter((commit) => !noise.has(commit));
  const written = new Set(caused.flatMap(({ tables }) => tables));
  for (const table of [...noise].flatMap(({ tables }) => tables))
    if (!written.has(table)) rig.scratch.learnNoise(table);

  const prompt = groupBy(caused, (commit) => causes.promptStep(commit));
  for (const step of steps) {
    step.commits = prompt.get(step) ?? [];
    step.changes = step.commits.length > 0 ? await changesOf(step.commits) : [];
  }

  const shapes = rig.state.shapes();
  const placed: (Cause & { commits: Transaction[]; changes: TableChange[] })[] = [];
  for (const burst of burstsOf(prompt.get(undefined) ?? [], causes)) {
    const earlier = steps.filter(({ startedAt }) => startedAt <= (burst[0] as Transaction).at);
    const changes = placed.length < MAX_TRACED_BURSTS ? await changesOf(burst) : [];
    const links = linkedSteps(changes, earlier, shapes);
    const cause = causes.ofBurst(burst, links, rig.quiet.lateWriteMs, rewrittenStep(changes, links, shapes));
    if (cause) placed.push({ commits: burst, changes, ...cause });
  }
  causes.learnBursts(placed);

  for (const [step, bursts] of groupBy(placed, (burst) => burst.step)) {
    step.commits = [...step.commits, ...bursts.flatMap((burst) => burst.commits)].sort(
      (left, right) => left.at - right.at,
    );
    step.changes = await changesOf(step.commits);
    const unsure: UnsureBurst[] = [];
    for (const { commits: late, changes, certain } of bursts) {
      const lagMs = Math.max(0, Math.round((late.at(-1) as Transaction).at - step.endedAt));
      const lateWrite = { tables: [...new Set(late.flatMap(({ tables }) => tables))], lagMs, certain };
      if (lagMs > 0 || !certain) step.lateWrites.push(lateWrite);
      if (!certain && changes.length > 0) unsure.push({ commits: late, changes, events: [], lateWrite });
    }
    if (unsure.length === 0) continue;
    const sure = step.commits.filter((commit) => !unsure.some((burst) => burst.commits.includes(commit)));
    journeyRun.unsureSteps.push({ step, sureChanges: sure.length > 0 ? await changesOf(sure) : [], bursts: unsure });
  }
}

/** A key that keeps a beat, and did so before the first step or after the last, is a heartbeat and no step's doing. */
function attributeKeys({ rig: { sandbox }, steps }: JourneyRun): void {
  const { redis } = sandbox;
  if (!redis) return;
  const isOutside = (at: number): boolean => at < (steps[0]?.startedAt ?? 0) || at > (steps.at(-1)?.endedAt ?? 0);
  const isHeartbeat = (times: number[]): boolean => times.some(isOutside) && periodOf(times) !== undefined;
  const keysAt = ({ checkpoint }: SavedState): RedisSnapshot => checkpoint.snapshots.get(redis) as RedisSnapshot;
  for (const step of steps) {
    const keys = redis.changesBetween(keysAt(step.before), keysAt(step.after), KEYS_PER_STEP, isHeartbeat);
    step.keys = keys.length > 0 ? keys : undefined;
  }
}

/** For each query of Gauntlet's own that failed, the nearest line of the log that tells of it is not the app's error. */
function disownErrors(events: HistoryEvent[], own: Inspector["ownErrors"]): void {
  const logged = events.filter((event): event is LogEvent => event.kind === "log" && event.error !== undefined);
  for (const { at, reason } of own.splice(0)) {
    const lines = logged.filter(
      ({ error }) => error && reason.includes(error.message.replace(/ at character \d+$/, "")),
    );
    const [nearest] = lines.sort((left, right) => Math.abs(left.at - at) - Math.abs(right.at - at));
    if (nearest) nearest.error = undefined;
  }
}

function attributeEvents(events: HistoryEvent[], causes: Causes): void {
  // An idle worker's polling may fall into a request's flight by chance. Its writes are what tie it to a step.
  const isCaused = (event: HistoryEvent): boolean =>
    causes.ofEvent(event) !== undefined && (event.kind !== "sql" || event.process === "app" || wroteRows(event));
  markBackgroundWork(events, isCaused);
  for (const event of events) (causes.ofEvent(event) ?? causes.stepAt(event.at))?.events.push(event);
}
