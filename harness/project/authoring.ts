/** The part of the public API that configs, journeys and stations are written with. */
export * as fc from "fast-check";
export { breakdown, corpus, invariant, shadow } from "./check.ts";
export { defineConfig } from "./config.ts";
export { defineJourney } from "./journey.ts";
export { action, defineStation } from "./station.ts";
