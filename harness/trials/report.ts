import pg from "pg";
import type { CheckOutcome } from "../checks/outcome.ts";
import type { Registry } from "../checks/stations/registry.ts";
import type { StationCheck } from "../checks/stations/station-check.ts";
import { draftFinding, triage } from "../findings/finding.ts";
import type { Suspect } from "../findings/repro/recipe.ts";
import type { Finding, Sample, TrialKind, TrialResult } from "../model/result.ts";
import type { Planted } from "./effects/plant.ts";
import type { Tap } from "./tap.ts";

/** What is wrong after a trial. */
export interface Symptom {
  /** Where it is not the trial's usual one. */
  kind?: keyof typeof CLAIMS;
  reality: string;
  samples: Sample[];
  /** The tables that came out wrong. */
  tables: string[];
  check?: StationCheck;
  outcome?: CheckOutcome;
}

/** A check that broke says it in the user's own terms, so it comes first. */
export function together(broken: Symptom | undefined, rows: Symptom): Symptom {
  if (!broken) return rows;
  return {
    ...broken,
    kind: rows.kind,
    reality: `${broken.reality.replace(/\.$/, "")}, and ${rows.reality}`,
    samples: [...broken.samples, ...rows.samples],
    tables: rows.tables,
  };
}

export interface Sighting extends Symptom {
  recurrence: Finding["recurrence"];
}

/** One trial of one tap. */
export interface Report extends Omit<TrialResult, "step"> {
  sighting?: Sighting;
  /** How well its comparison catches planted faults. Only a trial that has this can make a property hold. */
  measured?: (Planted & { table: string })[];
  /** A half-done write, or a crash, that broke no check. */
  smell?: string;
  /** The table whose write was made to fail. */
  failedTable?: string;
  /** The `table.column` that was lowered until only one of two requests fitted. */
  lastOf?: string;
  interleaving?: Finding["interleaving"];
}

export const NOTHING_TO_COMPARE = "All that it writes varies from run to run, so nothing could be compared.";

/** The database may not take the lock or the fault: for want of rights, say. */
export function orUnverified(kind: TrialKind, what: string, trial: () => Promise<Report[]>): Promise<Report[]> {
  return trial().catch((error: unknown): Report[] => {
    if (!(error instanceof pg.DatabaseError)) throw error;
    return [{ kind, what, verdict: "unverified", outcome: `It could not be set up: ${error.message}` }];
  });
}

const CLAIMS = {
  race: "Two requests at once leave what one, or two in a row, would leave.",
  duplicate: "Sending the same request again does no harm.",
  "torn-write": "A failure half-way leaves the data consistent.",
} as const;

const CONTROLS = {
  race: "The rewound step did what it did in the journey, and one or two requests in a row never gave this.",
  duplicate: "The rewound step did what it did in the journey, and all was well until the repeat.",
  "torn-write": "The same check held on the rewound step until the fault was injected.",
} as const;

const KIND_OF: Record<TrialResult["kind"], keyof typeof CLAIMS> = {
  race: "race",
  rivals: "race",
  retry: "duplicate",
  "double-tap": "duplicate",
  "broken-handoff": "torn-write",
  "provider-fault": "torn-write",
};

/** Nobody sets off a fault. */
const TRIGGER_OF: Partial<Record<TrialKind, Finding["trigger"]>> = {
  race: "replay",
  retry: "replay",
  rivals: "person",
  "double-tap": "person",
};

/** A defect lies in the code behind a request, whichever step or crowd sent it. Its tables tell apart the uses of one route. */
export function defectOn(kind: string, route: string, tables: string[]): string[] {
  return [kind, route, ...tables.toSorted()];
}

export function defectOf({ route, promptTables, tables }: Tap, kind: string): string[] {
  return defectOn(kind, route, promptTables.length > 0 ? promptTables : tables);
}

export function suspectOf(tap: Tap, report: Report, registry: Registry, seed: number): Suspect | undefined {
  const { sighting } = report;
  if (!sighting) return undefined;
  const { route } = tap;
  const { body } = tap.exchange.event;
  const kind = sighting.kind ?? KIND_OF[report.kind];
  const owners = sighting.tables.flatMap((table) => registry.ownersOf(table));
  // The tap's stations begin with those that claim its route.
  const declared = [...tap.stations, ...owners].filter((one) => one.definition && owners.includes(one));
  const station = sighting.check?.station ?? declared[0] ?? owners[0] ?? tap.stations[0];
  const finding = draftFinding(defectOf(tap, kind), {
    kind,
    station: station?.name ?? null,
    step: tap.step.title,
    check: sighting.check?.check.name ?? null,
    claim: kind === "duplicate" && tap.step.options.once ? "A repeat of this step adds nothing." : CLAIMS[kind],
    reality: `${report.what}: ${sighting.reality}`,
    blast: `Anyone whose ${route} meets this. It writes ${tap.tables.join(", ")}.`,
    samples: sighting.samples,
    told: report.told,
    interleaving: report.interleaving,
    trigger: TRIGGER_OF[report.kind],
  });
  const control = { verdict: "cleared", explanation: CONTROLS[kind] } as const;
  return {
    finding: triage(finding, control, sighting.recurrence),
    seed,
    recipe: { how: "trial", trial: report.kind, route, body, lastOf: report.lastOf },
  };
}
