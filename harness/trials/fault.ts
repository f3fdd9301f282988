import { describeEffect } from "../judge/effects/effect.ts";
import type { Judge, Play } from "./bench.ts";
import type { Controlled } from "./control.ts";
import type { Report } from "./report.ts";
import { toldAfterRedirect } from "./told.ts";

/** Plays a tap with a fault in it. A half-done state that breaks a check is a torn write, and any other is a smell. */
export async function probeFault(
  { bench, once }: Controlled,
  play: Play,
  judge: Judge = bench.brokenCheck,
): Promise<Omit<Report, "kind" | "what">> {
  const { lens, rig } = bench;
  const { attempt, sighting } = await bench.probe(play, judge);
  const [answer] = attempt.answers;
  const told = answer && (await toldAfterRedirect(bench, answer));
  if (sighting) return { verdict: "broken", outcome: sighting.reality, told, sighting };

  const crash = rig.sandbox.appIsRunning() ? undefined : "the app exited";
  if (lens.differences([], attempt.effect).length === 0)
    return { verdict: "held", outcome: "Nothing was left.", told, smell: crash };
  if (lens.differences(once.effect, attempt.effect).length === 0)
    return { verdict: "held", outcome: "It was made up for.", told, smell: crash };
  const left = `it left ${describeEffect(attempt.effect.filter(({ table }) => lens.tables.includes(table)))}`;
  return bench.checks.length > 0
    ? { verdict: "held", outcome: `The checks held, though ${left}.`, told, smell: left }
    : { verdict: "unverified", outcome: `No check says whether it matters that ${left}.`, told, smell: left };
}
