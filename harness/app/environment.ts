import { appVariables } from "../project/app-variables.ts";
import { isCopy, type Target } from "../project/target.ts";
import { connectionVariables } from "../stores/postgres/server/database-url.ts";
import { withoutDemands } from "../stores/postgres/server/plain-connection.ts";
import { closedNetworkVariables } from "./guard/closed-network.ts";
import { confine } from "./guard/outside/confine.ts";
import { NOWHERE } from "./guard/outside/postgres.ts";
import { type Environment, visibleVariables } from "./guard/visible-variables.ts";

export type { Environment };

/**
 * What the app, its workers and `database.setup` get on top of Gauntlet's environment. The database has the last word.
 * It throws a Refusal where a command could not be kept from a database outside the sandbox.
 */
export async function appEnvironment(
  target: Target,
  databaseUrl: string,
  instrumented: Environment = {},
  appUrl?: string,
): Promise<Environment> {
  const sandbox = connectionVariables(instrumented.DATABASE_URL ?? databaseUrl);
  const isPlain = target.isolation === "throwaway" || sandbox.DATABASE_URL !== databaseUrl;
  const given = {
    ...appVariables(target.app, appUrl),
    ...(target.isolation === "throwaway" && { PGSSLMODE: "disable" }),
    ...(isPlain && withoutDemands(visibleVariables(target).map(({ name }) => name))),
    ...(isCopy(target) && closedNetworkVariables(target, sandbox.PGHOST ?? "")),
    ...instrumented,
    ...sandbox,
  };
  return { ...given, ...(await confine(target)).variables(given), ...sandbox };
}

/** For a provider's stand-in, which starts before there is a sandbox and so gets no database at all. */
export async function standInEnvironment(target: Target): Promise<Environment> {
  const nowhere = connectionVariables(NOWHERE);
  return { ...(await confine(target)).variables(nowhere), ...nowhere };
}
