/** The Config panel: overrides that travel with each request. Each provider keeps its own endpoint and model. */
import type { ServerConfig } from "../../server/api.ts";
import { byId, chosenOption, control, valuesOf } from "./dom.ts";
import { fileKey, fileWaitingKey, showKey } from "./keys.ts";
import { requestJson } from "./requests.ts";
import { recall, recallTyped, remember, rememberEntries } from "./storage.ts";

const DEFAULTED = ["vllm_url", "model", "temperature", "max_tokens", "timeout"] as const;
const SETTINGS = ["provider", ...DEFAULTED, "enable_thinking"] as const;
/** These make sense only together. */
const WRITER = ["provider", "vllm_url", "model"];

type Values = Record<string, string>;

let server: ServerConfig | undefined;
let writer: Values = {};

export function readOverrides(): Values {
  fileWaitingKey(endpointOrigin());
  return valuesOf([...SETTINGS, "api_key"]);
}

function originOf(url: string | null | undefined): string | undefined {
  return url && URL.canParse(url) && /^https?:/i.test(url) ? new URL(url).origin : undefined;
}

function endpointOrigin(): string | undefined {
  const provider = control("provider").value;
  const fallback = provider ? server?.providers.find(({ id }) => id === provider)?.url : server?.vllm_url;
  return originOf(control("vllm_url").value.trim() || fallback);
}

function followEndpoint(): void {
  const origin = endpointOrigin();
  const onServer = server?.providers.some(({ url, key_set }) => key_set && originOf(url) === origin);
  showKey(origin);
  control("api_key").placeholder = onServer ? "set on server" : "none";
  byId("models").replaceChildren();
  byId("models-status").textContent = "";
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
  byId("models-status").textContent = asked || control("vllm_url").value ? status : "No endpoint is set.";
}

function switchProvider(): void {
  rememberEntries("providers", { [writer.provider ?? ""]: writer });
  const earlier = recall<Record<string, Values>>("providers", {})[control("provider").value];
  control("vllm_url").value = earlier?.vllm_url ?? chosenOption("provider")?.dataset.url ?? "";
  control("model").value = earlier?.model ?? "";
}

function applyEdit(id: string): void {
  if (id === "provider") switchProvider();
  if (id === "vllm_url") control("provider").value = control("vllm_url").value ? "custom" : "";
  if (id === "provider" || id === "vllm_url") followEndpoint();
  writer = valuesOf(WRITER);
  rememberEntries("config", WRITER.includes(id) ? writer : valuesOf([id]));
  remember("config", valuesOf(SETTINGS), "sessionStorage");
}

export function watchConfig(): void {
  const kept = recallTyped<Values>("config", {});
  for (const id of SETTINGS) {
    control(id).value = kept[id] ?? "";
    byId(id).addEventListener("input", () => applyEdit(id));
  }
  writer = valuesOf(WRITER);
  followEndpoint();
  byId("api_key").addEventListener("input", () => fileKey(endpointOrigin()));
  byId("list-models").addEventListener("click", listModels);
  byId("model").addEventListener("focus", () => byId("models").hasChildNodes() || listModels());
}

export async function loadDefaults(): Promise<void> {
  server = await requestJson<ServerConfig>("config");
  for (const id of DEFAULTED) control(id).placeholder = String(server[id] ?? "");
  followEndpoint();
}
