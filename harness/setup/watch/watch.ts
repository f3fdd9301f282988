/** A watch is a sweep's first half with a person for a journey: guard → snapshot → their clicks → checks → restore → report. */
import type { Page } from "playwright";
import { dismissedFingerprints } from "../../findings/audit/dismiss.ts";
import type { JourneyRun } from "../../journey/journey-run.ts";
import { beginAgain } from "../../journey/play-run.ts";
import { withRig } from "../../journey/rig/with-rig.ts";
import type { Result } from "../../model/result.ts";
import { defineJourney } from "../../project/journey.ts";
import type { Project } from "../../project/load-project.ts";
import { requireRoomForReports } from "../../report/run-folders.ts";
import { Interrupted, RigFault, UsageError } from "../../support/errors.ts";
import { type CommonOptions, planOf } from "../../sweep/options.ts";
import { Run } from "../../sweep/phases.ts";
import { JOURNEY_ACTORS } from "../../sweep/run-repros.ts";
import { inSetting, openProject } from "../../sweep/setting.ts";
import { conclude } from "../../sweep/sweep.ts";
import { type Following, followPerson } from "./follow.ts";
import { chooseName, journeyFile, type SavedJourney, saveJourney } from "./save-journey.ts";

export interface WatchOptions extends CommonOptions {
  /** Of the journey to save. Default: `watched`. */
  name?: string;
  /** Works the page in the person's place, with no window. */
  standIn?(page: Page): void;
}

export interface Watched {
  result: Result;
  /** Absent when the person did nothing. */
  journey?: SavedJourney;
}

export async function watch(options: WatchOptions): Promise<Watched> {
  const startedAt = new Date();
  const project = await openProject(options);
  const name = chooseName(project, options.name);
  const headed = options.standIn === undefined;
  if (headed) requireWindow(project);

  // Until the person has the browser, the signal stops the run. From then on it is their way to say that they are done.
  const finish = options.signal ?? new AbortController().signal;
  const stop = new AbortController();
  const stopEarly = (): void => stop.abort(finish.reason);
  if (finish.aborted) stopEarly();
  finish.addEventListener("abort", stopEarly);

  return inSetting(project, { ...options, signal: stop.signal }, async (setting) => {
    await requireRoomForReports(project.root);
    const plan = planOf({ depth: "surface" }, await dismissedFingerprints(project.root));
    let run: Run | undefined;
    const following: Following = {
      turns: [],
      finish,
      onReady(journeyRun) {
        finish.removeEventListener("abort", stopEarly);
        for (const line of welcome(journeyRun)) setting.progress.done(line);
        options.standIn?.(journeyRun.browserSession.page);
      },
    };
    const unhurried = {
      ...setting.target,
      settle: { ...setting.target.settle, stepTimeoutMs: Number.POSITIVE_INFINITY },
    };
    const ending = await withRig({ ...setting, target: unhurried, headed }, (rig) => {
      run = new Run(rig, project, plan);
      return surveyPerson(run, name, following);
    });

    const hasClicks = following.turns.length > 1;
    const journey = run?.journeyRun && hasClicks ? await saveJourney(run.journeyRun, name, following.turns) : undefined;
    const result = await conclude(setting, run, ending, { journey: name, startedAt, driver: "person", audit: false });
    return { result, journey };
  });
}

async function surveyPerson(run: Run, name: string, following: Following): Promise<void> {
  run.lookAround();
  const journey = defineJourney(name, async ({ step }) => {
    const person = await followPerson(journeyRun, step, following);
    if (person.hasStrayed)
      run.doubts.push("Clicks in a frame or another tab were recorded, but are not in the saved journey.");
  });
  const runOptions = {
    journey: { ...journey, file: journeyFile(name) },
    seed: run.plan.seed,
    actorGroup: JOURNEY_ACTORS,
  };
  const journeyRun = await beginAgain(run.rig, runOptions);
  await run.survey(journeyRun);
  const { reason } = following.finish;
  if (reason instanceof RigFault && !(reason instanceof Interrupted))
    run.doubts.push(`The watch was cut short: ${reason.message}`);
  run.gaps.push({
    what: "The trials, and a second try of each finding",
    why: `\`gauntlet sweep --journey ${name}\` does both.`,
  });
}

function welcome({ rig, actor }: JourneyRun): string[] {
  const advice = [
    `This database is shared, so sign up as ${actor.email} (${actor.name}, ${actor.username}).`,
    "Only that actor's rows can be told from other people's, and taken back.",
  ];
  return [
    "The browser is yours. Close its window, or press Ctrl-C here, when you are done.",
    ...(rig.state.canRewind ? [] : advice),
  ];
}

function requireWindow({ config }: Project): void {
  if (config.browser?.endpoint) {
    throw new UsageError({
      seen: "`browser.endpoint` names a remote browser, and `gauntlet watch` needs a window on this machine.",
      fix: "Unset it for this command.",
    });
  }
  const { DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (process.platform !== "linux" || DISPLAY || WAYLAND_DISPLAY) return;
  throw new RigFault({
    seen: "There is no display to open a browser on: neither DISPLAY nor WAYLAND_DISPLAY is set.",
    why: "`gauntlet watch` is driven by a person.",
    fix: "Run it on a desktop, or over `ssh -X`. `gauntlet sweep` needs no display.",
  });
}
