/** A spec may seed or empty tables by itself. It must do so in the sandbox, and never where other people have rows. */
import { SPEC_PROCESS } from "../model/events.ts";
import { APPLICATION_NAME } from "../stores/postgres/server/db.ts";
import { appEnvironment, type Environment, standInEnvironment } from "./environment.ts";
import type { SandboxOptions } from "./sandbox.ts";

interface Surroundings extends Pick<SandboxOptions, "target" | "instrument"> {
  appUrl: string;
}

export async function specEnvironment(
  { target, instrument, appUrl }: Surroundings,
  databaseUrl: string,
): Promise<Environment> {
  const port = { PORT: new URL(appUrl).port || undefined };
  if (target.isolation === "shared") return { ...(await standInEnvironment(target)), ...port };
  const instrumented = await instrument(SPEC_PROCESS, databaseUrl);
  // By this name the journal knows the writes for the journey's own.
  const url = instrumented.DATABASE_URL ?? databaseUrl;
  const named = `${url}${url.includes("?") ? "&" : "?"}application_name=${APPLICATION_NAME}`;
  const variables = { ...instrumented, DATABASE_URL: named, PGAPPNAME: APPLICATION_NAME };
  return { ...(await appEnvironment(target, databaseUrl, variables, appUrl)), ...port };
}
