/** The page's three jobs (draft, generate, self-test), one at a time. Prompts arrive finished: the page adds nothing. */
import type { Draft } from "../../draft-form.ts";
import type { ServerVersion } from "../../server/api.ts";
import type { SelfTest } from "../../server/self-test.ts";
import { showSelfTest, showUnreadable } from "./cards.ts";
import { loadDefaults, readOverrides, watchConfig } from "./config.ts";
import { byId, control, revealOutput, showError, valuesOf } from "./dom.ts";
import { fillFromDraft, readForm, settleDraft, watchForm } from "./form.ts";
import { requestFrames, requestJson, watchToken } from "./requests.ts";
import { keepResult, showHistory, showResult, showStaleness, supersedeResult } from "./results.ts";

/** Resolves to the status line to leave on screen. */
type Job = (signal: AbortSignal) => Promise<string>;

async function draft(signal: AbortSignal): Promise<string> {
  const drafted = await requestJson<Draft>(
    "draft",
    { ...readOverrides(), ...valuesOf(["description", "harness"]) },
    signal,
  );
  if (drafted.goal === null) {
    showResult();
    showUnreadable(drafted.raw);
    revealOutput();
    return "Nothing was drafted.";
  }
  fillFromDraft(drafted);
  return "";
}

async function generate(signal: AbortSignal): Promise<string> {
  const form = readForm();
  byId("reasoning").replaceChildren();
  byId("live").replaceChildren();
  byId("unfinished").hidden = true;
  supersedeResult();
  revealOutput();
  for await (const frame of requestFrames({ ...readOverrides(), ...form }, signal)) {
    if (frame.type === "error") throw new Error(frame.text);
    if (frame.type === "done") {
      keepResult(form, frame.result);
      settleDraft();
      revealOutput();
      return frame.result.source === "template" ? "Written from templates." : "";
    }
    const isThought = frame.type === "reasoning";
    byId(isThought ? "thinking" : "unfinished").hidden = false;
    byId(isThought ? "reasoning" : "live").append(frame.text);
  }
  throw new Error("The connection closed before the prompt was finished.");
}

async function selfTest(signal: AbortSignal): Promise<string> {
  const result = await requestJson<SelfTest>("selftest", readOverrides(), signal);
  showResult();
  showSelfTest(result);
  revealOutput();
  return "";
}

const JOBS: Record<string, [job: Job, doing: string]> = {
  draft: [draft, "Drafting…"],
  generate: [generate, "Writing…"],
  resubmit: [generate, "Writing…"],
  selftest: [selfTest, "Testing…"],
};

function showBusy(busy: boolean, status: string): void {
  for (const id of Object.keys(JOBS)) control(id).disabled = busy;
  byId("working").hidden = !busy;
  byId("doing").textContent = busy ? status : "";
  byId("status").textContent = busy ? "" : status;
}

async function run(job: Job, doing: string): Promise<void> {
  const running = new AbortController();
  byId("stop").onclick = () => running.abort();
  byId("thinking").hidden = true;
  showError();
  showBusy(true, doing);
  try {
    showBusy(false, await job(running.signal));
  } catch (error) {
    showBusy(false, running.signal.aborted ? "Stopped." : "");
    if (running.signal.aborted) revealOutput();
    else showError(error);
  }
}

async function connect(): Promise<void> {
  showError();
  await loadDefaults();
  const { version, model, vllm_url, vllm_reachable } = await requestJson<ServerVersion>("version");
  const writer = vllm_url ? `${model ?? vllm_url}${vllm_reachable ? "" : " (unreachable)"}` : "templates";
  byId("version").textContent = `Gauntlet ${version}. Default writer: ${writer}.`;
}

for (const [id, [job, doing]] of Object.entries(JOBS)) byId(id).addEventListener("click", () => run(job, doing));
watchForm(showStaleness);
watchConfig();
addEventListener("storage", showHistory);
watchToken(() => connect().catch(showError));
showHistory();
connect().catch(showError);
