/** Specs count on the variables that their `webServer` gets, such as one that switches on a route for seeding. */
import { appVariables } from "./app-variables.ts";
import type { AppVariables, TargetConfig } from "./config.ts";
import type { Project } from "./load-project.ts";
import { isSpec, type Playable } from "./spec-test.ts";

/** The sandbox sets these itself. */
const SANDBOX_VARIABLE = /^(PORT|DATABASE_URL|PG[A-Z]+)$/;

/** They go under `app.env`, so every guard sees them. The usual address in a value becomes the app's. */
export function withServerVariables(project: Project, journey: Playable): Project {
  if (!isSpec(journey)) return project;
  const { url: usualUrl, env } = journey.server;
  const variables = Object.entries(env).filter(([name]) => !SANDBOX_VARIABLE.test(name));
  if (variables.length === 0) return project;

  const usualOrigin = usualUrl && new URL(usualUrl).origin;
  const moved = (value: string, url: string): string =>
    usualOrigin ? value.replaceAll(usualOrigin, new URL(url).origin) : value;
  const withThem = (target: TargetConfig): TargetConfig => {
    const env = ({ url }: { url: string }): AppVariables => ({
      ...Object.fromEntries(variables.map(([name, value]) => [name, moved(value, url)])),
      ...appVariables(target.app, url),
    });
    return target.app.command === undefined ? target : { ...target, app: { ...target.app, env } };
  };
  const targets = Object.entries(project.config.targets).map(([name, target]) => [name, withThem(target)]);
  return { ...project, config: { ...project.config, targets: Object.fromEntries(targets) } };
}
