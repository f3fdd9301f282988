/** What a crowd's run says about the crowd itself: did its actions bite, and by which roads? */
import { rigFinding } from "../../findings/finding.ts";
import type { CheckResult, Finding, Gap } from "../../model/result.ts";
import { count } from "../../support/text/words.ts";
import type { Crowd } from "./crowd.ts";
import { type CrowdRun, idempotenceOf } from "./crowd-run.ts";

export function crowdRigFaults({ station, step, moves }: Crowd, crowdRun: CrowdRun): Finding[] {
  const where = { station: station.name, step: step.title };
  if (crowdRun.collision) {
    const control = "Actors collide. Have `join` use actor.email, actor.name or actor.username, which are unique.";
    return [
      rigFinding({
        ...where,
        claim: "Every actor of the crowd joins as a person of their own.",
        reality: crowdRun.collision,
        control,
      }),
    ];
  }
  const joined = crowdRun.tallies.get("join")?.answered;
  const ranToTheEnd = crowdRun.movesMade === moves.length;
  return [...crowdRun.tallies].flatMap(([name, { calls, changedRows, threw, answered }]) => {
    if (threw !== undefined) {
      const control = "The app was healthy when it threw. Correct the station's code, and let checks do the asserting.";
      return [rigFinding({ ...where, claim: `The crowd's "${name}" runs without throwing.`, reality: threw, control })];
    }
    if (changedRows || !ranToTheEnd || !Object.hasOwn(station.deep.actions, name) || crowdRun.seen.size > 0) return [];
    return [
      rigFinding({
        ...where,
        claim: `The crowd's action "${name}" changes rows.`,
        reality: `"${name}" changed no row in ${count(calls, "call")}, so it tested nothing.${answered ? ` ${answered}.` : ""}${joined ? ` In \`join\`, ${joined}.` : ""}`,
        control:
          "The app may have turned every call away. Have `join` sign the actor in, or start the crowd `after` an earlier step.",
      }),
    ];
  });
}

export function idempotenceResults({ station, moves }: Crowd, crowdRun: CrowdRun): CheckResult[] {
  return Object.entries(station.deep.actions).flatMap(([action, { idempotent }]): CheckResult[] => {
    if (!idempotent) return [];
    const name = idempotenceOf(action);
    const { repeats = 0, repeatWrote, measured } = crowdRun.tallies.get(action) ?? {};
    const result = {
      name,
      strength: "property",
      rows: repeats,
      wrong: 0,
      planted: measured?.planted ?? 0,
      caught: measured?.caught ?? 0,
    } as const;
    if (repeatWrote) return [{ ...result, verdict: "broken", wrong: 1 }];
    if (crowdRun.movesMade < moves.length)
      return [{ ...result, verdict: "unverified", reason: "The crowd was cut short." }];
    if (result.caught === 0)
      return [{ ...result, verdict: "unverified", reason: "The action never made a change that a repeat would show." }];
    return [{ ...result, verdict: "held" }];
  });
}

/** An action that comes in by another road than the journey's may reach states that no user can. */
export function sideDoors({ station }: Crowd, crowdRun: CrowdRun, journeyRoutes: Set<string>): Gap[] {
  return [...crowdRun.tallies].flatMap(([name, { routes, writesDirectly }]) => {
    const what = `"${name}" at ${station.name}`;
    const unknown = [...routes].filter((route) => !journeyRoutes.has(route));
    return [
      ...(writesDirectly ? [{ what, why: "It writes to the database directly, around the app." }] : []),
      ...(unknown.length > 0 ? [{ what, why: `It uses ${unknown.join(", ")}, which the journey never did.` }] : []),
    ];
  });
}
