/** The HTTP API. A request's body holds its own fields and, beside them, any overrides of the model settings. */
import { readFileSync } from "node:fs";
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { messageOf, UsageError } from "../../../support/errors.ts";
import { type Brief, readBrief } from "../brief/brief.ts";
import { asKey, asLabel, type Naming } from "../brief/naming.ts";
import { draftForm, readDraftRequest } from "../draft-form.ts";
import { keepsNoList, listModels } from "../model/discovery.ts";
import { jsonOrNothing } from "../model/exchange.ts";
import { shownUrl } from "../model/providers.ts";
import { type Defaults, type Endpoint, resolveEndpoint } from "../model/settings.ts";
import { rawTextOf } from "../reply/sections.ts";
import { type Written, writePrompt } from "../write-prompt.ts";
import { selfTest } from "./self-test.ts";

export type Frame =
  { type: "reasoning" | "content" | "error"; text: string } | { type: "done"; text: ""; result: Written };

export interface ServerConfig {
  vllm_url: string | null;
  model: string | null;
  temperature: number;
  max_tokens: number | null;
  timeout: number;
  enable_thinking: boolean | null;
  providers: Array<{ id: string; label: string; url: string; key_set: boolean }>;
}

export interface ServerVersion {
  version: string;
  model: string | null;
  vllm_url: string | null;
  vllm_reachable: boolean;
}

const PROBE_SECONDS = 3;
const { version }: { version: string } = JSON.parse(
  readFileSync(new URL("../../../../package.json", import.meta.url), "utf8"),
);

/** A GET has no fields, so it gets the server's defaults. */
async function fieldsOf(context: Context): Promise<object> {
  if (context.req.method !== "POST") return {};
  const body = jsonOrNothing(await context.req.text());
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  throw new UsageError({ seen: "The request's body is not a JSON object.", fix: 'Send one, such as {"goal": "…"}.' });
}

function namingOf(context: Context): Naming {
  return context.req.header("gauntlet-client") === "page" ? asLabel : asKey;
}

function configOf({ url, model, temperature, maxTokens, timeoutSeconds, thinking, providers }: Defaults): ServerConfig {
  return {
    vllm_url: url ? shownUrl(url) : null,
    model: model ?? null,
    temperature,
    max_tokens: maxTokens ?? null,
    timeout: timeoutSeconds,
    enable_thinking: thinking ?? null,
    providers: Object.entries(providers).map(([id, provider]) => ({
      id,
      label: provider.label,
      url: shownUrl(provider.url),
      key_set: provider.key !== undefined,
    })),
  };
}

async function versionOf(endpoint: Endpoint | undefined): Promise<ServerVersion> {
  if (!endpoint) return { version, model: null, vllm_url: null, vllm_reachable: false };
  const described = { version, model: endpoint.model ?? null, vllm_url: shownUrl(endpoint.url) };
  try {
    const [first = null, ...others] = await listModels({ ...endpoint, timeoutSeconds: PROBE_SECONDS });
    return { ...described, model: described.model ?? (others.length === 0 ? first : null), vllm_reachable: true };
  } catch (error) {
    return { ...described, vllm_reachable: keepsNoList(error) };
  }
}

function streamPrompt(context: Context, brief: Brief, endpoint: Endpoint | undefined): Response {
  return streamSSE(context, async (stream) => {
    const send = (frame: Frame): Promise<void> => stream.writeSSE({ data: JSON.stringify(frame) });
    try {
      const result = await writePrompt(brief, endpoint, {
        stream: true,
        cancel: context.req.raw.signal,
        onReasoning: (text) => send({ type: "reasoning", text }),
        onPassage: (passage, previous) => send({ type: "content", text: rawTextOf(passage, previous) }),
      });
      await send({ type: "done", text: "", result });
    } catch (error) {
      await send({ type: "error", text: messageOf(error) });
    }
  });
}

export function createApi(defaults: Defaults): Hono {
  const endpointOf = async (context: Context): Promise<Endpoint | undefined> =>
    resolveEndpoint(defaults, await fieldsOf(context), namingOf(context));
  return new Hono()
    .post("/generate", async (context) => {
      const fields = await fieldsOf(context);
      const brief = readBrief(fields, undefined, namingOf(context));
      const endpoint = await endpointOf(context);
      if ("stream" in fields && fields.stream === true) return streamPrompt(context, brief, endpoint);
      return context.json(await writePrompt(brief, endpoint, { cancel: context.req.raw.signal }));
    })
    .post("/draft", async (context) => {
      const request = readDraftRequest(await fieldsOf(context), namingOf(context));
      return context.json(await draftForm(request, await endpointOf(context), context.req.raw.signal));
    })
    .get("/version", async (context) => context.json(await versionOf(resolveEndpoint(defaults))))
    .get("/config", (context) => context.json(configOf(defaults)))
    .on(["GET", "POST"], "/models", async (context) => {
      const endpoint = await endpointOf(context);
      return context.json({ models: endpoint ? await listModels(endpoint, context.req.raw.signal) : [] });
    })
    .on(["GET", "POST"], "/selftest", async (context) => context.json(await selfTest(await endpointOf(context))));
}
