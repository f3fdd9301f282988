/** The answer is lost, or slow, and the request comes a second time. */
import type { RawRequest } from "../record/http/exchange.ts";
import type { Attempt } from "./bench.ts";
import type { Controlled } from "./control.ts";
import { describeEffect, type Effect } from "./effects/effect.ts";
import { plantInEffect } from "./effects/plant.ts";
import { type Judge, patientVariant, probe } from "./probe.ts";
import { NOTHING_TO_COMPARE, type Report, together } from "./report.ts";
import { toldBy } from "./told.ts";

export function retryAfterLostAnswer(controlled: Controlled): Promise<Report> {
  const { exchange, route } = controlled.bench.tap;
  return tryRepeat(controlled, [exchange.request], {
    kind: "retry",
    what: `Sent ${route} again, as after a lost answer`,
  });
}

/** Sends the tap and then `repeats`. On a `once` step any second effect is wrong; elsewhere, one that breaks a check. */
export async function tryRepeat(
  { bench, once }: Controlled,
  repeats: RawRequest[],
  trial: Pick<Report, "kind" | "what">,
): Promise<Report> {
  const { lens, tap } = bench;
  const mustAddNothing = tap.step.options.once === true;
  const addsNothing = (effect: Effect): boolean => lens.areAlike(once.effect, effect);
  const judge: Judge = async ({ effect }) => {
    const broken = await bench.brokenCheck();
    if (!mustAddNothing || effect.length === 0 || addsNothing(effect)) return broken;
    const tables = lens.differences(once.effect, effect);
    const within = (whole: Effect): string => describeEffect(whole.filter(({ table }) => tables.includes(table)));
    const counts =
      within(effect) === within(once.effect)
        ? `other values in ${tables.join(", ")} than one does`
        : `${within(effect)}, where one leaves ${within(once.effect)}`;
    return together(broken, { reality: `the two left ${counts}.`, samples: lens.samples(once.effect, effect), tables });
  };

  const order = [tap.exchange.request, ...repeats];
  let { attempt, sighting } = await probe(bench, bench.inTurn(...order), judge);
  if (sighting && !sighting.check && (await isInnocent({ bench, once }, order, attempt))) sighting = undefined;
  const last = attempt.answers.at(-1);
  const told = last && toldBy(bench, last);
  if (sighting) return { ...trial, verdict: "broken", outcome: sighting.reality, told, sighting };
  if (attempt.effect.length === 0)
    return { ...trial, verdict: "unverified", outcome: "Not even the first request wrote this time.", told };
  if (mustAddNothing) {
    const measured = plantInEffect(once.effect, addsNothing);
    return measured.some(({ caught }) => caught > 0)
      ? { ...trial, verdict: "held", outcome: "It added nothing.", told, measured }
      : { ...trial, verdict: "unverified", outcome: NOTHING_TO_COMPARE, told };
  }
  if (addsNothing(attempt.effect)) return { ...trial, verdict: "held", outcome: "It added nothing.", told };
  return bench.checks.length > 0
    ? { ...trial, verdict: "held", outcome: "It had a second effect, and the checks held.", told }
    : {
        ...trial,
        verdict: "unverified",
        outcome: "It had a second effect. Mark the step `once` if that is wrong.",
        told,
      };
}

/** One request may vary by itself in just this way, or the queue's pace may. */
async function isInnocent({ bench, once }: Controlled, order: RawRequest[], repeated: Attempt): Promise<boolean> {
  const { request } = bench.tap.exchange;
  await bench.learnFrom([request], once);
  if (bench.lens.areAlike(once.effect, repeated.effect)) return true;

  const patient = await patientVariant(bench);
  if (!patient) return false;
  const single = await patient.attempt(patient.inTurn(request));
  const again = await patient.attempt(patient.inTurn(...order));
  return patient.lens.areAlike(single.effect, again.effect);
}
