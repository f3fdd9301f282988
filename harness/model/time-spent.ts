/** Where a run's time went. */

/** Where several are under way, the moment counts for the first. */
export const ACTIVITIES = ["startUp", "restarts", "rewinds", "app", "waits", "browser", "gauntlet"] as const;
export type Activity = (typeof ACTIVITIES)[number];

/**
 * Milliseconds. `app` is the time in which it was answering a write or a replayed request. `waits` are for jobs and
 * late writes. `gauntlet` is the rest: reading rows, checks and comparisons.
 */
export type TimeSpent = Record<Activity, number>;

export interface RunTime {
  whole: TimeSpent;
  /** The part of it that trials and crowds took. With `--jobs`, both are of the first copy of the app. */
  deep?: TimeSpent;
  /** How often the app was restarted, and the rows rewound, in all copies. */
  restarts: number;
  /** Those of the restarts that only emptied its memory. The others followed a crash or a hang. */
  restartsForMemory: number;
  rewinds: number;
  /** From the end of the journey's last step to each finding that a trial gave, by fingerprint. */
  foundAfterMs?: Record<string, number>;
}
