/** Writes down which tests there are and, if they ran, how they ended. */
import { writeFileSync } from "node:fs";
import type { FullConfig, Reporter, Suite, TestCase, TestError } from "playwright/types/testReporter";
import { type ListedProject, type ListedTest, type Outcome, readOrders } from "../protocol.ts";

export default class OutcomeReporter implements Reporter {
  readonly #errors: TestError[] = [];
  #projects: ListedProject[] = [];
  #tests: TestCase[] = [];

  onBegin(config: FullConfig, suite: Suite): void {
    this.#tests = suite.allTests();
    this.#projects = config.projects.map(({ name, use, metadata }) => ({
      name,
      browser: use.browserName ?? use.defaultBrowserType ?? "chromium",
      storageFile: typeof use.storageState === "string" ? use.storageState : undefined,
      ...metadata.gauntlet,
    }));
  }

  onError(error: TestError): void {
    this.#errors.push(error);
  }

  onEnd(): void {
    const outcome: Outcome = { projects: this.#projects, tests: this.#tests.map(listed), errors: this.#errors };
    writeFileSync(readOrders().outcomeFile, JSON.stringify(outcome));
  }
}

function listed(test: TestCase): ListedTest {
  const suites: Suite[] = [];
  for (let suite: Suite | undefined = test.parent; suite; suite = suite.parent) suites.unshift(suite);
  const [, project, file, ...groups] = suites;
  // Playwright has no public way to tell a group's mode.
  const serial = suites.find((suite) => Reflect.get(suite, "_parallelMode") === "serial");
  const result = test.results.at(-1);
  return {
    file: file?.location?.file ?? test.location.file,
    project: project?.title ?? "",
    titlePath: [...groups.map(({ title }) => title).filter(Boolean), test.title],
    tags: test.tags ?? [],
    isSkipped: test.expectedStatus !== "passed",
    serialGroup: serial && JSON.stringify([serial.titlePath(), serial.location]),
    status: result?.status,
    errors: result?.errors ?? [],
  };
}
