/** The built-in endpoints, and the rule for stored keys: each belongs to one origin and goes nowhere else. */

export type Environment = Record<string, string | undefined>;

export const PROVIDER_IDS = ["local", "openrouter", "deepseek", "qwen"] as const;
export type ProviderId = (typeof PROVIDER_IDS)[number];

export interface Provider {
  label: string;
  url: URL;
  /** The key that the environment holds for this provider. */
  key?: string;
}

export type Providers = Record<ProviderId, Provider>;

export function providersOf(env: Environment, configuredUrl: URL | undefined): Providers {
  const provider = (label: string, url: URL | string, keyVariable: string): Provider => ({
    label,
    url: new URL(url),
    key: env[keyVariable]?.trim() || undefined,
  });
  return {
    local: provider("Local vLLM", configuredUrl ?? "http://127.0.0.1:8000/v1/chat/completions", "GAUNTLETX_API_KEY"),
    openrouter: provider("OpenRouter", "https://openrouter.ai/api/v1/chat/completions", "GAUNTLETX_OPENROUTER_API_KEY"),
    deepseek: provider("DeepSeek", "https://api.deepseek.com/v1/chat/completions", "GAUNTLETX_DEEPSEEK_API_KEY"),
    qwen: provider(
      "Qwen (DashScope)",
      "https://dashscope-intl.aliyuncs.com/compatible-mode/v1/chat/completions",
      "GAUNTLETX_QWEN_API_KEY",
    ),
  };
}

export function storedKeyFor(url: URL, providers: Providers): string | undefined {
  return Object.values(providers).find((provider) => provider.key && provider.url.origin === url.origin)?.key;
}

/** Without the query, where some gateways carry a key. */
export function shownUrl(url: URL): string {
  return url.origin + url.pathname;
}
