import type { Trial } from "../trial.ts";
import { byEdit } from "./by-edit.ts";
import { doubleSubmit } from "./double-submit.ts";
import { dueJob } from "./due-job.ts";
import { earlyJob } from "./early-job.ts";
import { failedWrite } from "./failed-write.ts";
import { fullRow } from "./full-row.ts";
import { jobTwice } from "./job-twice.ts";
import { killedWorker } from "./killed-worker.ts";
import { lateJob } from "./late-job.ts";
import { lostCommit } from "./lost-commit.ts";
import { namesake } from "./namesake.ts";
import { neighbour } from "./neighbour.ts";
import { oddText } from "./odd-text.ts";
import { otherRow } from "./other-row.ts";
import { otherValues } from "./other-values.ts";
import { outOfOrder } from "./out-of-order.ts";
import { pair } from "./pair.ts";
import { pastLimit } from "./past-limit.ts";
import { providerFault } from "./provider-fault.ts";
import { race } from "./race.ts";
import { retry } from "./retry.ts";
import { rivals } from "./rivals.ts";
import { secondThought } from "./second-thought.ts";
import { shortfall } from "./shortfall.ts";
import { split } from "./split.ts";
import { staleForm } from "./stale-form.ts";
import { timeZone } from "./time-zone.ts";
import { twoValues } from "./two-values.ts";
import { typo } from "./typo.ts";
import { wrongPerson } from "./wrong-person.ts";
import { wrongTime } from "./wrong-time.ts";
import { wrongValues } from "./wrong-values.ts";

/** Every kind of trial. Within a round they run in this order. */
export const TRIALS: readonly Trial[] = [
  retry,
  race,
  wrongTime,
  outOfOrder,
  staleForm,
  oddText,
  wrongValues,
  otherValues,
  fullRow,
  jobTwice,
  typo,
  shortfall,
  failedWrite,
  providerFault,
  pair,
  twoValues,
  secondThought,
  split,
  otherRow,
  byEdit,
  pastLimit,
  earlyJob,
  lateJob,
  wrongPerson,
  neighbour,
  namesake,
  rivals,
  timeZone,
  doubleSubmit,
  dueJob,
  killedWorker,
  lostCommit,
];
