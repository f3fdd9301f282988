/**
 * Every guess that Gauntlet makes from a name. A hint orders the work or backs up other evidence, and never drops any.
 * It matches whole words, the config's `hints` replaces its list, and the report lists each one that was used.
 */
import { split } from "change-case";
import pluralize from "pluralize";
import type { RowChange } from "./tables.ts";

export const DEFAULT_HINTS = {
  /** Tables that are swept first. */
  money:
    "payment payout order charge invoice refund ledger balance wallet stock inventory booking credit transfer".split(
      " ",
    ),
  /** Tables that are swept last, and get no drafted station. */
  bookkeeping: "session log audit attempt throttle flash cache heartbeat".split(" "),
  /** Columns that are tried first as the limit that two requests compete for. */
  limit: "cap capacity max maximum limit quota allowance seat slot place spot size stock copy ticket".split(" "),
  /** Fields and columns that hold what something costs. */
  price: "price total subtotal cost fee charge discount amount".split(" "),
  /** Fields that are asked about when they take a negative number, and those that are not. */
  unsigned: "quantity qty price amount cost stock count guest seat night tip".split(" "),
  signed: "adjust adjustment change correction delta difference offset".split(" "),
  /** Columns that other people's requests move while a form is open. */
  runningAmount: "stock inventory quantity qty balance credit remaining available left sold used".split(" "),
  /** Fields that say which version of a row a form was loaded from. */
  version: "version revision rev etag stamp".split(" "),
  /** Columns that may be asked about as the limit of an amount that rises. */
  ceiling: "limit max maximum capacity quota".split(" "),
  /** Limits that hold for each request by itself, and so are not asked about when two add up to more. */
  eachTime: "max maximum per each single".split(" "),
  /** Columns that may be asked about as the total of the rows that are there now. */
  total: "count num number n of total subtotal sum item cent balance".split(" "),
  /** Provider paths that do something, where others only answer a question. */
  providerAct: "order send message sms mail email ship shipment book booking subscribe subscription invoice".split(" "),
  /** Provider paths that move money. */
  providerPayment: "charge pay payment payout capture refund transfer debit".split(" "),
  /** Provider paths that only prepare a payment. */
  providerPreparation: "quote estimate verify verification status search token method intent session".split(" "),
  /** Columns that name a person, for telling that two actors were given one name. */
  identity: "name username nickname email login handle".split(" "),
  /** Text columns whose changes a check ought to defend. */
  status: "status state".split(" "),
  /** Statuses, columns and tables that say that something was taken back. */
  undoing: [
    ..."cancel cancelled canceled cancellation refund refunded return returned void voided reversed reversal".split(
      " ",
    ),
    ..."rejected declined withdrawn expired deleted removed storniert annulé annulée cancelado cancelada".split(" "),
  ],
  /** Statuses of a row that is not finished, and so may be validated only later. */
  draft: "draft autosave entwurf brouillon borrador".split(" "),
  /** Paths at which other services deliver their news. */
  webhook: "webhook hook callback ipn".split(" "),
  /** Words for a stretch of time that the world settles once. */
  period: "round week day period batch month cycle".split(" "),
};

export type Hint = keyof typeof DEFAULT_HINTS;

/** A name that was taken as a hint. */
export interface Guess {
  hint: Hint;
  name: string;
}

export class NameHints {
  readonly #words: Record<Hint, string[]>;
  readonly #used = new Map<string, Guess>();

  constructor(overrides: Partial<Record<Hint, string[]>> = {}) {
    this.#words = { ...DEFAULT_HINTS, ...overrides };
  }

  suggests(hint: Hint, name: string): boolean {
    const words = wordsIn(name);
    const matches = this.#words[hint].some((word) => wordsIn(word).every((part) => words.includes(part)));
    if (matches) this.#used.set(`${hint} ${name}`, { hint, name });
    return matches;
  }

  /** A status such as `cancelled`, or a flag or a time such as `refunded_at`. */
  saysUndone(column: string, value: string | null | undefined): boolean {
    // An amount such as `refunded_total` may be of a part only.
    if (!value || ["f", "false"].includes(value) || (value !== "1" && /^-?\d{1,8}(\.\d+)?$/.test(value))) return false;
    return (/^[\p{L}_-]+$/u.test(value) && this.suggests("undoing", value)) || this.suggests("undoing", column);
  }

  /** The columns that an update has set to say so. */
  undoneIn({ before, after }: RowChange): string[] {
    if (!before || !after) return [];
    return Object.keys(after).filter((name) => before[name] !== after[name] && this.saysUndone(name, after[name]));
  }

  wordsFor(hint: Hint): string[] {
    return this.#words[hint].flatMap(wordsIn);
  }

  get used(): Guess[] {
    return [...this.#used.values()];
  }
}

export function wordsIn(name: string): string[] {
  return split(name).map((word) => pluralize.singular(word.toLowerCase()));
}
