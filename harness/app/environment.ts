import type { Target } from "../project/target.ts";
import { connectionVariables } from "../stores/postgres/server/database-url.ts";

export type Environment = Record<string, string | undefined>;

/** What the app, its workers and `database.setup` get on top of Gauntlet's environment. The database has the last word. */
export function appEnvironment(target: Target, databaseUrl: string, instrumented: Environment = {}): Environment {
  return {
    ...target.app.env,
    ...(target.isolation === "throwaway" && { PGSSLMODE: "disable" }),
    ...instrumented,
    ...connectionVariables(instrumented.DATABASE_URL ?? databaseUrl),
  };
}
