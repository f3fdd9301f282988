/** The example apps, the bugs that can be planted in them, and scratch copies to sweep them in. */
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Finding, FindingKind } from "../../harness/model/result.ts";

export const REPO = resolve(import.meta.dirname, "../..");

export interface App {
  name: "fantasy" | "shop" | "market" | "verein" | "odd";
  /** The first is the one that is swept when none is named. */
  journeys: [string, ...string[]];
  /** The folder of its Gauntlet project. */
  root: string;
  /** All that a sweep needs, relative to `root`. */
  parts: string[];
  /** Much that it does may be asked about, so only a confirmed finding is a false alarm. */
  invitesQuestions?: boolean;
}

export const FANTASY: App = {
  name: "fantasy",
  journeys: ["knockout"],
  root: REPO,
  parts: ["gauntlet.config.ts", "journeys", "stations", "shadows", "fixtures/fantasy"],
};

export const SHOP: App = {
  name: "shop",
  journeys: ["checkout"],
  root: join(REPO, "fixtures/shop"),
  parts: ["gauntlet.config.ts", "journeys", "stations", "shadows", "app", "flaws.json"],
};

export const MARKET: App = {
  name: "market",
  journeys: ["buy", "sell", "talk"],
  root: join(REPO, "fixtures/market"),
  parts: ["gauntlet.config.ts", "journeys", "app", "flaws.json"],
};

export const VEREIN: App = {
  name: "verein",
  journeys: ["courses", "money", "planning"],
  root: join(REPO, "fixtures/verein"),
  parts: ["gauntlet.config.ts", "journeys", "app", "flaws.json"],
};

export const ODD: App = {
  name: "odd",
  journeys: ["board", "store", "plans", "hire"],
  root: join(REPO, "fixtures/odd"),
  parts: ["gauntlet.config.ts", "journeys", "app"],
  invitesQuestions: true,
};

export const APPS = [SHOP, FANTASY, MARKET, VEREIN, ODD];

export interface Flaw {
  app: App;
  name: string;
  /** Where it should be found. */
  station: string;
  /** The kinds of finding that count as finding it. */
  kinds: FindingKind[];
}

/** A bug of the market or the club: the mechanism of a public report. */
export interface ReportedFlaw {
  app: App;
  name: string;
  journey: string;
  /** A finding at one of these steps or tables counts as finding it. */
  steps: string[];
  tables: string[];
}

export const plantedFlaws = (): Flaw[] => [SHOP, FANTASY].flatMap((app) => flawsOf<Flaw>(app));
export const reportedFlaws = (): ReportedFlaw[] => [MARKET, VEREIN].flatMap((app) => flawsOf<ReportedFlaw>(app));

function flawsOf<Listed>(app: App): Listed[] {
  const listed: Listed[] = JSON.parse(readFileSync(join(REPO, "fixtures", app.name, "flaws.json"), "utf8"));
  return listed.map((flaw) => ({ ...flaw, app }));
}

/** Without stations, the places are named after tables, so only the kind can be held against the flaw. */
export function fits(finding: Finding, flaw: Flaw, hasStations: boolean): boolean {
  const isInPlace = !hasStations || finding.station === flaw.station;
  return finding.class === "confirmed" && flaw.kinds.includes(finding.kind) && isInPlace;
}

/** These apps have no station file, so each of their stations is named after a table. */
export function isAt({ step, station, samples }: Finding, { steps, tables }: ReportedFlaw): boolean {
  const named = [station, ...samples.map(({ table }) => table)];
  return steps.some((title) => title === step) || tables.some((table) => named.includes(table));
}

/** Fills an empty folder with the app's project, so that its ledger, repros and reports are the folder's own. */
export function copyProject(app: App, folder: string, { stations }: { stations: boolean }): void {
  for (const part of app.parts) cpSync(join(app.root, part), join(folder, part), { recursive: true });
  if (!stations) rmSync(join(folder, "stations"), { recursive: true, force: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }\n');
  symlinkSync(join(REPO, "node_modules"), join(folder, "node_modules"));
}
