/**
 * When a station's checks run while its crowd moves. A wrong state may heal on the very next write, so a check over few
 * rows runs after nearly every move at first, and less often as the crowd goes on. No clock is asked, so that a seed
 * always meets the same states.
 */
import type { StationCheck } from "../../checks/stations/station-check.ts";
import type { Outcomes } from "../../journey/inspector.ts";

const MAX_MOVES_BETWEEN_CHECKS = 100;
const ROWS_PER_MOVE = 25;
/** The gap grows by one move after each so many. */
const MOVES_PER_WIDENING = 50;

export class CheckSchedule {
  readonly #dueAt: Map<StationCheck, number>;

  constructor(checks: StationCheck[]) {
    this.#dueAt = new Map(checks.map((check) => [check, 1]));
  }

  dueAfter(moves: number): StationCheck[] {
    return [...this.#dueAt].flatMap(([check, dueAt]) => (dueAt <= moves ? [check] : []));
  }

  /** A look is rare where it has to wait: for the app's jobs, or for late writes after a check was seen broken. */
  note(outcomes: Outcomes, moves: number, waitsForJobs: boolean): void {
    for (const [check, { verdict, rows }] of outcomes) {
      const gap = Math.max(1, Math.ceil(rows / ROWS_PER_MOVE)) + Math.floor(moves / MOVES_PER_WIDENING);
      const isCheap = verdict !== "broken" && !waitsForJobs && isPlainSql(check);
      this.#dueAt.set(check, moves + (isCheap ? Math.min(gap, MAX_MOVES_BETWEEN_CHECKS) : MAX_MOVES_BETWEEN_CHECKS));
    }
  }
}

function isPlainSql({ check }: StationCheck): boolean {
  if (check.kind === "corpus" || check.kind === "learned") return false;
  const sources = check.kind === "invariant" ? [check.over] : [check.actual, check.from];
  return sources.every((source) => typeof source === "string");
}
