import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { makeProject, REPO } from "../support/project.ts";

/** The market, with Playwright installed. It has the specs in market/, unless it is given files of its own. */
export function marketWith(files?: Record<string, string>) {
  const project = makeProject();
  for (const part of ["app", "flaws.json", "gauntlet.config.ts"])
    cpSync(join(REPO, "fixtures/market", part), join(project.root, part), { recursive: true });
  symlinkSync(join(REPO, "node_modules/@playwright"), join(project.root, "node_modules/@playwright"));
  if (!files) cpSync(join(import.meta.dirname, "market"), project.root, { recursive: true });
  // Only the app is made of ES modules, so that both kinds of Playwright config get used.
  project.write(files ? "app/package.json" : "package.json", '{ "type": "module" }');
  for (const [path, text] of Object.entries(files ?? {})) project.write(path, text);

  const sweep = async (args: string[], env = {}) => {
    const { stdout, all } = await project.gauntlet(["sweep", "--json", "--seed", "1", ...args], env);
    if (!stdout) throw new Error(all);
    return [JSON.parse(stdout)].flat();
  };
  return { ...project, sweep };
}

export const titlesOf = (result) => result.steps.map(({ title }) => title);
export const trialsOf = (result) => result.stations.flatMap(({ trials }) => trials);
