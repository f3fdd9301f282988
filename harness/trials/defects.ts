/** The kinds of finding that several trials share, and how a symptom becomes a candidate. */
import type { Registered, Registry } from "../checks/stations/registry.ts";
import { type Control, draftFinding, fingerprintOf } from "../findings/finding.ts";
import type { Finding } from "../model/result.ts";
import { withoutOperation } from "../model/route.ts";
import { asSentence } from "../support/text/words.ts";
import type { WriteRequest } from "./requests/write-request.ts";
import type { Defect, Symptom } from "./trial.ts";

export const RACE: Defect = {
  kind: "race",
  claim: "Two requests at once leave what one, or two in a row, would leave.",
  control: "The rewound step did what it did in the journey, and one or two requests in a row never gave this.",
};

export const DUPLICATE: Defect = {
  kind: "duplicate",
  claim: "Sending the same request again does no harm.",
  control: "The rewound step did what it did in the journey, and all was well until the repeat.",
};

export const TORN_WRITE: Defect = {
  kind: "torn-write",
  claim: "A failure half-way leaves the data consistent.",
  control: "The rewound step did what it did in the journey, and all was well until the fault was injected.",
};

export const BROKEN_IN_TURN: Defect = {
  kind: "invariant",
  claim: "The checks hold when these requests come one after the other.",
  control: "The same check held after the journey's own request, and no fault or overlap was forced.",
};

export const CRASH: Defect = {
  kind: "crash",
  claim: "The app keeps running, whatever one request meets.",
  control: "The process stayed up when the rewound request was sent once.",
};

export const HIDDEN_ERROR: Defect = {
  kind: "hidden-error",
  claim: "The app's statements succeed.",
  control: "The app itself gave the error, with no fault injected.",
};

/** A defect lies in the code behind a request, whichever step or crowd sent it. The wrong tables tell two apart. */
export function identityOf(kind: string, route: string, tables: string[]): string[] {
  return [kind, route, ...tables.toSorted()];
}

/** Release 0.1.0 knew a defect by the request's path and all that it wrote. */
export function formerFingerprint({ route, promptTables, tables }: WriteRequest, kind: string): string {
  return fingerprintOf(identityOf(kind, withoutOperation(route), promptTables.length > 0 ? promptTables : tables));
}

export function controlOf({ control }: Defect, { question }: Symptom): Control {
  return question
    ? { verdict: "may-be-intended", explanation: control, question }
    : { verdict: "cleared", explanation: control };
}

export function findingOf(
  request: WriteRequest,
  { defect, symptom, what }: { defect: Defect; symptom: Symptom; what: string },
  registry: Registry,
): Finding {
  const { route, step } = request;
  const isOnce = defect === DUPLICATE && step.options.once;
  return draftFinding(identityOf(defect.kind, symptom.with ? `${route} with ${symptom.with}` : route, symptom.tables), {
    kind: defect.kind,
    station: stationOf(request, symptom, registry)?.name ?? null,
    step: step.title,
    check: symptom.broken?.check.check.name ?? null,
    claim: isOnce ? "A repeat of this step adds nothing." : defect.claim,
    reality: realityOf(defect, symptom, what),
    blast: `Anyone who sends ${route}. It writes ${request.tables.join(", ")}.`,
    samples: symptom.samples,
  });
}

/** Where no rows give the headline, the first sentence has to say both what was done and what came of it. */
function realityOf({ kind }: Defect, { reality, leadsWithHarm, broken, samples }: Symptom, what: string): string {
  if (leadsWithHarm) return `${reality} ${what}.`;
  const isToldByRows = samples.length > 0 && (kind === "race" || broken !== undefined);
  return isToldByRows ? `${what}. ${asSentence(reality)}` : `${what}: ${reality}`;
}

function stationOf(
  { stations }: WriteRequest,
  { tables, broken }: Symptom,
  registry: Registry,
): Registered | undefined {
  const owners = tables.flatMap((table) => registry.ownersOf(table));
  // The request's stations begin with those that claim its route.
  const declared = [...stations, ...owners].filter((one) => one.definition && owners.includes(one));
  return broken?.check.station ?? declared[0] ?? owners[0] ?? stations[0];
}

/** Two symptoms of one request are one defect when they have one cause, or the same requests break a check or table in both. */
export function areAlike(one: Symptom, other: Symptom): boolean {
  if (one.cause !== undefined && one.cause === other.cause) return true;
  if (one.with !== other.with) return false;
  if (one.broken && one.broken.check === other.broken?.check) return true;
  if (one.tables.length === 0 || other.tables.length === 0) return one.tables.length === other.tables.length;
  return one.tables.some((table) => other.tables.includes(table));
}
