/**
 * Secrets are learned while a run goes, and taken out once before anything is written. Three nets overlap: values that
 * were learned (hidden wherever they turn up, however escaped), names (`password=`), and shapes (a bcrypt hash).
 * Other people's rows leave by the same door, where the database holds any.
 */
import type { IncomingHttpHeaders } from "node:http";
import type { HistoryEvent, SqlEvent } from "../model/events.ts";
import type { RowImage, TableChange, TableShape } from "../model/tables.ts";
import type { SecretsConfig } from "../project/config.ts";
import { escapeRegExp } from "../support/text/escape.ts";
import { secretsInBody, secretsInEnvironment, secretsInHeaders, secretsInUrl } from "./carriers.ts";
import { namedSecretsIn } from "./named-values.ts";
import { type ColumnJudge, columnJudge, isOrdinary, isSecret, suspicionOf } from "./names.ts";
import { type ColumnText, OtherPeople, PRIVATE } from "./other-people.ts";
import { findByPattern } from "./patterns.ts";
import { leavesRowOpen, unquoteData } from "./quoted-rows.ts";
import { ReadValues } from "./read-values.ts";
import { REDACTED, redactData, shownTexts } from "./redact-data.ts";
import { ShownOnce } from "./shown-once.ts";
import { StatementReader } from "./statements.ts";
import { MIN_VALUE_LENGTH, type Occurrence, type Range, ValueIndex } from "./value-index.ts";

const MAX_REMEMBERED_TEXTS = 20_000;
const MIN_TYPED_LENGTH = 4;
const MAX_ROW_LINES = 50;

function hide(text: string, ranges: Range[], mark: string = REDACTED): string {
  let result = "";
  let copiedUpTo = 0;
  for (const { start, end } of ranges.sort((left, right) => left.start - right.start)) {
    if (start > copiedUpTo || result === "") result += text.slice(copiedUpTo, start) + mark;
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
  /** Takes the rows that the app reads, where they may be other people's. */
  readonly read: ReadValues | undefined;
  readonly #values = new ValueIndex();
  /** Values from the config that are too short to hide inside other words. */
  readonly #declaredWords: RegExp[] = [];
  /** Passwords such as `sunshine`: hidden as a whole SQL parameter, and left alone in prose. */
  readonly #weakPasswords = new Set<string>();
  /** Short or ordinary text that was typed into a password field, such as a PIN: hidden wherever it is a whole value. */
  readonly #typed = new Map<string, RegExp>();
  readonly #judge: ColumnJudge;
  readonly #statements: StatementReader;
  readonly #shownOnce = new ShownOnce();
  readonly #others: OtherPeople | undefined;
  /** By process: how many lines of its log a failing row has taken so far. */
  readonly #openRows = new Map<string, number>();

  constructor(config: SecretsConfig = {}, { hidesOtherPeople = false } = {}) {
    this.#others = hidesOtherPeople ? new OtherPeople() : undefined;
    this.read = this.#others && new ReadValues(this.#others);
    this.#judge = columnJudge(config.columns ?? []);
    this.#statements = new StatementReader(this.#judge);
    for (const value of config.values ?? []) {
      if (value && value.length >= MIN_VALUE_LENGTH) this.#values.add(value);
      else if (value) this.#declaredWords.push(wholeWord(value));
    }
  }

  get hidesOtherPeople(): boolean {
    return this.#others !== undefined;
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
        this.read?.learnSent(event);
        for (const { value } of this.#statements.secretsIn(event.text, event.params)) this.add(value);
        break;
      case "log":
        this.#learnLogLine(event.process, event.text);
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

  learnOthersTexts(texts: readonly ColumnText[]): void {
    for (const { column, text } of texts) this.#others?.learnRead(column, text);
  }

  learnChanges(changes: readonly TableChange[]): void {
    this.#others?.learnChanges(changes);
    for (const { table, rows } of changes) {
      for (const { before, after } of rows) {
        for (const image of [before, after]) if (image) this.#learnRow(table, image);
        for (const [column, value] of Object.entries(after ?? {}))
          this.#shownOnce.learnCell(table, column, value ?? "");
      }
    }
  }

  learnTables(tables: readonly TableShape[]): void {
    this.#others?.learnTables(tables);
  }

  /** Takes rows that were there before the run. `arePersonal` says that they describe people or lead to them. */
  learnStored(table: string, rows: readonly RowImage[], arePersonal: boolean): void {
    for (const row of rows) {
      this.#learnRow(table, row);
      if (arePersonal) this.#others?.learnRow(table, row);
    }
  }

  /** Takes what a page or an answer showed. Call it once the changes that came with it have been learned. */
  learnShown(text: string): void {
    for (const key of this.#shownOnce.keysIn(text)) this.#values.add(key);
  }

  /** Every stretch of `text` that would be hidden, as it is written there. */
  hiddenIn(text: string): string[] {
    const ranges = [...this.#findAll(text), ...(this.#others?.findIn(text) ?? [])];
    return [...new Set(ranges.map(({ start, end }) => text.slice(start, end)))];
  }

  redactText(text: string): string {
    const plain = unquoteData(text, this.#others && PRIVATE);
    return this.#hideOthers(hide(plain, this.#findAll(plain)));
  }

  /** A deep copy of JSON-like data with the secrets taken out. */
  redact<T>(value: T): T {
    for (const shown of shownTexts(value)) this.learnShown(shown);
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
      others: this.#others,
      text,
      label: (label) => this.#redactLabel(label),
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
      text:
        literals.length === 0 ? redactText(text) : this.#hideOthers(hide(text, [...literals, ...this.#findAll(text)])),
      params: params.map((param, index) => {
        if (param === null) return null;
        return secretParams.has(index) || this.#weakPasswords.has(param) ? REDACTED : redactText(param);
      }),
    };
  }

  /** A learned rule's name quotes the values by which it picks its rows. */
  #redactLabel(label: string): string {
    const known = hide(label, this.#findKnown(label));
    return known.replace(/(?<= is (?:not )?')[^']+(?=')/g, (value) => this.#hideOthers(value));
  }

  #hideOthers(text: string): string {
    return this.#others ? hide(text, this.#others.findIn(text), PRIVATE) : text;
  }

  #learnRow(table: string, row: RowImage): void {
    for (const [column, value] of Object.entries(row)) {
      if (value !== null && isSecret(this.#judge(table, column), value)) this.add(value);
    }
    for (const column of namedSecretsIn(row)) this.#addNamed(row[column] ?? "");
  }

  /** A setting's value may be a switch, such as `true`, or a JSON string. */
  #addNamed(value: string): void {
    if (!/^(?:true|false|null|none)$/i.test(value)) this.addTyped(value.replace(/^"(.*)"$/s, "$1"));
  }

  #learnLogLine(process: string, line: string): void {
    const lines = this.#openRows.get(process) ?? 0;
    if (lines > 0 && line.trim().length >= MIN_VALUE_LENGTH) this.#values.add(line.trim());
    this.#openRows.set(process, lines < MAX_ROW_LINES && leavesRowOpen(line, lines > 0) ? lines + 1 : 0);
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
