/**
 * Two actors who make the same requests get answers of the same shape. Where the first actor's answer held a value that
 * they later sent back, the second actor's answer holds, in the same spot, the value to send instead.
 *
 * A long made-up value is followed wherever it appears. A short one, such as 2, may be an order here and a quantity
 * there, so it is followed only between names that are about the same thing.
 */
import { isWriteRequest } from "../../model/route.ts";
import { groupBy, uniqueBy } from "../../support/group.ts";
import type { Exchange } from "../http/exchange.ts";
import { type Carried, carriedBy, counterpartOf, valuesAt } from "./carried.ts";
import { isOpaque, namesId, shareSubject, subjectsOf } from "./hints.ts";

/** A value that a request sends. */
export interface Sent {
  name: string;
  value: string;
  inPath?: boolean;
  /** What the request is about, for a value that is named just `id`. */
  owner?: string;
}

/** `value` is missing when the first actor was given the value and the second was given none in its place. */
export interface Match {
  value?: string;
  source: Exchange;
}

interface Pair {
  recorded: Exchange;
  played: Exchange;
  byValue: Map<string, Carried[]>;
}

export class Correlation {
  readonly #pairs: Pair[] = [];
  readonly #recording: readonly Exchange[];

  constructor(recording: readonly Exchange[]) {
    this.#recording = recording;
  }

  add(recorded: Exchange, played: Exchange): void {
    this.#pairs.push({ recorded, played, byValue: groupBy(carriedBy(recorded), ({ value }) => value) });
  }

  /** Nothing when no recorded answer carried the value. */
  find(sent: Sent): Match | undefined {
    const sightings = this.#pairs.flatMap((pair) =>
      (pair.byValue.get(sent.value) ?? []).map((carried) => ({ pair, carried })),
    );
    const named = sightings.filter(({ carried }) => isRelated(sent, carried));
    // Many things are called `id`. Those that belong to what the request is about come first.
    const owned = named.filter(({ carried }) => shareSubject(sent.owner ?? "", carried.owner));
    const related = uniqueBy(
      subjectsOf(sent.name).length === 0 && !isOpaque(sent.value) && owned.length > 0 ? owned : named,
      ({ pair, carried }) => `${this.#pairs.indexOf(pair)} ${carried.spot}`,
    );
    const matches = related.map(({ pair, carried }): Match => {
      const isFirstSight = pair === related[0]?.pair;
      const value =
        (isFirstSight ? this.#ownTwin(pair, carried) : undefined) ??
        counterpartOf(carried, carriedBy(pair.recorded), carriedBy(pair.played));
      return { value, source: pair.recorded };
    });
    const changed = matches.filter(({ value }) => value !== undefined && value !== sent.value);
    // The answer to a write names the actor's own row. Among reads the newest counts, as it does for a token.
    const fromWrite = changed.findLast(({ source }) => !isOpaque(sent.value) && isWriteRequest(source.event));
    return fromWrite ?? changed.at(-1) ?? matches.find(({ value }) => value !== undefined) ?? matches.at(-1);
  }

  /**
   * A list that everybody sees shows the second actor the first actor's row too. If that row first showed after a
   * write, at one end of the list, then the second actor's own is the new one at that end.
   */
  #ownTwin(pair: Pair, { spot, name, value }: Carried): string | undefined {
    const upToHere = this.#pairs.slice(0, this.#pairs.indexOf(pair) + 1);
    if (!upToHere.some(({ recorded }) => isWriteRequest(recorded.event))) return undefined;
    const before = [...valuesAt(spot, carriedBy(pair.recorded))];
    const after = [...valuesAt(spot, carriedBy(pair.played))];
    if (!after.includes(value)) return undefined;
    const end = [0, -1].find((place) => before.at(place) === value && !before.includes(after.at(place) ?? value));
    const twin = end === undefined ? undefined : after.at(end);
    // A row that the first actor came to see as well is not the second actor's.
    const sawTwin = (exchange: Exchange): boolean =>
      carriedBy(exchange).some(
        (carried) =>
          carried.value === twin && (carried.spot === spot || (carried.where === "path" && carried.name === name)),
      );
    return twin === undefined || this.#recording.some(sawTwin) ? undefined : twin;
  }
}

export function isRelated(sent: Sent, carried: Carried): boolean {
  if (isOpaque(sent.value)) return true;
  const isSameName = sent.name === carried.name && Boolean(sent.inPath) === (carried.where === "path");
  if (/\d/.test(sent.value)) {
    const areIds = (sent.inPath || namesId(sent.name)) && (carried.where === "path" || namesId(carried.name));
    return (
      isSameName ||
      (areIds && shareSubject(sent.name, subjectsOf(carried.name).length > 0 ? carried.name : carried.owner))
    );
  }
  if (!sent.inPath) return isSameName;
  // A plain word in a path is part of the route, unless the app sent the actor there or gave it as data.
  if (carried.where === "json") return shareSubject(sent.name, carried.owner);
  return isSameName && sent.name !== "" && carried.spot.startsWith("path location");
}
