/** What the deep pass meant to try and did not judge. A writing step of which nothing was judged is a doubt. */
import type { Ranked } from "../checks/stations/rank.ts";
import type { JourneyRun, RecordedStep } from "../journey/journey-run.ts";
import type { Gap } from "../model/result.ts";
import { isWriteRequest } from "../model/route.ts";
import { isSpec } from "../project/spec-test.ts";
import { groupBy } from "../support/group.ts";
import { providersIn } from "../trials/kinds/provider-fault.ts";
import type { WriteRequest } from "../trials/requests/write-request.ts";
import { whyUnjudged } from "../trials/results.ts";
import type { Tried } from "../trials/runner.ts";
import type { Plan } from "./options.ts";

const LEAVE_OUT = " To leave the step out on purpose, give it `trials: false`.";
const NO_REQUEST = "Its writes could not be tied to an HTTP request of the actor's, so there is none to send again.";

export interface DeepWork {
  journeyRun: JourneyRun;
  plan: Plan;
  chosen: Ranked[];
  /** The journey's write requests, without those that turned out to write nothing when sent alone. */
  requests: WriteRequest[];
  /** Likewise. */
  tried: Tried[];
}

export function isMeantToBeTried({ title, options }: RecordedStep, { steps }: Plan): boolean {
  return options.trials !== false && (steps.length === 0 || steps.includes(title));
}

function quotedSteps(tried: Tried[]): string {
  return [...new Set(tried.map(({ request }) => `"${request.step.title}"`))].join(", ");
}

export function unjudgedIn({ journeyRun, plan, chosen, requests, tried }: DeepWork): { doubts: string[]; gaps: Gap[] } {
  const { steps, rig, runOptions } = journeyRun;
  const doubts: string[] = [];
  const gaps: Gap[] = [];
  const doubt = (title: string, why: string): number =>
    doubts.push(`The trials of "${title}" prove nothing. ${why}${isSpec(runOptions.journey) ? "" : LEAVE_OUT}`);

  const unstarted = tried.filter(({ isCutShort, reports }) => isCutShort && reports.length === 0);
  if (unstarted.length > 0)
    doubts.push(`The budget ran out before any trial of ${quotedSteps(unstarted)}. Raise \`--budget\`.`);
  const started = tried.filter((one) => !unstarted.includes(one));
  for (const [title, ofStep] of groupBy(started, ({ request }) => request.step.title)) {
    const whys = ofStep.map(whyUnjudged);
    const why = ofStep.find(({ obstacle }) => obstacle)?.obstacle ?? (whys.every(Boolean) ? whys[0] : undefined);
    if (why) doubt(title, why);
  }

  for (const step of steps.filter((one) => chosen.some((ranked) => ranked.steps.includes(one)))) {
    const what = `Trials of "${step.title}"`;
    if (rig.scratch.without(step.changes.map(({ table }) => table)).length === 0) continue;
    if (step.options.trials === false) gaps.push({ what, why: "The step says `trials: false`." });
    else if (!isMeantToBeTried(step, plan)) gaps.push({ what, why: "--step names others." });
    else if (!requests.some((request) => request.step === step)) {
      gaps.push({ what, why: NO_REQUEST });
      if (isActorsWrite(step)) doubt(step.title, NO_REQUEST);
    }
  }

  const faulted = new Set(tried.flatMap(({ subject }) => providersIn(subject?.once.events ?? [])));
  for (const provider of providersIn(steps.flatMap(({ events }) => events)).filter((one) => !faulted.has(one)))
    gaps.push({ what: `Faults of the provider ${provider}`, why: "None of the requests that were tried called it." });
  return { doubts, gaps };
}

/** As over a WebSocket. The world's writes, the journey's own queries and another step's late job are not the actor's. */
function isActorsWrite({ gestured, sends, options, queries, lateWrites }: RecordedStep): boolean {
  const hasActed = gestured || sends.some(({ exchange }) => isWriteRequest(exchange.event));
  const isSomebodyElses = options.by === "world" || queries.some(({ writes }) => writes);
  return hasActed && !isSomebodyElses && lateWrites.every(({ certain }) => certain);
}
