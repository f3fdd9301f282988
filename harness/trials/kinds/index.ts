import type { Trial } from "../trial.ts";
import { doubleSubmit } from "./double-submit.ts";
import { failedWrite } from "./failed-write.ts";
import { providerFault } from "./provider-fault.ts";
import { race } from "./race.ts";
import { retry } from "./retry.ts";
import { rivals } from "./rivals.ts";

/** Every kind of trial. Within a round they run in this order. */
export const TRIALS: readonly Trial[] = [retry, race, failedWrite, providerFault, rivals, doubleSubmit];
