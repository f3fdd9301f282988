/** Asks an endpoint what it serves. A model is chosen for the user only when there is no choice to make. */
import { z } from "zod";
import { UsageError } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import { EndpointFault, exchange, jsonOrNothing, quoted, wholeText } from "./exchange.ts";
import { shownUrl } from "./providers.ts";
import { type Endpoint, modelsUrlOf } from "./settings.ts";

const LISTING_SECONDS = 30;
const modelList = z.object({ data: z.array(z.object({ id: z.string() })).nullable() });

export async function listModels(endpoint: Endpoint, cancel?: AbortSignal): Promise<string[]> {
  const url = modelsUrlOf(endpoint.url);
  const timeoutSeconds = Math.min(endpoint.timeoutSeconds, LISTING_SECONDS);
  const { status, chunks } = await exchange({ ...endpoint, timeoutSeconds }, url, undefined, cancel);
  const text = await wholeText(chunks);
  const list = modelList.safeParse(jsonOrNothing(text));
  if (list.success) return [...new Set(list.data.data?.map(({ id }) => id))];
  const seen = `did not answer with a list of models: ${quoted(text, endpoint)}`;
  throw new EndpointFault(url, { seen, fix: `Check ${endpoint.nameOf("vllm_url")}.` }, status);
}

/** Some endpoints chat but keep no list of models. They answer the question with an error, or with a web page. */
export function keepsNoList(error: unknown): boolean {
  return error instanceof EndpointFault && [200, 404, 405, 501].includes(error.status ?? 0);
}

export async function discoverModel(endpoint: Endpoint, cancel?: AbortSignal): Promise<string> {
  const models = await listModels(endpoint, cancel).catch((error: unknown) => {
    if (!(error instanceof EndpointFault)) throw error;
    const { seen } = error.explanation;
    const fix = keepsNoList(error) ? `Name the model in ${endpoint.nameOf("model")}.` : error.explanation.fix;
    throw new EndpointFault(endpoint.url, { seen: `has no model that could be discovered. ${seen}`, fix });
  });
  const [only] = models;
  if (only === undefined) throw new EndpointFault(endpoint.url, { seen: "serves no model.", fix: "Load one." });
  if (models.length === 1) return only;
  throw new UsageError({
    seen: `${shownUrl(endpoint.url)} serves ${count(models.length, "model")}: ${quoted(models.join(", "), endpoint)}`,
    why: "They differ in cost and quality, so none is picked for you.",
    fix: `Name one in ${endpoint.nameOf("model")}.`,
  });
}
