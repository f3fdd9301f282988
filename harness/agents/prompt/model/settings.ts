/** Which model writes the prompt: the environment gives the defaults, and a request may override each of them. */
import { z } from "zod";
import { UsageError } from "../../../support/errors.ts";
import { anyText, cappedText, optional, readFields, yesOrNo } from "../brief/fields.ts";
import { asVariable, type Naming } from "../brief/naming.ts";
import {
  type Dialect,
  dialectOf,
  type Environment,
  PROVIDER_IDS,
  type Providers,
  providersOf,
  storedKeyFor,
} from "./providers.ts";

interface Tuning {
  /** Unset, the model is discovered. */
  model?: string;
  temperature: number;
  /** Unset, the endpoint decides. Any fixed number is too large for some model's context. */
  maxTokens?: number;
  timeoutSeconds: number;
  /** Unset, the model decides. */
  thinking?: boolean;
}

export interface Defaults extends Tuning {
  /** Unset, prompts come from templates. */
  url?: URL;
  providers: Providers;
}

export interface Endpoint extends Tuning {
  url: URL;
  key?: string;
  dialect: Dialect;
  /** What an error calls a setting. */
  nameOf: Naming;
}

const CHAT_PATH = "/chat/completions";
const SENDABLE_KEY = /^[\x21-\x7e]{1,4096}$/;
const UNSENDABLE_KEY = "holds a space, a line break or another character that a key cannot have";

function numberBetween(min: number, max: number, kind: "number" | "whole number" = "number"): z.ZodType<number> {
  const rule = `must be a ${kind} from ${min} to ${max}`;
  return z
    .union([z.number(), z.string().transform(Number)], rule)
    .refine((value) => value >= min && value <= max && (kind === "number" || Number.isInteger(value)), rule);
}

/** Providers publish the base URL as often as the full one, so both are taken. */
function toChatUrl(text: string): URL {
  const url = new URL(text);
  const path = url.pathname.replace(/\/$/, "") || "/v1";
  url.pathname = path.endsWith(CHAT_PATH) ? path : path + CHAT_PATH;
  return url;
}

export function modelsUrlOf(chatUrl: URL): URL {
  const url = new URL(chatUrl);
  url.pathname = `${url.pathname.slice(0, -CHAT_PATH.length)}/models`;
  return url;
}

const chatUrl = z
  .url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" })
  .transform(toChatUrl)
  .refine((url) => !url.username && !url.password, "must not hold a user name or password (set an API key instead)");

/** Each is also a variable: `max_tokens` is GAUNTLETX_MAX_TOKENS. */
const settingFields = z.object({
  vllm_url: optional(chatUrl),
  model: optional(cappedText(300)),
  temperature: optional(numberBetween(0, 2)),
  max_tokens: optional(numberBetween(1, 1_000_000, "whole number")),
  timeout: optional(numberBetween(0.1, 86_400)),
  enable_thinking: optional(yesOrNo),
});

const PROVIDER_CHOICES = [...PROVIDER_IDS, "custom"] as const;

const overrideFields = settingFields.extend({
  provider: optional(z.enum(PROVIDER_CHOICES, `must be one of ${PROVIDER_CHOICES.join(", ")}`)),
  api_key: optional(anyText.regex(SENDABLE_KEY, UNSENDABLE_KEY)),
});

function tuned(fields: z.output<typeof settingFields>, base: Tuning): Tuning {
  return {
    model: fields.model ?? base.model,
    temperature: fields.temperature ?? base.temperature,
    maxTokens: fields.max_tokens ?? base.maxTokens,
    timeoutSeconds: fields.timeout ?? base.timeoutSeconds,
    thinking: fields.enable_thinking ?? base.thinking,
  };
}

export function readDefaults(env: Environment): Defaults {
  const values = Object.keys(settingFields.shape).map((field) => [field, env[asVariable(field)]]);
  const fields = readFields(settingFields, Object.fromEntries(values), asVariable);
  const providers = providersOf(env, fields.vllm_url);
  for (const { label, key } of Object.values(providers)) {
    if (key && !SENDABLE_KEY.test(key)) {
      throw new UsageError({ seen: `The stored key for ${label} ${UNSENDABLE_KEY}.`, fix: "Set its variable again." });
    }
  }
  return {
    ...tuned(fields, { temperature: 0.7, timeoutSeconds: 1800 }),
    url: fields.vllm_url,
    providers,
  };
}

/** Undefined when nobody has named an endpoint: a goal is never sent to an address that was merely assumed. */
export function resolveEndpoint(
  defaults: Defaults,
  overrides: unknown = {},
  nameOf: Naming = asVariable,
): Endpoint | undefined {
  const { provider, api_key, ...fields } = readFields(overrideFields, overrides, nameOf);
  if (provider === "custom" && !fields.vllm_url) {
    throw new UsageError({
      seen: "The custom provider has no endpoint.",
      fix: `Give its URL in ${nameOf("vllm_url")}, or pick another provider.`,
    });
  }
  const preset = provider === "custom" ? undefined : provider;
  const url = fields.vllm_url ?? (preset && defaults.providers[preset].url) ?? defaults.url;
  if (!url) return undefined;
  // A model that was pinned for one server means nothing to another.
  const elsewhere = defaults.url !== undefined && defaults.url.origin !== url.origin;
  const base = { ...defaults, model: elsewhere ? undefined : defaults.model };
  const key = api_key ?? storedKeyFor(url, defaults.providers);
  return { ...tuned(fields, base), url, key, dialect: dialectOf(url, preset), nameOf };
}
