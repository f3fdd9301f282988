/** A source is what takes the steps of a run: a journey's own code, or a Playwright spec. The player records them alike. */
import type { StepOptions } from "../project/journey.ts";
import type { Exchange } from "../record/http/exchange.ts";
import type { RecordedStep } from "./journey-run.ts";

export const QUIET_MS = 25;
/** A page may wait this long after a click before it sends anything, as a debounce does. */
export const CLICK_GRACE_MS = 150;

/** A spec's step goes by its latest action, so its title may change until it ends. */
export interface OpenStep {
  title: string;
  options: StepOptions;
}

export interface Steps {
  /** Gives nothing when the step failed, or was left out. It throws when no more steps are to be taken. */
  take<T>(step: OpenStep, action: () => T | Promise<T>): Promise<T | undefined>;
  /** What the step that is under way has sent so far. */
  current(): Pick<RecordedStep, "calls" | "queries" | "sends">;
}

export interface Source {
  play(): Promise<void>;
  /** The request waits for it. */
  beforeRequest?(exchange: Exchange): Promise<void>;
  /** Is called however the playing ended. */
  close?(): Promise<void>;
}
