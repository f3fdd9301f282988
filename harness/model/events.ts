/**
 * The history: everything that a run saw, as typed events on one clock. Drivers and observers write it,
 * and the judge reads it. An event is recorded when it ends, and `at` is when it began.
 */

interface BaseEvent {
  at: number;
  /** Set when the event belongs to a trace that one of the run's requests began. */
  traceId?: string;
  /** How many alike events this one stands for, once they are folded. */
  repeats?: number;
  /** Polling and cron noise: it goes on whatever the actor does. */
  background?: boolean;
}

export type Protocol = "graphql" | "trpc" | "json-rpc" | "server-action";

/** An error that an answer reports although its status says success. */
export interface AnswerError {
  message: string;
  /** The app broke, as with a 5xx. Otherwise it refused, as with a 4xx. */
  unexpected: boolean;
}

/** A request from the browser or from `request`. */
export interface RequestEvent extends BaseEvent {
  kind: "request";
  method: string;
  url: string;
  /** The method and path with ids taken out, and any operation: `POST /orders/:id/refund`, `POST /api addPayment`. */
  route: string;
  protocol?: Protocol;
  /** It only reads, whatever its method, as a GraphQL query does. */
  readsOnly?: boolean;
  /** Null when no answer came. */
  status: number | null;
  durationMs: number;
  /** An image, a script, a style sheet or a font. */
  asset: boolean;
  /** The start of a text body. */
  body?: string;
  failure?: string;
  error?: AnswerError;
}

export interface BrowserEvent extends BaseEvent {
  kind: "browser";
  type: "console" | "page-error" | "dialog" | "download" | "popup" | "blocked";
  level: "info" | "warning" | "error";
  text: string;
}

export interface SqlError {
  /** SQLSTATE, where the source gives it. */
  code: string | null;
  message: string;
}

/** The process of the statements that a Playwright spec sends by itself. They are not the app's. */
export const SPEC_PROCESS = "playwright test";

export interface SqlEvent extends BaseEvent {
  kind: "sql";
  /** `app`, or a worker's name. */
  process: string;
  connection: number;
  /** The same for all statements of one transaction, and unique within the run. */
  transaction: number;
  text: string;
  params: (string | null)[];
  durationMs: number;
  /** The server's command tag without its counts: `SELECT`, `INSERT`, `COMMIT`, `ROLLBACK`. Null on an error. */
  command: string | null;
  rows: number | null;
  error?: SqlError;
}

export interface SpanEvent extends BaseEvent {
  kind: "span";
  traceId: string;
  spanId: string;
  parentId: string | null;
  service: string;
  name: string;
  durationMs: number;
  attributes: Record<string, string | number | boolean>;
  error?: string;
}

/** A call from the app to a provider. */
export interface OutboundEvent extends BaseEvent {
  kind: "outbound";
  provider: string;
  method: string;
  /** With its query. */
  path: string;
  headers: Record<string, string>;
  body: string;
  /** What the provider answered, even if an injected fault kept that from the app. Null when it was never reached. */
  status: number | null;
  response: string;
  durationMs: number;
  fault?: ProviderFault;
}

/** `fails` answers 503 without reaching the provider. `lost` lets the provider act, then drops the connection. */
export type ProviderFault = "slow" | "fails" | "lost";

export interface MailEvent extends BaseEvent {
  kind: "mail";
  from: string;
  to: string[];
  subject: string;
  text: string;
  html: string;
  links: string[];
}

/** A job was put into a Redis queue. */
export interface JobEvent extends BaseEvent {
  kind: "job";
  queue: string;
  /** Empty where the library does not give one. */
  name: string;
  library: string;
}

export interface LogEvent extends BaseEvent {
  kind: "log";
  /** `app`, `postgres`, or a worker's name. */
  process: string;
  text: string;
  /** Set when the line reports a database error. */
  error?: SqlError;
}

/** How a log line starts when, on a copy, a call to another machine was stopped. The host follows. */
export const REFUSED_CALL = "Gauntlet refused the app's call to";

export interface ExitEvent extends BaseEvent {
  kind: "exit";
  process: string;
  /** The exit code or the signal. */
  status: string;
  logTail: string;
}

export type HistoryEvent =
  RequestEvent | BrowserEvent | SqlEvent | SpanEvent | OutboundEvent | MailEvent | JobEvent | LogEvent | ExitEvent;

export type Recorder = (event: HistoryEvent) => void;
