export interface Interval<T> {
  from: number;
  to: number;
  value: T;
}

/** Stretches of time that may overlap, for asking what was going on at a moment. */
export class Intervals<T> {
  readonly #sorted: Interval<T>[];
  /** For each interval, the one that reaches furthest among it and those before it. */
  readonly #furthest: Interval<T>[] = [];

  constructor(intervals: Interval<T>[]) {
    this.#sorted = intervals.toSorted((left, right) => left.from - right.from);
    for (const interval of this.#sorted) {
      const previous = this.#furthest.at(-1);
      this.#furthest.push(previous && previous.to > interval.to ? previous : interval);
    }
  }

  /** The value of an interval that covers `moment`. The one that began last is preferred. */
  at(moment: number): T | undefined {
    const index = this.#lastStartedBy(moment);
    return [this.#sorted[index], this.#furthest[index]].find((interval) => interval && interval.to >= moment)?.value;
  }

  #lastStartedBy(moment: number): number {
    let low = 0;
    let high = this.#sorted.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#sorted[middle] as Interval<T>).from <= moment) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }
}
