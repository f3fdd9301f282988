/** Users' TypeScript is run in this process, whatever kind of package it sits in. */
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { createJiti } from "jiti";
import { messageOf, UsageError } from "../support/errors.ts";
import { playwrightVersion } from "../support/find-browser.ts";
import * as authoring from "./authoring.ts";
import { placeIn } from "./places.ts";

export type Importer = (file: string) => Promise<Record<string, unknown>>;

export function createImporter(root: string): Importer {
  // `expect` has to be of the same Playwright as the page, and Playwright refuses to load two copies of it.
  const playwrightTest = (): object => ({ ...createRequire(import.meta.url)("playwright/test"), default: undefined });
  const jiti = createJiti(join(root, "gauntlet.config.ts"), {
    tsconfigPaths: true,
    interopDefault: true,
    virtualModules: {
      // The user's files get the copy of Gauntlet that is running, even when the project has none installed.
      "gauntlet-harness": authoring,
      get "@playwright/test"() {
        return playwrightTest();
      },
      get "playwright/test"() {
        return playwrightTest();
      },
    },
  });
  return async (file) => {
    try {
      return await jiti.import<Record<string, unknown>>(file);
    } catch (error) {
      throw loadFailure(root, file, error);
    }
  };
}

function loadFailure(root: string, file: string, error: unknown): UsageError {
  const [problem = ""] = messageOf(error).split("\n");
  const place =
    placeIn(root, `${messageOf(error)}\n${error instanceof Error ? error.stack : ""}`) ?? relative(root, file);
  const fix = problem.includes("@playwright/test second time")
    ? `Another version of Playwright is loaded in this process. Install @playwright/test@${playwrightVersion()}, as Gauntlet has.`
    : `Correct ${place}, and run the command again.`;
  return new UsageError({ seen: `${place} could not be loaded: ${problem.trim()}`, fix }, { cause: error });
}
