/** The two example apps, the bugs that can be planted in them, and scratch copies to sweep them in. */
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Finding, FindingKind } from "../../harness/model/result.ts";

export const REPO = resolve(import.meta.dirname, "../..");

export interface App {
  name: "fantasy" | "shop";
  journey: string;
  /** The folder of its Gauntlet project. */
  root: string;
  /** All that a sweep needs, relative to `root`. */
  parts: string[];
}

export const FANTASY: App = {
  name: "fantasy",
  journey: "knockout",
  root: REPO,
  parts: ["gauntlet.config.ts", "journeys", "stations", "shadows", "fixtures/fantasy"],
};

export const SHOP: App = {
  name: "shop",
  journey: "checkout",
  root: join(REPO, "fixtures/shop"),
  parts: ["gauntlet.config.ts", "journeys", "stations", "shadows", "app", "flaws.json"],
};

export const APPS = [SHOP, FANTASY];

export interface Flaw {
  app: App;
  name: string;
  /** Where it should be found. */
  station: string;
  /** The kinds of finding that count as finding it. */
  kinds: FindingKind[];
}

export function flawsOf(app: App): Flaw[] {
  const listed: Flaw[] = JSON.parse(readFileSync(join(REPO, "fixtures", app.name, "flaws.json"), "utf8"));
  return listed.map((flaw) => ({ ...flaw, app }));
}

/** Without stations, the places are named after tables, so only the kind can be held against the flaw. */
export function fits(finding: Finding, flaw: Flaw, hasStations: boolean): boolean {
  const isInPlace = !hasStations || finding.station === flaw.station;
  return finding.class === "confirmed" && flaw.kinds.includes(finding.kind) && isInPlace;
}

/** Fills an empty folder with the app's project, so that its ledger, repros and reports are the folder's own. */
export function copyProject(app: App, folder: string, { stations }: { stations: boolean }): void {
  for (const part of app.parts) cpSync(join(app.root, part), join(folder, part), { recursive: true });
  if (!stations) rmSync(join(folder, "stations"), { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }\n');
  symlinkSync(join(REPO, "node_modules"), join(folder, "node_modules"));
}
