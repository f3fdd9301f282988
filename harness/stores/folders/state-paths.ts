/** A rewind deletes whatever is new in a state folder, so a folder that people work in may not be one. */
import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Target } from "../../project/target.ts";
import { UsageError } from "../../support/errors.ts";
import { cacheFolder } from "../../support/process/cache-folder.ts";

const PROJECT_FOLDERS = ["journeys", "stations", "shadows", "reports", "src", "node_modules", "AUDIT.md"];
const SIGNS_OF_SOURCE = [".git", "node_modules", "package.json", "go.mod", "Gemfile", "pyproject.toml", "Cargo.toml"];

/** The target's state folders, with links resolved and none inside another. */
export function statePaths(target: Target): string[] {
  const root = realPath(target.root);
  const paths = (target.app.state ?? []).map((entry) => {
    const path = realPath(resolve(root, entry));
    const danger = dangerOf(path, root);
    if (!danger) return path;
    throw new UsageError({
      seen: `\`targets.${target.name}.app.state\` names "${entry}" (${path}), which ${danger}.`,
      why: "A rewind deletes and overwrites whatever changed in a state folder, whoever changed it.",
      fix: 'Name only folders that the app alone writes to, such as "uploads".',
    });
  });
  return [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && holds(other, path)));
}

function dangerOf(path: string, root: string): string | undefined {
  const home = realPath(homedir());
  if (holds(path, root)) return "holds the project itself";
  if ([home, tmpdir(), cacheFolder()].some((folder) => holds(path, realPath(folder)))) {
    return "holds the home, temporary or cache folder";
  }
  if (dirname(path) === home && root !== home && !basename(path).startsWith(".")) return "is one of your own folders";
  if (path.split(sep).includes(".git")) return "belongs to git";
  if (PROJECT_FOLDERS.some((name) => path === join(root, name))) return "is part of the project";
  const sign = SIGNS_OF_SOURCE.find((name) => existsSync(join(path, name)));
  return sign && `holds ${sign}, and so looks like source code`;
}

function holds(folder: string, path: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** Works for a path that does not exist yet, too. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}
