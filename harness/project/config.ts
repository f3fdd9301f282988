/** What a user writes in `gauntlet.config.ts`. Commands run in that file's folder and inherit the environment. */

import type { BrowserContextOptions } from "playwright";
import type { Hint } from "../model/name-hints.ts";

export interface Config {
  /** The first target is the default. */
  targets: Record<string, TargetConfig>;
  /** Playwright spec files, or folders of them, that a plain `sweep` plays beside the journeys. */
  specs?: string[];
  browser?: BrowserConfig;
  secrets?: SecretsConfig;
  /** Replaces a list of words that Gauntlet takes as a hint in a name. */
  hints?: Partial<Record<Hint, string[]>>;
  /** `keep` is how many runs keep their screenshots and reports. Older runs keep only their diary. Default: all. */
  reports?: { keep?: number };
}

export interface TargetConfig {
  app: AppConfig;
  database: DatabaseConfig;
  /** Starts a throwaway Redis, which is rewound with the rows. `true` gives it as REDIS_URL; `env` names another variable. */
  redis?: boolean | { env: string };
  /** Services that the app calls over HTTP, by a name of your choice. */
  providers?: Record<string, ProviderConfig>;
  /** Catches mail. `true` sets SMTP_URL, SMTP_HOST and SMTP_PORT; an object gives the app's own variable names. */
  mail?: boolean | MailConfig;
  /** Somebody else, for a journey that signs in as one fixed user. */
  secondUser?: {
    /** What the journey types to sign in, with the second user's value for each: `{ "ann@example.com": "bob@example.com" }`. */
    signIn?: Record<string, string>;
    /** The second user's saved login, as a path relative to the config. */
    storageState?: string;
  };
  /** Commands that follow a log, for a target that Gauntlet does not start. */
  logs?: { app?: string; postgres?: string };
  allow?: {
    /** Origins, beside the app's own, that the browser may navigate and write to. */
    origins?: string[];
    /** Lets `global` steps run on a shared database. */
    global?: boolean;
    /** Files that name a database outside the sandbox, which none of the target's commands uses. */
    addressesIn?: string[];
    /** Hosts that the app may still call on a copy. */
    hosts?: string[];
    /** Lets the app use a Redis outside the sandbox. Its keys are neither rewound nor put back. */
    outsideRedis?: boolean;
  };
  settle?: {
    /** How long after a click a write may still land. Default: 2,000. */
    lateWriteMs?: number;
    /** The longest that a step, or one browser action in it, may take to go quiet. Default: 15,000. */
    timeoutMs?: number;
    /** The longest that a step's own code may run. Default: 120,000. */
    stepTimeoutMs?: number;
  };
}

export interface AppConfig {
  /** Starts the app, with PORT and DATABASE_URL set. */
  command?: string;
  /** Where the app answers. With `command`, give it only when the app cannot take its port from PORT. */
  url?: string | undefined;
  /** A command that empties the app's in-memory state after a rewind, in place of a restart. It gets `APP_URL`. */
  reset?: string;
  /** A path that answers once the app is up. Default: `/`. */
  ready?: string;
  /** Default: 60,000. */
  readyTimeoutMs?: number;
  /** Folders that are restored along with the database. */
  state?: string[];
  /** More processes to run beside the app, such as a queue worker, by name. */
  workers?: Record<string, string>;
  /** Added to the environment of the app, its workers and `database.setup`. A function gets the app's address. */
  env?: AppVariables | ((app: { url: string }) => AppVariables);
}

export type AppVariables = Record<string, string | undefined>;

export interface DatabaseConfig {
  /** Runs once on a new throwaway database, with DATABASE_URL set. */
  setup?: string;
  /** A pg_dump file that a throwaway database starts from, before `setup`. */
  dump?: string;
  /** A marked database, of which a throwaway starts as a copy, before `setup`. It is only read. */
  copyOf?: string | undefined;
  /** On a copy, the role that the app signs in as. Default: the one in `copyOf` if it may write, or else the tables' owner. */
  role?: string;
  /** Runs the throwaway database in this container image. */
  image?: string;
  /** An existing database. If this key is present at all, the target is never a throwaway. */
  url?: string | undefined;
  /** Nobody else uses this database during a run, so all of it may be rewound. */
  exclusive?: boolean;
  /** On an exclusive database, more roles or programs (`application_name`) that are the app's. `*` matches any text. */
  writers?: string[];
  /** The column, or columns, where an actor's email or name lands: `"users.email"`. */
  actors?: string | string[];
  /** Tables whose rows never matter, such as a cache. Trials do not compare them. */
  scratch?: string[];
  /** Columns that others change too. They are moved back by the run's own delta. */
  counters?: string[];
  /** References that have no foreign key: `{ "orders.user_id": "users.id" }`. */
  links?: Record<string, string>;
  /** Tables whose rows belong to their parent, whoever wrote them: `"order_events"`, or `"likes.user_id"` to say which. */
  parts?: string[];
}

export interface MailConfig {
  url?: string;
  host?: string;
  port?: string;
  /** `false` offers no TLS, for a client that reads neither SSL_CERT_FILE nor NODE_EXTRA_CA_CERTS. */
  starttls?: boolean;
}

export interface ProviderConfig {
  /** The environment variable from which the app reads the provider's base URL. */
  env: string;
  /** The provider's sandbox. Give this or `command`. */
  url?: string | undefined;
  /** Starts a stand-in, with PORT set. */
  command?: string;
}

export interface BrowserConfig {
  /** Default: `"chromium"`. */
  name?: "chromium" | "firefox" | "webkit";
  /** One of Playwright's devices, such as `"Pixel 7"`. */
  device?: string;
  /** Playwright's own context options: `storageState`, `locale`, `viewport` and the rest. */
  context?: Omit<BrowserContextOptions, "baseURL" | "proxy">;
  /** An installed browser, by Playwright's name for it: `"chrome"` or `"msedge"`. */
  channel?: string;
  executablePath?: string | undefined;
  /** The `ws://` address of a remote Playwright server. */
  endpoint?: string | undefined;
}

export interface SecretsConfig {
  /** More columns to hide, as `table.column`. */
  columns?: string[];
  /** More values to hide. */
  values?: (string | undefined)[];
}

export function defineConfig(config: Config): Config {
  return config;
}
