/** What a project holds, with nothing in it that would let a reader in. */

import type { Isolation, Stakes } from "../model/result.ts";
import { appVariables } from "../project/app-variables.ts";
import type { TargetConfig } from "../project/config.ts";
import type { Project } from "../project/load-project.ts";
import type { SpecTest } from "../project/spec-test.ts";
import { isCopy, isolationOf } from "../project/target.ts";
import { Secrets } from "../secrets/secrets.ts";

export interface Listing {
  format: 1;
  journeys: { name: string; file: string }[];
  stations: {
    name: string;
    file: string;
    stakes: Stakes;
    tables: string[];
    routes: string[];
    checks: { name: string; kind: string }[];
    actions: string[];
  }[];
  /** `app` is a command or an address. `database` is null for a throwaway, and for a copy it is the source. */
  targets: { name: string; default: boolean; isolation: Isolation; app: string; database: string | null }[];
}

export function listingOf({ config, journeys, stations }: Project, tests: SpecTest[] = []): Listing {
  const secrets = new Secrets(config.secrets);
  secrets.learnEnvironment(process.env);
  return {
    format: 1,
    journeys: [...journeys, ...tests].map(({ name, file }) => ({ name, file })),
    stations: stations.map(({ name, file, stakes = "medium", tables = [], routes = [], checks = [], deep }) => ({
      ...{ name, file, stakes, tables, routes },
      checks: checks.map((check) => ({ name: check.name, kind: check.kind })),
      actions: Object.keys(deep?.actions ?? {}),
    })),
    targets: Object.entries(config.targets).map(([name, target], index) => ({
      name,
      default: index === 0,
      isolation: isolationOf(target),
      app: appOf(target, secrets),
      database:
        "url" in target.database || isCopy(target) ? addressOf(target.database.url ?? target.database.copyOf) : null,
    })),
  };
}

function appOf({ app }: TargetConfig, secrets: Secrets): string {
  secrets.learnEnvironment(appVariables(app));
  return app.command === undefined ? addressOf(app.url) : secrets.redactText(app.command);
}

/** Only the host and path. A URL with a stray `@` may have its password in either, so it shows nothing. */
export function addressOf(url: string | undefined): string {
  if (!url) return "(not set)";
  if (!URL.canParse(url)) return "(set)";
  const { protocol, host, pathname, search, hash } = new URL(url);
  return host === "" || `${pathname}${search}${hash}`.includes("@")
    ? "(set)"
    : `${protocol}//${host}${pathname.replace(/\/$/, "")}`;
}
