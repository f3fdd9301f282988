/** The Config panel: overrides that travel with each request. A typed key is filed under the origin it was typed for. */
import type { ServerConfig } from "../../server/api.ts";
import { byId, control, valuesOf } from "./dom.ts";
import { requestJson } from "./requests.ts";
import { recall, remember } from "./storage.ts";

const DEFAULTED = ["vllm_url", "model", "temperature", "max_tokens", "timeout"] as const;
const SETTINGS = ["provider", ...DEFAULTED, "enable_thinking"] as const;

const keysByOrigin = recall<Record<string, string>>("keys", {});
let server: ServerConfig | undefined;

export function readOverrides(): Record<string, string> {
  return valuesOf([...SETTINGS, "api_key"]);
}

function originOf(url: string | null | undefined): string | undefined {
  return url && URL.canParse(url) ? new URL(url).origin : undefined;
}

function presetUrl(): string | undefined {
  return server?.providers.find(({ id }) => id === control("provider").value)?.url;
}

function endpointOrigin(): string | undefined {
  return originOf(control("vllm_url").value.trim() || presetUrl() || server?.vllm_url);
}

function showKey(): void {
  const origin = endpointOrigin();
  const onServer = server?.providers.some(({ url, key_set }) => key_set && originOf(url) === origin);
  control("api_key").value = (origin && keysByOrigin[origin]) ?? "";
  control("api_key").placeholder = onServer ? "set on server" : "none";
}

async function listModels(): Promise<void> {
  const asked = endpointOrigin();
  byId("models-status").textContent = "Asking…";
  const { models, status } = await requestJson<{ models: string[] }>("models", readOverrides()).then(
    (answer) => ({ ...answer, status: `${answer.models.length} listed. Type in Model to filter.` }),
    (error: Error) => ({ models: [], status: error.message }),
  );
  if (asked !== endpointOrigin()) return;
  byId("models").replaceChildren(...models.map((id) => new Option(id)));
  byId("models-status").textContent = asked ? status : "No endpoint is set.";
}

function applyEdit(id: string): void {
  const origin = endpointOrigin();
  if (id === "api_key" && origin) keysByOrigin[origin] = control("api_key").value;
  if (id === "provider") {
    // The local preset stays blank, so that it follows the server's own URL.
    control("vllm_url").value = control("provider").value === "local" ? "" : (presetUrl() ?? "");
    control("model").value = "";
  }
  if (id === "vllm_url") control("provider").value = control("vllm_url").value ? "custom" : "";
  if (id === "provider" || id === "vllm_url") {
    showKey();
    byId("models").replaceChildren();
    byId("models-status").textContent = "";
  }
  remember("config", valuesOf(SETTINGS));
  remember("keys", keysByOrigin);
}

export async function loadConfig(): Promise<void> {
  if (server) return;
  server = await requestJson<ServerConfig>("config");
  byId("provider").lastElementChild?.before(...server.providers.map(({ id, label }) => new Option(label, id)));
  const kept = recall<Record<string, string>>("config", {});
  for (const id of SETTINGS) control(id).value = kept[id] ?? "";
  for (const id of DEFAULTED) control(id).placeholder = String(server[id] ?? "");
  showKey();

  byId("config").addEventListener("input", ({ target }) => target instanceof HTMLElement && applyEdit(target.id));
  byId("list-models").addEventListener("click", listModels);
  byId("model").addEventListener("focus", () => byId("models").hasChildNodes() || listModels());
}
