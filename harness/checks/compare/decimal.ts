/** Decimals are compared exactly, because a double cannot tell 9007199254740993 from its neighbour. */

/** The value is `units / 10 ** scale`. */
interface Decimal {
  units: bigint;
  scale: number;
}

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?$/i;
/** A double tells apart all decimals of up to 15 digits. */
const SHORT_DECIMAL = /^-?(?=.{1,15}$)\d+(?:\.\d+)?$/;

function parseDecimal(text: string): Decimal | null {
  const match = DECIMAL.exec(text);
  if (!match) return null;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const units = BigInt(`${sign}${whole}${fraction}`);
  const scale = fraction.length - Number(exponent);
  return scale < 0 ? { units: units * 10n ** BigInt(-scale), scale: 0 } : { units, scale };
}

function magnitude(units: bigint): bigint {
  return units < 0n ? -units : units;
}

/** One spelling for each value: no exponent, and no zeros that say nothing. */
function spell(text: string): string | null {
  const decimal = parseDecimal(text);
  if (!decimal) return null;
  const digits = String(magnitude(decimal.units)).padStart(decimal.scale + 1, "0");
  const point = digits.length - decimal.scale;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return `${decimal.units < 0n ? "-" : ""}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text);
}

/** A number where a double prints as this very decimal, and otherwise text. Adding zero turns -0 into 0. */
export function exactNumber(text: string): number | string {
  if (SHORT_DECIMAL.test(text)) return Number(text) + 0;
  const spelling = spell(text);
  if (spelling === null) return text;
  const nearest = Number(text) + 0;
  return spell(String(nearest)) === spelling ? nearest : spelling;
}

/** In doubles, 0.31 is more than 0.01 away from 0.3. Here it is not. */
export function isWithin(left: number | string, right: number | string, amount: number): boolean {
  if (typeof left === "number" && typeof right === "number") {
    const slack = amount - Math.abs(left - right);
    const roundingError = (Math.abs(left) + Math.abs(right) + amount) * 4 * Number.EPSILON;
    if (Math.abs(slack) > roundingError) return slack > 0;
  }
  const [a, b, limit] = [left, right, amount].map((value) => parseDecimal(String(value)));
  if (!a || !b || !limit) return false;
  const scale = Math.max(a.scale, b.scale, limit.scale);
  const scaled = (decimal: Decimal): bigint => decimal.units * 10n ** BigInt(scale - decimal.scale);
  return magnitude(scaled(a) - scaled(b)) <= scaled(limit);
}
