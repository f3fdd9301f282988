/**
 * A webhook is a request from the world, with no page behind it, that tells the app news about one thing. A clock or a
 * cron trigger names no thing, or names it by a plain number.
 */
import type { JourneyRun } from "../../journey/journey-run.ts";
import { looksLikeId } from "../../model/route.ts";
import { namedRowsIn } from "../../record/attribution/row-links.ts";
import { isFromPage } from "../../record/http/exchange.ts";
import { fieldsOf, whyUneditable } from "../../record/requests/fields.ts";
import { isOpaque, namesId } from "../../record/requests/hints.ts";
import type { WriteRequest } from "../requests/write-request.ts";

export interface Webhook {
  /** The values by which it names the thing that it is about. */
  about: string[];
  /** It is signed, or its path says so. Any other may be a person's request that the journey sends for them. */
  isCertain: boolean;
}

export function webhookOf(
  { steps, rig }: JourneyRun,
  request: Pick<WriteRequest, "step" | "exchange" | "prompt">,
): Webhook | undefined {
  const { step, exchange, prompt } = request;
  const raw = exchange.request;
  if (isFromPage(raw) || raw.method === "GET") return undefined;
  const isCertain = whyUneditable(raw)?.reason === "signed" || rig.hints.suggests("webhook", new URL(raw.url).pathname);
  if (step.options.by !== "world" && !isCertain) return undefined;

  const shapes = rig.state.shapes();
  const written = namedRowsIn(prompt, shapes);
  const made = namedRowsIn(
    steps.slice(0, steps.indexOf(step)).flatMap(({ changes }) => changes),
    shapes,
  );
  const changed = written.flatMap(({ before }) => Object.values(before ?? {}));
  const known = new Set([...made.flatMap(({ image }) => Object.values(image)), ...(isCertain ? changed : [])]);
  const stored = new Set(written.flatMap(({ image }) => Object.values(image)));
  const about = fieldsOf(raw)
    .filter(({ place, name, value }) => {
      const isReference =
        isOpaque(value) || (looksLikeId(value) && !/^\d+$/.test(value)) || rig.actors.isIdentity(value);
      if (!isCertain) return place !== "path" && isReference && known.has(value);
      return (isReference || namesId(name)) && (known.has(value) || stored.has(value));
    })
    .map(({ value }) => value);
  return about.length > 0 ? { about, isCertain } : undefined;
}
