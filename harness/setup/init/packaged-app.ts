/**
 * A shop or a CMS is often a package: the project's start script runs its program, and the code that opens the database
 * is in node_modules. A package counts as the app if it has a Postgres driver of its own, which a dev server has not.
 */

import { z } from "zod";
import type { SourceTree } from "../../project/source-tree.ts";

const DRIVERS = ["pg", "postgres"];
/** A package is often published only as it was built. */
const CODE_FOLDERS = ["", "/dist", "/build"];

const names = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  scripts: names,
  dependencies: names,
  optionalDependencies: names,
  bin: z.union([z.string(), names]).catch({}),
});

/** The source of each package that is the app. */
export function packagedApp(tree: SourceTree): SourceTree[] {
  const { scripts, dependencies } = manifestIn(tree, ".");
  const words = `${scripts.start ?? ""} ${scripts.dev ?? ""}`.split(/[\s;&]+/);
  const isTheApp = (name: string): boolean => {
    const { bin, dependencies, optionalDependencies } = manifestIn(tree, `node_modules/${name}`);
    const programs = typeof bin === "string" ? [name.replace(/.*\//, "")] : Object.keys(bin);
    const hasDriver = DRIVERS.some((driver) => driver in dependencies || driver in optionalDependencies);
    return hasDriver && programs.some((program) => words.includes(program));
  };
  return Object.keys(dependencies)
    .filter(isTheApp)
    .flatMap((name) => CODE_FOLDERS.map((folder) => tree.under(`node_modules/${name}${folder}`)));
}

function manifestIn(tree: SourceTree, folder: string): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(tree.read(`${folder}/package.json`)));
  } catch {
    return manifestSchema.parse({});
  }
}
