/**
 * Secrets are learned while a run goes, and taken out once before anything is written. Three nets overlap: values that
 * were learned (hidden wherever they turn up, however escaped), names (`password=`), and shapes (a bcrypt hash).
 */
import type { IncomingHttpHeaders } from "node:http";
import type { HistoryEvent, SqlEvent } from "../model/events.ts";
import type { TableChange } from "../model/tables.ts";
import type { SecretsConfig } from "../project/config.ts";
import { escapeRegExp } from "../support/text/escape.ts";
import { secretsInBody, secretsInEnvironment, secretsInHeaders, secretsInUrl } from "./carriers.ts";
import { type ColumnJudge, columnJudge, isOrdinary, isSecret, suspicionOf } from "./names.ts";
import { findByPattern, type Range } from "./patterns.ts";
import { REDACTED, redactData } from "./redact-data.ts";
import { StatementReader } from "./statements.ts";
import { MIN_VALUE_LENGTH, type Occurrence, ValueIndex } from "./value-index.ts";

const MAX_REMEMBERED_TEXTS = 20_000;
const MIN_TYPED_LENGTH = 4;

function hide(text: string, ranges: Range[]): string {
  let result = "";
  let copiedUpTo = 0;
  for (const { start, end } of ranges.sort((left, right) => left.start - right.start)) {
    if (start > copiedUpTo || result === "") result += text.slice(copiedUpTo, start) + REDACTED;
    copiedUpTo = Math.max(copiedUpTo, end);
  }
  return result + text.slice(copiedUpTo);
}

function wholeWord(value: string): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}])${escapeRegExp(value)}(?![\\p{L}\\p{N}])`, "gu");
}

/** The whole text, or a value in JSON, a form, a multipart body or an SQL literal. */
function wholeValue(value: string): RegExp {
  const inForm = new URLSearchParams({ "": value }).toString().slice(1);
  const spellings = [value, inForm].map(escapeRegExp).join("|");
  return new RegExp(`(?<=^|["'=]|": ?)(?:${spellings})(?=$|\\\\?["'&,}](?!:))`, "gm");
}

export class Secrets {
  readonly #values = new ValueIndex();
  /** Values from the config that are too short to hide inside other words. */
  readonly #declaredWords: RegExp[] = [];
  /** Passwords such as `sunshine`: hidden as a whole SQL parameter, and left alone in prose. */
  readonly #weakPasswords = new Set<string>();
  /** Short or ordinary text that was typed into a password field, such as a PIN: hidden wherever it is a whole value. */
  readonly #typed = new Map<string, RegExp>();
  readonly #judge: ColumnJudge;
  readonly #statements: StatementReader;

  constructor(config: SecretsConfig = {}) {
    this.#judge = columnJudge(config.columns ?? []);
    this.#statements = new StatementReader(this.#judge);
    for (const value of config.values ?? []) {
      if (value && value.length >= MIN_VALUE_LENGTH) this.#values.add(value);
      else if (value) this.#declaredWords.push(wholeWord(value));
    }
  }

  /** Hides `value` wherever it turns up, or only as an SQL parameter if it is ordinary enough to be other text too. */
  add(value: string | null | undefined): void {
    if (!value || value.length < MIN_VALUE_LENGTH) return;
    (isOrdinary(value) ? this.#weakPasswords : this.#values).add(value);
  }

  addTyped(value: string): void {
    this.add(value);
    const isHiddenEverywhere = value.length >= MIN_VALUE_LENGTH && !isOrdinary(value);
    if (!isHiddenEverywhere && value.length >= MIN_TYPED_LENGTH) this.#typed.set(value, wholeValue(value));
  }

  learnEnvironment(env: Record<string, string | undefined>): void {
    this.#addAll(secretsInEnvironment(env));
  }

  learnUrl(url: string): void {
    this.#addAll(secretsInUrl(url));
  }

  learnHeaders(headers: IncomingHttpHeaders): void {
    this.#addAll(secretsInHeaders(headers));
  }

  learnBody(contentType: string | null | undefined, text: string): void {
    this.#addAll(secretsInBody(contentType ?? "", text));
  }

  learnEvent(event: HistoryEvent): void {
    switch (event.kind) {
      case "request":
        this.learnUrl(event.url);
        this.learnBody("", event.body ?? "");
        break;
      case "outbound":
        this.learnUrl(event.path);
        this.learnHeaders(event.headers);
        this.learnBody(event.headers["content-type"], event.body);
        this.learnBody("", event.response);
        break;
      case "sql":
        for (const { value } of this.#statements.secretsIn(event.text, event.params)) this.add(value);
        break;
      case "mail":
        for (const link of event.links) this.learnUrl(link);
        break;
      case "span":
        for (const [name, value] of Object.entries(event.attributes)) {
          if (typeof value === "string" && isSecret(suspicionOf(name), value)) this.add(value);
        }
    }
  }

  learnChanges(changes: readonly TableChange[]): void {
    for (const { table, rows } of changes) {
      for (const image of rows.flatMap(({ before, after }) => [before, after])) {
        for (const [column, value] of Object.entries(image ?? {})) {
          if (value !== null && isSecret(this.#judge(table, column), value)) this.add(value);
        }
      }
    }
  }

  /** The learned values that `text` holds, plain or encoded. */
  foundIn(text: string): string[] {
    return [...new Set(this.#findKnown(text).map(({ value }) => value))];
  }

  redactText(text: string): string {
    return hide(text, this.#findAll(text));
  }

  /** A deep copy of JSON-like data with the secrets taken out. */
  redact<T>(value: T): T {
    // The same statements, routes and values come up thousands of times in one result.
    const remembered = new Map<string, string>();
    const text = (original: string): string => {
      let redacted = remembered.get(original);
      if (redacted === undefined) {
        if (remembered.size >= MAX_REMEMBERED_TEXTS) remembered.clear();
        redacted = this.redactText(original);
        remembered.set(original, redacted);
      }
      return redacted;
    };
    return redactData(value, {
      judge: this.#judge,
      text,
      label: (label) => hide(label, this.#findKnown(label)),
      statement: (event) => this.#redactStatement(event, text),
    }) as T;
  }

  #redactStatement(
    { text, params }: SqlEvent,
    redactText: (text: string) => string,
  ): Pick<SqlEvent, "text" | "params"> {
    const secrets = this.#statements.secretsIn(text, params);
    const literals = secrets.filter((secret) => "literal" in secret);
    const secretParams = new Set(secrets.map((secret) => ("param" in secret ? secret.param : -1)));
    return {
      text: literals.length === 0 ? redactText(text) : hide(text, [...literals, ...this.#findAll(text)]),
      params: params.map((param, index) => {
        if (param === null) return null;
        return secretParams.has(index) || this.#weakPasswords.has(param) ? REDACTED : redactText(param);
      }),
    };
  }

  #addAll(values: Iterable<string>): void {
    for (const value of values) this.add(value);
  }

  #findKnown(text: string): Occurrence[] {
    const found = this.#values.find(text);
    for (const word of this.#declaredWords) {
      for (const { index, 0: value } of text.matchAll(word))
        found.push({ start: index, end: index + value.length, value });
    }
    return found;
  }

  #findAll(text: string): Range[] {
    const typed = [...this.#typed.values()].flatMap((pattern) =>
      [...text.matchAll(pattern)].map(({ index, 0: value }) => ({ start: index, end: index + value.length })),
    );
    return [...this.#findKnown(text), ...typed, ...findByPattern(text)];
  }
}
