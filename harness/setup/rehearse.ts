import { openSandbox } from "../app/open-sandbox.ts";
import type { Sandbox } from "../app/sandbox.ts";
import { startObservers } from "../record/start-observers.ts";
import { IncompleteRestore } from "../stores/restores.ts";
import { Teardown } from "../support/process/teardown.ts";
import type { Setting } from "../sweep/setting.ts";

/** Puts a throwaway target up as a sweep would, with no browser, and takes it down again. Many apps migrate as they boot. */
export async function rehearse<T>(setting: Setting, use: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  const { target, secrets, progress, signal } = setting;
  const record = (): void => {};
  const teardown = new Teardown();
  try {
    const observers = await startObservers({ target, record, secrets, signal });
    teardown.add(() => observers.close());
    const sandbox = await openSandbox({
      target,
      instrument: observers.instrument,
      record,
      progress: progress.say,
      announce: progress.done,
      signal,
    });
    teardown.add(() => sandbox.close());
    const value = await use(sandbox);
    const restore = await sandbox.close();
    if (restore.status === "incomplete") throw new IncompleteRestore("The restore is incomplete.", restore);
    return value;
  } finally {
    await teardown.run();
  }
}
