/**
 * Every language escapes a little differently, so a secret's escaped spellings can't be listed. Instead one layer of
 * escapes of any kind (URL, form, JSON, HTML, SQL) is peeled off the text, and the search runs again.
 */

const ESCAPE =
  /(?:%[0-7][\da-fA-F]|%[c-fC-F][\da-fA-F](?:%[89abAB][\da-fA-F]){1,3})|\\u[\da-fA-F]{4}|\\[\\"'/nrt]|&#\d{1,6};|&#[xX][\da-fA-F]{1,5};|&(?:amp|lt|gt|quot|apos);|''|""|\+/g;

const SPELLED: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&apos;": "'",
  "\\n": "\n",
  "\\r": "\r",
  "\\t": "\t",
  "+": " ",
};

/** A URL in JSON in a log line is three layers deep. */
const MAX_LAYERS = 3;

function meaningOf(sequence: string): string {
  const spelled = SPELLED[sequence];
  if (spelled) return spelled;
  if (sequence[0] === "%") return Buffer.from(sequence.replaceAll("%", ""), "hex").toString();
  if (sequence[0] === "&") return String.fromCodePoint(Number(`0${sequence.slice(2, -1)}`));
  if (sequence[1] === "u") return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
  return sequence.slice(1);
}

/** The text itself, then what is left after each layer. */
export function layersOf(text: string): string[] {
  const layers = [text];
  for (let outer = text; layers.length <= MAX_LAYERS; ) {
    const inner = outer.replace(ESCAPE, meaningOf);
    if (inner === outer) break;
    layers.push(inner);
    outer = inner;
  }
  return layers;
}

/** Translates ascending offsets in the layer under `outer` into offsets in `outer`. */
export function offsetsIn(outer: string, innerOffsets: readonly number[]): number[] {
  const escapes = outer.matchAll(ESCAPE);
  let next = escapes.next().value;
  let shift = 0;
  return innerOffsets.map((offset) => {
    while (next && next.index < offset + shift) {
      shift += next[0].length - meaningOf(next[0]).length;
      next = escapes.next().value;
    }
    return offset + shift;
  });
}

/** Hex, and base64 as it reads at each of the three places where the value can start inside a longer text. */
export function binarySpellings(value: string): string[] {
  const bytes = Buffer.from(value);
  const spellings = [bytes.toString("hex"), bytes.toString("base64"), bytes.toString("base64url")];
  for (const lead of [0, 1, 2]) {
    const shifted = Buffer.concat([Buffer.alloc(lead), bytes]);
    for (const alphabet of ["base64", "base64url"] as const) {
      spellings.push(shifted.toString(alphabet).slice(Math.ceil((lead * 4) / 3), Math.floor((shifted.length * 4) / 3)));
    }
  }
  return spellings;
}
