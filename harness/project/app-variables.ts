/** `app.env` is an object, or a function of the app's address. Everything reads it through here. */
import { z } from "zod";
import { messageOf, UsageError } from "../support/errors.ts";
import type { AppConfig, AppVariables } from "./config.ts";

/** For what reads the variables before the app has a port, as the guards do. */
const NO_ADDRESS_YET = "http://localhost:1";

export const variablesSchema = z.record(z.string(), z.string().optional());

const answers = new WeakMap<AppConfig, Map<string, AppVariables>>();

/** The function is called once for each address, so a secret that it makes up is the same in every process. */
export function appVariables(app: AppConfig, url: string = app.url ?? NO_ADDRESS_YET): AppVariables {
  const { env = {} } = app;
  if (typeof env !== "function") return env;
  const byUrl = answers.get(app) ?? new Map<string, AppVariables>();
  const variables = byUrl.get(url) ?? checked(() => env({ url }));
  answers.set(app, byUrl.set(url, variables));
  return variables;
}

function checked(call: () => unknown): AppVariables {
  const fix = "Return an object of strings, with no `async`, as in `({ url }) => ({ AUTH_URL: url })`.";
  let given: unknown;
  try {
    given = call();
  } catch (cause) {
    throw new UsageError({ seen: `The function \`app.env\` threw: ${messageOf(cause)}`, fix }, { cause });
  }
  const { data, error } = variablesSchema.safeParse(given);
  if (data) return data;
  const name = error.issues[0]?.path[0];
  const what = name === undefined ? "no plain object" : `a value for ${String(name)} that is not a string`;
  throw new UsageError({ seen: `The function \`app.env\` returned ${what}.`, fix });
}
