/**
 * A saved login belongs to the address where it was saved, such as localhost:3000. An app that Gauntlet starts gets a
 * new port each time, so what was saved for this machine is moved to where the app is now.
 */
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { BrowserContextOptions } from "playwright";
import { z } from "zod";
import { LOOPBACK } from "../../record/http/origins.ts";
import { UsageError } from "../../support/errors.ts";

type StorageState = Exclude<BrowserContextOptions["storageState"], string | undefined>;

const outline = z.looseObject({
  cookies: z.array(z.looseObject({ domain: z.string().optional() })).default([]),
  origins: z.array(z.looseObject({ origin: z.url() })).default([]),
});

/** A path is relative to `root`. */
export async function storageStateFor(
  given: BrowserContextOptions["storageState"],
  { root, appUrl }: { root: string; appUrl: string },
  setting = "browser.context",
): Promise<StorageState | undefined> {
  if (given === undefined) return undefined;
  const state = await readState(given, root, setting);
  const app = new URL(appUrl);
  if (!LOOPBACK.has(app.hostname)) return state;

  const cookies = state.cookies.map((cookie) =>
    LOOPBACK.has(cookie.domain?.replace(/^\./, "")) ? { ...cookie, domain: app.hostname } : cookie,
  );
  const local = state.origins.filter(({ origin }) => LOOPBACK.has(new URL(origin).hostname));
  const saved = local.find(({ origin }) => origin === app.origin) ?? local[0];
  return {
    ...state,
    cookies,
    origins: state.origins.map((one) => (one === saved ? { ...one, origin: app.origin } : one)),
  };
}

async function readState(given: string | StorageState, root: string, setting: string): Promise<StorageState> {
  try {
    const stored =
      typeof given === "string" ? JSON.parse(new TextDecoder().decode(await readFile(resolve(root, given)))) : given;
    return outline.parse(stored) as unknown as StorageState;
  } catch (error) {
    // A parser's message would quote the file, which is full of credentials.
    const problem = (error as NodeJS.ErrnoException).code ? "cannot be read" : "is not a saved storage state";
    throw new UsageError({
      seen: `\`${setting}.storageState\`${typeof given === "string" ? ` (${resolve(root, given)})` : ""} ${problem}.`,
      fix: "Save one with `context.storageState({ path })`, and give its path relative to the config.",
    });
  }
}
