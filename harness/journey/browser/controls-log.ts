/**
 * Gives each write request the controls that the page last reported before sending it. A report and a request travel
 * apart, so the request may arrive first. The page's clock then shows which of the two came first.
 */
import { isWriteRequest } from "../../model/route.ts";
import { type Exchange, type FormControl, isFromPage } from "../../record/http/exchange.ts";
import type { ControlsReport } from "./controls-script.ts";

/** A report that seems later than this comes from a page whose clock has been set by the journey. */
const MAX_DELAY_MS = 1_000;

export class ControlsLog {
  #latest: FormControl[] | undefined;
  #writes: { exchange: Exchange; at: number }[] = [];
  /** How far the page's clock is behind ours, as the quickest report showed. */
  #skew = Number.POSITIVE_INFINITY;

  attachTo(exchange: Exchange, at: number = Date.now()): void {
    if (!isWriteRequest(exchange.event) || !isFromPage(exchange.request)) return;
    exchange.controls = this.#latest;
    this.#writes = [...this.#writes.filter((write) => at - write.at <= MAX_DELAY_MS), { exchange, at }];
  }

  hear({ at, controls }: ControlsReport, heardAt: number = Date.now()): void {
    this.#latest = controls;
    this.#skew = Math.min(this.#skew, heardAt - at);
    const madeAt = at + this.#skew;
    if (heardAt - madeAt > MAX_DELAY_MS) return;
    for (const write of this.#writes) if (write.at > madeAt) write.exchange.controls = controls;
  }
}
