/** What a sweep of a spec's test leaves out, where a journey's would not. */
import type { Gap } from "../../model/result.ts";
import { isSpec, type Playable } from "../../project/spec-test.ts";

export function gapsOfSpec(journey: Playable): Gap[] {
  if (!isSpec(journey)) return [];
  const { project, otherProjects, server } = journey;
  return [
    ...otherProjects.map((other) => ({
      what: `This test in the Playwright project "${other}"`,
      why: `It was played in "${project}" only.`,
    })),
    ...server.others.map((command) => ({
      what: `The further \`webServer\` ${command}`,
      why: "Gauntlet starts only the target's commands. If the spec needs it, add it to `app.workers` or `providers`.",
    })),
  ];
}
