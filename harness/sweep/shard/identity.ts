/** What shards must have in common to be parts of one sweep. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Project } from "../../project/load-project.ts";
import type { SweepOptions } from "../options.ts";
import { MAX_SHARDS } from "./split.ts";

export const identitySchema = z.object({
  total: z.int().min(1).max(MAX_SHARDS),
  journeys: z.array(z.string()).min(1),
  target: z.string(),
  depth: z.string(),
  stations: z.array(z.string()),
  /** Null when each shard drew its own. */
  seed: z.number().nullable(),
  definitions: z.string(),
  commit: z.string().nullable(),
  ciRun: z.string().nullable(),
});

export type Identity = z.infer<typeof identitySchema>;

const LABELS: Record<keyof Identity, string> = {
  total: "number of shards",
  journeys: "journeys",
  target: "target",
  depth: "--depth",
  stations: "--station",
  seed: "--seed",
  definitions: "config, journey and station files",
  commit: "git commit",
  ciRun: "CI run",
};

export async function identityOf(
  project: Project,
  options: Omit<SweepOptions, "journey">,
  { journeys, total }: Pick<Identity, "journeys" | "total">,
): Promise<Identity> {
  const { execa } = await import("execa");
  const head = await execa("git", ["rev-parse", "HEAD"], { cwd: project.root, reject: false });
  return {
    total,
    journeys: journeys.toSorted(),
    target: options.target ?? Object.keys(project.config.targets)[0] ?? "",
    depth: options.depth ?? "auto",
    stations: options.stations?.toSorted() ?? [],
    seed: options.seed ?? null,
    definitions: definitionsDigest(project),
    commit: head.failed ? null : head.stdout,
    ciRun: process.env.GITHUB_RUN_ID ?? process.env.CI_PIPELINE_ID ?? null,
  };
}

/** Line ends and a BOM are left out of it, because checkouts differ in those. */
export function definitionsDigest({ root, configFile, journeys, stations }: Project): string {
  const files = [configFile, ...[...journeys, ...stations].map(({ file }) => file)];
  const texts = files.map((file) => new TextDecoder().decode(readFileSync(join(root, file))).replaceAll("\r\n", "\n"));
  return createHash("sha256").update(JSON.stringify(texts)).digest("hex").slice(0, 12);
}

/** The first thing in which they differ, in words. */
export function differenceBetween(left: Identity, right: Identity): string | undefined {
  for (const [key, label] of Object.entries(LABELS) as [keyof Identity, string][]) {
    const [ours, theirs] = [left[key], right[key]].map((value) => (value === null ? "none" : JSON.stringify(value)));
    if (ours !== theirs) return `${label}: ${ours} against ${theirs}`;
  }
  return undefined;
}
