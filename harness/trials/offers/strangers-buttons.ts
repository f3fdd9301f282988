/**
 * A stranger who is shown the actor's row may still be shown no button for it. So they open the actor's page in a browser,
 * and press what the actor pressed. That they find nothing counts only if the same presses work for a row's owner.
 */
import { fieldsOf } from "../../record/requests/fields.ts";
import type { Replayer } from "../replayer.ts";
import { withSecondBrowser } from "../second-actor.ts";
import { actorsWay, pageSends, pressesBefore } from "./pages.ts";
import type { Sight } from "./sight.ts";

export async function buttonsOfNobody(replayer: Replayer): Promise<Sight> {
  const { rig, options } = replayer;
  const way = actorsWay(replayer);
  const browserSession = await rig.clients.openBrowser(undefined, { storageState: undefined });
  try {
    const sends = await pageSends(rig, browserSession, way, () => replayer.rewind());
    return await sightFrom(sends, () =>
      pageSends(rig, options.journeyRun.browserSession, way, () => replayer.rewind()),
    );
  } finally {
    await rig.clients.close(browserSession);
  }
}

export async function buttonsOfSecondActor(replayer: Replayer): Promise<Sight> {
  const { rig } = replayer;
  const way = actorsWay(replayer);
  if (way.presses.length === 0) return "row";
  const sight = await withSecondBrowser(replayer, async ({ journeyRun, step, exchange, before }) => {
    const reset = (): Promise<void> => rig.state.rewind(before);
    const ids = fieldsOf(exchange.request).filter((field) => way.ids.some(({ id }) => id === field.id));
    const own = { filled: exchange.controls ?? [], route: way.route, ids, presses: pressesBefore(step, exchange) };
    const sends = await pageSends(rig, journeyRun.browserSession, way, reset);
    return { sight: await sightFrom(sends, () => pageSends(rig, journeyRun.browserSession, own, reset)) };
  });
  return typeof sight === "string" ? "row" : sight.sight;
}

async function sightFrom(
  sends: boolean | undefined,
  worksForOwner: () => Promise<boolean | undefined>,
): Promise<Sight> {
  if (sends) return "control";
  return sends === false && (await worksForOwner()) ? "nothing" : "row";
}
