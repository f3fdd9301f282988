/** The built-in endpoints, and the rule for stored keys: each belongs to one origin and goes nowhere else. */

export type Environment = Record<string, string | undefined>;

export const PROVIDER_IDS = ["local", "openrouter", "deepseek", "qwen"] as const;
export type ProviderId = (typeof PROVIDER_IDS)[number];

/** Where providers that all follow OpenAI's chat API still differ. */
export interface Dialect {
  /** The request's fields that turn thinking on or off. */
  thinking(on: boolean): object;
  /** It refuses to think in a reply that is not streamed. */
  needsStream?: boolean;
}

interface Preset {
  label: string;
  url: string;
  /** Every endpoint under this domain speaks the dialect. */
  domain?: string;
  keyVariable: string;
  dialect: Dialect;
}

export const PRESETS: Record<ProviderId, Preset> = {
  local: {
    label: "Local vLLM",
    url: "http://127.0.0.1:8000/v1/chat/completions",
    keyVariable: "GAUNTLETX_API_KEY",
    dialect: { thinking: (on) => ({ chat_template_kwargs: { enable_thinking: on } }) },
  },
  openrouter: {
    label: "OpenRouter",
    url: "https://openrouter.ai/api/v1/chat/completions",
    domain: "openrouter.ai",
    keyVariable: "GAUNTLETX_OPENROUTER_API_KEY",
    dialect: { thinking: (on) => ({ reasoning: { enabled: on } }) },
  },
  deepseek: {
    label: "DeepSeek",
    url: "https://api.deepseek.com/v1/chat/completions",
    domain: "deepseek.com",
    keyVariable: "GAUNTLETX_DEEPSEEK_API_KEY",
    dialect: { thinking: (on) => ({ thinking: { type: on ? "enabled" : "disabled" } }) },
  },
  qwen: {
    label: "Qwen (DashScope)",
    url: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1/chat/completions",
    domain: "aliyuncs.com",
    keyVariable: "GAUNTLETX_QWEN_API_KEY",
    dialect: { thinking: (on) => ({ enable_thinking: on }), needsStream: true },
  },
};

export interface Provider {
  label: string;
  url: URL;
  /** The key that the environment holds for this provider. */
  key?: string;
}

export type Providers = Record<ProviderId, Provider>;

export function providersOf(env: Environment, configuredUrl: URL | undefined): Providers {
  const provider = ({ label, url, keyVariable }: Preset): Provider => ({
    label,
    url: new URL(url),
    key: env[keyVariable]?.trim() || undefined,
  });
  return {
    local: provider({ ...PRESETS.local, url: configuredUrl?.href ?? PRESETS.local.url }),
    openrouter: provider(PRESETS.openrouter),
    deepseek: provider(PRESETS.deepseek),
    qwen: provider(PRESETS.qwen),
  };
}

/** The address decides where it is a provider's own. For a gateway in front of one, the provider's name does. */
export function dialectOf(url: URL, provider: ProviderId = "local"): Dialect {
  const owner = Object.values(PRESETS).find(({ domain }) => domain && `.${url.hostname}`.endsWith(`.${domain}`));
  return (owner ?? PRESETS[provider]).dialect;
}

export function storedKeyFor(url: URL, providers: Providers): string | undefined {
  return Object.values(providers).find((provider) => provider.key && provider.url.origin === url.origin)?.key;
}

/** Without the query, where some gateways carry a key. */
export function shownUrl(url: URL): string {
  return url.origin + url.pathname;
}
