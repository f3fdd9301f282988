/**
 * One spelling for each date, time and interval, to the microsecond, whatever the machine's zone.
 * Text that is none of these, such as `infinity`, is left as it is.
 */

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d+))?)? ?(?:Z|([+-])(\d\d):?(\d\d)?:?(\d\d)?)?$/;
const SPELT_IN_UTC = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d*[1-9])?(?:\+00)?$/;
const CLOCK = /^(\d\d:\d\d)(:\d\d)?(?:\.(\d+))?$/;
const INTERVAL_PART = /([+-]?)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?|([+-]?\d+(?:\.\d+)?) *([a-z]+?)s?\b/g;
const DAY_SECONDS = 86_400;

/** As Postgres compares intervals: a month is 30 days. */
const UNIT_SECONDS = new Map([
  ["year", 360 * DAY_SECONDS],
  ["mon", 30 * DAY_SECONDS],
  ["month", 30 * DAY_SECONDS],
  ["week", 7 * DAY_SECONDS],
  ["day", DAY_SECONDS],
  ["hour", 3600],
  ["min", 60],
  ["minute", 60],
  ["sec", 1],
  ["second", 1],
  ["millisecond", 0.001],
]);

function fractionOf(digits: string = ""): string {
  const significant = digits.replace(/0+$/, "");
  return significant && `.${significant}`;
}

function secondsOf(sign: string | undefined, hours = "0", minutes = "0", seconds = "0"): number {
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

function parseTimestamp(text: string): { wholeMs: number; fraction: string } | null {
  const match = TIMESTAMP.exec(text);
  if (!match) return null;
  const [, date, clock = "00:00", seconds = ":00", fraction, sign, ...offset] = match;
  const wholeMs = Date.parse(`${date}T${clock}${seconds}Z`) - secondsOf(sign, ...offset) * 1000;
  return Number.isNaN(wholeMs) ? null : { wholeMs, fraction: fractionOf(fraction) };
}

/** The time in UTC, followed by `zone`. Text without a zone is taken to be in UTC. */
export function spellTimestamp(text: string, zone: "" | "+00"): string {
  if (SPELT_IN_UTC.test(text) && text.endsWith("+00") === (zone !== "")) return text;
  const time = parseTimestamp(text);
  if (!time) return text;
  return `${new Date(time.wholeMs).toISOString().slice(0, -5).replace("T", " ")}${time.fraction}${zone}`;
}

export function epochMs(text: string): number | null {
  const time = parseTimestamp(text);
  return time && time.wholeMs + Number(`${time.fraction || 0}e3`);
}

export function spellDate(text: string): string {
  return text.length === 10 ? text : (TIMESTAMP.exec(text)?.[1] ?? text);
}

/** `new Date(2026, 0, 5)` and `new Date("2026-01-05")` both mean the fifth, in every zone. */
export function dayOf(date: Date): string {
  const isLocalMidnight = new Date(date).setHours(0, 0, 0, 0) === date.getTime();
  const day = isLocalMidnight ? new Date(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate())) : date;
  return day.toISOString().slice(0, 10);
}

export function spellClock(text: string): string {
  const match = CLOCK.exec(text);
  return match ? `${match[1]}${match[2] ?? ":00"}${fractionOf(match[3])}` : text;
}

export function spellInterval(text: string): string {
  let total = 0;
  const unread = text.replace(INTERVAL_PART, (_part, sign, hours, minutes, seconds, amount, unit) => {
    total += unit ? Number(amount) * (UNIT_SECONDS.get(unit) ?? Number.NaN) : secondsOf(sign, hours, minutes, seconds);
    return "";
  });
  const isInterval = unread !== text && unread.trim() === "" && !Number.isNaN(total);
  return isInterval ? `${Number(total.toFixed(6))} seconds` : text;
}
