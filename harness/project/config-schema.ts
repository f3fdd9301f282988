import { z } from "zod";
import { DEFAULT_HINTS } from "../model/name-hints.ts";
import { variablesSchema } from "./app-variables.ts";
import type { BrowserConfig } from "./config.ts";
import { exactly } from "./validate.ts";

const text = z.string().min(1, "It must not be empty.");
const column = z.string().regex(/.\../, 'Write it as "table.column".');
const variable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'Give the name of an environment variable, such as "PAYMENTS_URL".');
const milliseconds = z.int().min(0, "It must not be negative.");
const origin = z.url({ protocol: /^https?$/, error: 'Give an origin, such as "https://login.example.test".' });

const app = exactly({
  command: text.optional(),
  url: z.string().optional(),
  ready: z.string().startsWith("/", 'Give a path, such as "/health".').optional(),
  reset: text.optional(),
  readyTimeoutMs: milliseconds.optional(),
  state: z.array(text).optional(),
  workers: z.record(text, text).optional(),
  env: z
    .union([variablesSchema, z.function()], "Give it an object of strings, or a function that returns one.")
    .optional(),
})
  .refine(
    (given) => given.command !== undefined || "url" in given,
    "Give it a `command` that starts the app, or its `url`.",
  )
  .refine(
    (given) => given.reset === undefined || given.command !== undefined,
    "`reset` stands in for a restart, so it needs a `command`.",
  );

const database = exactly({
  setup: text.optional(),
  dump: text.optional(),
  copyOf: z.string().optional(),
  role: text.optional(),
  image: text.optional(),
  url: z.string().optional(),
  exclusive: z.boolean().optional(),
  writers: z.array(text).optional(),
  actors: z.union([column, z.array(column)], 'Write it as "table.column", or a list of those.').optional(),
  scratch: z.array(text).optional(),
  counters: z.array(column).optional(),
  links: z.record(column, column).optional(),
  parts: z.array(text).optional(),
})
  .refine(
    (given) => !("url" in given && (given.setup ?? given.dump ?? given.image)),
    "`setup`, `dump` and `image` make a throwaway database, and `url` names an existing one. Keep one or the other.",
  )
  .refine(
    (given) => !("copyOf" in given && ("url" in given || given.dump !== undefined)),
    "`copyOf`, `dump` and `url` each say where the rows come from. Keep one of them.",
  )
  .refine((given) => given.role === undefined || "copyOf" in given, "`role` is for a copy, so it needs `copyOf`.");

const provider = exactly({ env: variable, url: z.string().optional(), command: text.optional() }).refine(
  (given) => "url" in given !== (given.command !== undefined),
  "Give it either the `url` of the provider's sandbox or a `command` that starts a stand-in.",
);

const mailVariables = exactly({
  url: variable.optional(),
  host: variable.optional(),
  port: variable.optional(),
  starttls: z.boolean().optional(),
});

const target = exactly({
  app,
  database,
  redis: z.union([z.boolean(), exactly({ env: variable })], 'Give it true, or { env: "QUEUE_URL" }.').optional(),
  providers: z.record(text, provider).optional(),
  mail: z.union([z.boolean(), mailVariables], "Give it true, or the names of the app's SMTP variables.").optional(),
  secondUser: exactly({ signIn: z.record(text, text).optional(), storageState: text.optional() })
    .refine(
      ({ signIn = {}, storageState }) => storageState !== undefined || Object.keys(signIn).length > 0,
      "Give it `signIn`, with the second user's value for each one that the journey types, or their `storageState`.",
    )
    .optional(),
  logs: exactly({ app: text.optional(), postgres: text.optional() }).optional(),
  allow: exactly({
    origins: z.array(origin).optional(),
    global: z.boolean().optional(),
    addressesIn: z.array(text).optional(),
    hosts: z
      .array(z.string().regex(/^[\w-]+(\.[\w-]+)*$/, 'Give a host name alone, such as "fonts.example.com".'))
      .optional(),
    outsideRedis: z.boolean().optional(),
  }).optional(),
  settle: exactly({
    lateWriteMs: milliseconds.optional(),
    timeoutMs: milliseconds.positive().optional(),
    stepTimeoutMs: milliseconds.positive().optional(),
  }).optional(),
})
  .refine(
    (given) => given.app.command !== undefined || "url" in given.database,
    "An app that is already running cannot use a throwaway database. Add `app.command`, or give `database.url`.",
  )
  .refine(
    (given) => !given.redis || given.app.command !== undefined,
    "An app that is already running cannot use a throwaway Redis. Add `app.command`, or take `redis` out.",
  )
  .refine(
    (given) => !(given.redis && given.allow?.outsideRedis),
    "`redis` starts a throwaway Redis, and `allow.outsideRedis` leaves the app on its own. Keep one or the other.",
  );

/** Playwright judges the values, but it would pass over a misspelt key in silence. */
const passedOn = z.unknown().optional();
const context = exactly({
  acceptDownloads: passedOn,
  bypassCSP: passedOn,
  clientCertificates: passedOn,
  colorScheme: passedOn,
  contrast: passedOn,
  deviceScaleFactor: passedOn,
  extraHTTPHeaders: passedOn,
  forcedColors: passedOn,
  geolocation: passedOn,
  hasTouch: passedOn,
  httpCredentials: passedOn,
  ignoreHTTPSErrors: passedOn,
  isMobile: passedOn,
  javaScriptEnabled: passedOn,
  locale: passedOn,
  locateOnlyVisible: passedOn,
  logger: passedOn,
  offline: passedOn,
  permissions: passedOn,
  recordHar: passedOn,
  recordVideo: passedOn,
  reducedMotion: passedOn,
  screen: passedOn,
  serviceWorkers: passedOn,
  storageState: passedOn,
  strictSelectors: passedOn,
  timezoneId: passedOn,
  userAgent: passedOn,
  viewport: passedOn,
  // It comes along when one of Playwright's devices is spread here.
  defaultBrowserType: passedOn,
} satisfies Record<keyof NonNullable<BrowserConfig["context"]> | "defaultBrowserType", z.ZodType>);

export const configSchema = exactly({
  targets: z.record(text, target).refine((all) => Object.keys(all).length > 0, "Add a target, such as `local`."),
  specs: z.array(text).optional(),
  hints: exactly(
    Object.fromEntries(Object.keys(DEFAULT_HINTS).map((hint) => [hint, z.array(text).optional()])),
  ).optional(),
  browser: exactly({
    name: z.enum(["chromium", "firefox", "webkit"]).optional(),
    device: text.optional(),
    context: context.optional(),
    channel: text.optional(),
    executablePath: z.string().optional(),
    endpoint: z
      .string()
      .regex(/^((ws|http)s?:\/\/.+)?$/, 'Give the address of a Playwright server, such as "ws://browser:3000/".')
      .optional(),
  }).optional(),
  secrets: exactly({
    columns: z.array(column).optional(),
    values: z.array(z.string().optional()).optional(),
  }).optional(),
  reports: exactly({ keep: z.int().min(1, "Keep at least 1.").optional() }).optional(),
});
