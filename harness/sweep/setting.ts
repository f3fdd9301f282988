/** What every command that runs checks starts from: a project, a target, and a way to keep secrets out of its output. */
import { visibleVariables } from "../app/guard/visible-variables.ts";
import { watchBranches } from "../checks/shadow-control.ts";
import type { Progress } from "../model/progress.ts";
import { loadProject, type Project } from "../project/load-project.ts";
import { chooseTarget, type Target } from "../project/target.ts";
import { Secrets } from "../secrets/secrets.ts";
import { GauntletError, UsageError } from "../support/errors.ts";
import { type CommonOptions, SILENT } from "./options.ts";

export interface Setting {
  project: Project;
  target: Target;
  secrets: Secrets;
  progress: Progress;
  signal: AbortSignal;
}

/** Only a throwaway that starts empty is known to hold no real person's rows. */
function isSeeded({ isolation, database }: Target): boolean {
  return isolation === "throwaway" && !database.dump && !("copyOf" in database);
}

export function openProject({ config, progress = SILENT }: CommonOptions): Promise<Project> {
  if (![progress.say, progress.done, progress.stop].every((method) => typeof method === "function"))
    throw new UsageError({
      seen: "`progress` lacks one of the functions `say`, `done` and `stop`.",
      fix: "To print each line that stays, pass `{ say() {}, done: console.log, stop() {} }`.",
    });
  // V8 counts branches only in code that it compiles afterwards.
  watchBranches();
  return loadProject(config);
}

/** Runs `use`, and takes the secrets out of its progress lines and of any error that it throws. */
export async function inSetting<T>(
  project: Project,
  options: CommonOptions & { needsApp?: boolean },
  use: (setting: Setting) => Promise<T>,
): Promise<T> {
  const target = chooseTarget(project, options.target, options);
  const secrets = new Secrets(project.config.secrets, { hidesOtherPeople: !isSeeded(target) });
  for (const { name, value } of visibleVariables(target)) secrets.learnEnvironment({ [name]: value });
  for (const url of [target.database.url, target.database.copyOf, target.app.url]) if (url) secrets.learnUrl(url);
  for (const { password } of [project.config.browser?.context?.httpCredentials ?? []].flat()) secrets.add(password);

  const shown = options.progress ?? SILENT;
  const progress: Progress = {
    say: (message) => shown.say(secrets.redactText(message)),
    done: (line) => shown.done(secrets.redactText(line)),
    stop: () => shown.stop(),
  };
  try {
    return await use({ project, target, secrets, progress, signal: options.signal ?? new AbortController().signal });
  } catch (error) {
    if (error instanceof Error) error.message = secrets.redactText(error.message);
    if (error instanceof Error && !(error instanceof GauntletError))
      error.stack = secrets.redactText(error.stack ?? "");
    throw error;
  }
}
