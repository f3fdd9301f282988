/** The shapes of journeys, steps, stations and checks. */
import { z } from "zod";
import { exactly } from "./validate.ts";

const MAX_CROWD = 10_000;
const MAX_VOLUME = 1_000_000;

const text = z.string().trim().min(1, "It must not be empty.");
const callback = z.custom((value) => typeof value === "function", "Give it a function.");
const rowSource = z.custom(
  (value) => typeof value === "function" || (typeof value === "string" && value.trim() !== ""),
  "Give it a query, or a function that returns rows.",
);
const row = z.record(z.string(), z.unknown());

const shadow = exactly({
  kind: z.enum(["shadow", "breakdown"]),
  name: text,
  actual: rowSource,
  key: z.array(text).min(1, 'Name the columns that identify a row, such as ["id"].'),
  from: rowSource,
  derive: callback,
  examples: z.array(exactly({ source: text, from: row, expect: z.unknown().optional() })).optional(),
  tolerance: z.record(z.string(), z.number().min(0, "It must not be negative.")).optional(),
});

const invariant = exactly({ kind: z.literal("invariant"), name: text, over: rowSource, holds: callback });

const corpus = exactly({
  kind: z.literal("corpus"),
  name: text,
  cases: text,
  answer: callback,
  gates: exactly({
    minAcceptRate: z.number().min(0).max(1, "Give a share from 0 to 1.").optional(),
    maxFalseAccepts: z.int().min(0).optional(),
    maxP95Ms: z.number().positive().optional(),
  }).refine((gates) => Object.keys(gates).length > 0, "Set at least one gate, or the check cannot fail."),
  timed: text,
  prepared: z.array(text),
});

const check = z.discriminatedUnion("kind", [shadow, invariant, corpus], {
  error: "Make it with shadow(), breakdown(), invariant() or corpus().",
});

const action = z
  .custom((value) => typeof value === "object", "Make it with action(arbitrary, perform).")
  .pipe(
    exactly({
      kind: z.literal("action"),
      input: z.custom(
        (value) => typeof (value as { generate?: unknown } | undefined)?.generate === "function",
        "Give action() an arbitrary first, such as fc.integer() or fc.constant(null).",
      ),
      perform: callback,
      idempotent: z.boolean().optional(),
    }),
  );

export const stationSchema = exactly({
  kind: z.literal("station"),
  name: text,
  tables: z.array(text).optional(),
  routes: z
    .array(
      z
        .string()
        .regex(
          /^([A-Z]+ )?\/\S*( \S+)?$/,
          'Write it as "POST /orders/:id", or with an operation as "POST /graphql addPayment".',
        ),
    )
    .optional(),
  stakes: z.enum(["low", "medium", "high"]).optional(),
  checks: z
    .array(check)
    .refine((checks) => new Set(checks.map(({ name }) => name)).size === checks.length, "Give each check its own name.")
    .optional(),
  deep: exactly({
    actors: z.int().min(1, "A crowd needs an actor.").max(MAX_CROWD, `The limit is ${MAX_CROWD}.`).optional(),
    volume: z.int().min(1, "A crowd needs an action.").max(MAX_VOLUME, `The limit is ${MAX_VOLUME}.`).optional(),
    after: text.optional(),
    join: callback.optional(),
    actions: z.record(text, action).refine((all) => Object.keys(all).length > 0, "Add an action()."),
    finish: callback.optional(),
  }).optional(),
}).refine(
  (station) => Boolean(station.tables?.length || station.routes?.length),
  "Give it `tables` or `routes`. Without them no step can reach it.",
);

export const journeySchema = exactly({ kind: z.literal("journey"), name: text, play: callback });

export const stepSchema = exactly({
  title: text,
  action: callback,
  options: exactly({
    once: z.boolean().optional(),
    by: z.enum(["actor", "world"]).optional(),
    trials: z.boolean().optional(),
    global: z.boolean().optional(),
    bypasses: text.optional(),
    until: z.union([text, exactly({ text, values: z.array(z.unknown()) })], "Give it a query.").optional(),
  }),
});
