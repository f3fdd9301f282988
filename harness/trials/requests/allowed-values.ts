/** Values that a control allows, and that tests seldom type. */
import type { FormControl } from "../../record/http/exchange.ts";
import { isWords } from "../../record/requests/cells.ts";
import { rounded } from "../effects/amounts.ts";
import type { Sort } from "./homes.ts";

const SAMPLES: Record<string, string> = { tel: "02079460123", url: "https://example.com/notes", date: "2041-03-15" };
const WORDS = "Lantern oil";
const SOME_NUMBER = 7;
const LONG_TEXT_CHARS = 600;
const DAY_MS = 24 * 3600 * 1000;
const CENT = 0.01;
const CENTS_SEARCHED = 500;

/** One that differs from what the control holds. */
export function anotherValue(control: FormControl, sort: Sort): string | undefined {
  const { type, value, options, maxLength, min, max } = control;
  if (sort === "tick") return value === "" ? "on" : "";
  if (sort === "choice") return options?.findLast((option) => option !== "" && !value.split("\n").includes(option));
  if (sort === "number") return anotherNumber(control)?.toString();
  if (sort === "day") {
    const next = value === "" ? (SAMPLES.date as string) : dayAfter(value);
    return next && next >= (min ?? next) && next <= (max ?? next) ? next : undefined;
  }
  if (value === "") return (SAMPLES[type] ?? WORDS).slice(0, maxLength);
  return isWords(value) && /\s/.test(value) ? `New ${value}`.slice(0, maxLength) : undefined;
}

/** Nothing, no tick or a zero, where the control holds something else. */
export function emptyValue({ value, required, options, min }: FormControl, sort: Sort): string | undefined {
  if (sort === "number") return Number(value) !== 0 && Number(min ?? 0) <= 0 ? "0" : undefined;
  if (value === "" || required) return undefined;
  return sort !== "choice" || options?.includes("") ? "" : undefined;
}

/** As long as the control says it may be, or as long as a few paragraphs. */
export function longText({ type, value, maxLength }: FormControl): string | undefined {
  const length = Math.min(maxLength ?? (type === "textarea" ? LONG_TEXT_CHARS : 0), LONG_TEXT_CHARS);
  if (length <= value.length || !isWords(value) || !/\s/.test(value)) return undefined;
  return `${value.trim().padEnd(length - 1, " and so on")}.`;
}

/** Where the control takes decimals: one with a fraction, just under what it holds. */
export function fraction(control: FormControl): string | undefined {
  const { value, step = value.includes(".") ? "any" : "1" } = control;
  const size = step === "any" ? CENT : Math.max(Number(step), CENT);
  const from = value === "" || Number(value) < 1 ? SOME_NUMBER : Number(value);
  const candidates = Array.from({ length: CENTS_SEARCHED }, (_, index) => rounded(from - (index + 1) * size)).filter(
    (one) => one > 0 && !Number.isInteger(one) && isWithin(one, control),
  );
  // In floating point 19.99 times 100 falls just short of 1999, so code that cuts the fraction off loses a cent.
  return (candidates.find((one) => Math.trunc(one * 100) !== Math.round(one * 100)) ?? candidates[0])?.toString();
}

/** A plain text field lets a comma through, and code that reads a number up to its first odd character keeps only the 1. */
export function withThousands({ type, value }: FormControl): string | undefined {
  return type === "text" && value !== "" ? `1,234${value.includes(".") ? ".50" : ""}` : undefined;
}

function anotherNumber(control: FormControl): number | undefined {
  const { value, min, max } = control;
  const step = Math.max(Number(control.step) || 1, 1);
  const near =
    value === "" ? [SOME_NUMBER * step, Number(min), Number(max)] : [Number(value) + step, Number(value) - step];
  return near.map(rounded).find((one) => one > 0 && isWithin(one, control));
}

function isWithin(number: number, { min, max }: FormControl): boolean {
  return number >= Number(min ?? number) && number <= Number(max ?? number);
}

function dayAfter(day: string): string | undefined {
  const time = Date.parse(day);
  return Number.isNaN(time) ? undefined : new Date(time + DAY_MS).toISOString().slice(0, day.length);
}
