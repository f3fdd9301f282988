import type { Isolation } from "../model/result.ts";
import { Refusal, UsageError } from "../support/errors.ts";
import { suggest } from "../support/text/words.ts";
import type { TargetConfig } from "./config.ts";
import type { Project } from "./load-project.ts";

/** The target that a command chose, validated. */
export interface Target extends TargetConfig {
  name: string;
  /** The config's folder. */
  root: string;
  isolation: Isolation;
  /** The config's `secrets.columns`. */
  secretColumns?: string[];
}

const DEFAULT_LATE_WRITE_MS = 2_000;

export function lateWriteMsOf({ settle }: TargetConfig): number {
  return settle?.lateWriteMs ?? DEFAULT_LATE_WRITE_MS;
}

export function isolationOf({ database }: TargetConfig): Isolation {
  if (!("url" in database)) return "throwaway";
  return database.exclusive ? "exclusive" : "shared";
}

export function isCopy({ database }: TargetConfig): boolean {
  return "copyOf" in database;
}

/** The database that a copy is made from, as a target of its own. */
export function sourceOf(target: Target): Target {
  const { copyOf } = target.database;
  return { ...target, isolation: "shared", database: { url: copyOf, copyOf } };
}

/** The named target, or the first. Its URLs are checked only now, because they often come from the environment. */
export function chooseTarget(project: Project, name?: string, options: { needsApp?: boolean } = {}): Target {
  const names = Object.keys(project.config.targets);
  const chosen = name ?? names[0] ?? "";
  const config = names.includes(chosen) ? project.config.targets[chosen] : undefined;
  if (!config) {
    throw new UsageError({
      seen: `${project.configFile} has no target named "${chosen}".`,
      fix: suggest(chosen, names),
    });
  }

  const place = (key: string): string => `${project.configFile}: \`targets.${chosen}.${key}\``;
  if ("url" in config.database) requireDatabaseUrl(config.database.url, place("database.url"));
  if (isCopy(config)) requireDatabaseUrl(config.database.copyOf, place("database.copyOf"));
  if (options.needsApp ?? true) {
    if (config.app.command === undefined || config.app.url !== undefined)
      requireWebUrl(config.app.url, place("app.url"));
    for (const [provider, { command, url }] of Object.entries(config.providers ?? {})) {
      if (command === undefined) requireWebUrl(url, place(`providers.${provider}.url`));
    }
  }
  const secretColumns = project.config.secrets?.columns;
  return { ...config, name: chosen, root: project.root, isolation: isolationOf(config), secretColumns };
}

const SET_IT = "Set the environment variable that it reads, or choose another target with --target.";

function requireDatabaseUrl(url: string | undefined, place: string): void {
  if (url === undefined) throw new UsageError({ seen: `${place} is not set.`, fix: SET_IT });
  if (url.trim() !== "") return;
  throw new Refusal({
    seen: `${place} is empty.`,
    why: "An empty URL would connect to whichever database this machine defaults to.",
    fix: SET_IT,
  });
}

function requireWebUrl(url: string | undefined, place: string): void {
  if (!url) throw new UsageError({ seen: `${place} is not set.`, fix: SET_IT });
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return;
  throw new UsageError({
    seen: `${place} is not a web address.`,
    fix: "Give a URL that starts with http:// or https://.",
  });
}
