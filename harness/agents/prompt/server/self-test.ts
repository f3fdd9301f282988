/** A few seconds of checks before hours of work. Code and model are judged apart, so one is not blamed for the other. */
import { execa } from "execa";
import { messageOf } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import { readBrief } from "../brief/brief.ts";
import { CLAUDE_CODE, TARGETS, type Target } from "../brief/targets.ts";
import { sendChat } from "../model/chat.ts";
import { deltasOf } from "../model/completion.ts";
import { listModels } from "../model/discovery.ts";
import { EndpointFault } from "../model/exchange.ts";
import { shownUrl } from "../model/providers.ts";
import type { Endpoint } from "../model/settings.ts";
import { fitToTarget } from "../reply/fit-to-target.ts";
import { withGuarantees } from "../reply/guarantees.ts";
import { readPassages } from "../reply/sections.ts";
import {
  AUTOMATIC_FAIL,
  BASELINE_CONTRACT,
  closerFor,
  METHOD_CONTRACT,
  STATUS_PAGE_CONTRACT,
} from "../wording/contracts.ts";
import { loadAssets } from "./assets.ts";

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
}

export interface SelfTest {
  ok: boolean;
  code_ok: boolean;
  live_ok: boolean;
  code: Check[];
  live: Check[];
}

const LIVE_SECONDS = 60;
const CARELESS_REPLY = "### PROMPT\nBuild it. Use sub-agents, /loop and ultracode.";

async function check(name: string, run: () => Promise<string>): Promise<Check> {
  try {
    return { name, ok: true, detail: await run() };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) };
  }
}

async function assertGuaranteed(target: Target): Promise<void> {
  const boundaries = "Nothing is deployed.";
  const brief = readBrief({
    goal: "a clock",
    harness: target.name,
    boundaries,
    status_page: true,
    baseline_check: true,
  });
  let prompt = "";
  for await (const { section, text } of withGuarantees(fitToTarget(readPassages([CARELESS_REPLY]), brief), brief)) {
    if (section === "prompt") prompt += text;
  }
  const always = [closerFor(target), boundaries, AUTOMATIC_FAIL, METHOD_CONTRACT, BASELINE_CONTRACT];
  const sound =
    always.every((text) => prompt.includes(text)) &&
    prompt.includes(STATUS_PAGE_CONTRACT) === (target.kind !== "chat") &&
    prompt.includes("ultracode") === (target === CLAUDE_CODE);
  if (!sound) throw new Error(`The prompt for ${target.name} has the wrong closer, boundaries or contracts.`);
}

async function checkGuarantees(): Promise<string> {
  await Promise.all(TARGETS.map(assertGuaranteed));
  return `A careless reply was repaired for ${count(TARGETS.length, "target")}.`;
}

async function checkScripts(): Promise<string> {
  const scripts = [...loadAssets().values()].filter(({ type }) => type === "text/javascript");
  if (scripts.length === 0) throw new Error("The page has no scripts. Run `npm run build`.");
  const parse = (input: string): Promise<unknown> =>
    execa(process.execPath, ["--check", "--input-type=module"], { input });
  await Promise.all(scripts.map(({ body }) => parse(body)));
  return `${count(scripts.length, "served script")} passed node --check.`;
}

async function checkRoundTrip(endpoint: Endpoint): Promise<string> {
  const answer = await sendChat({ ...endpoint, maxTokens: 1 }, [{ role: "user", content: "Say yes." }], {});
  let answered = false;
  for await (const { content, reasoning, finish } of deltasOf(answer, endpoint)) {
    answered ||= Boolean(content || reasoning) || finish === "length";
  }
  if (!answered) throw new Error("The reply held no token.");
  return "The model answered.";
}

/** An answer is the proof. The list of models only helps to explain why none came. */
async function checkModel(endpoint: Endpoint): Promise<Check[]> {
  let listed: string[] | undefined;
  const reachable = await check("The endpoint is reachable", async () => {
    try {
      listed = await listModels(endpoint);
      return `${shownUrl(endpoint.url)} lists ${count(listed.length, "model")}.`;
    } catch (error) {
      if (!(error instanceof EndpointFault && error.status)) throw error;
      return `${shownUrl(endpoint.url)} answers, but gives no list of models.`;
    }
  });
  if (!reachable.ok) return [reachable];

  const roundTrip = await check("One token comes back", () => checkRoundTrip(endpoint));
  const isServed = await check("The model is served", async () => {
    const model = endpoint.model ?? (listed?.length === 1 ? listed[0] : undefined);
    if (model === undefined) throw new Error(`Name the model in ${endpoint.nameOf("model")}.`);
    if (!roundTrip.ok && !listed?.includes(model)) throw new Error(`The endpoint does not list ${model}.`);
    return model;
  });
  return [reachable, isServed, roundTrip];
}

export async function selfTest(endpoint: Endpoint | undefined): Promise<SelfTest> {
  const code = [
    await check("Every target gets its guarantees", checkGuarantees),
    await check("The page's scripts parse", checkScripts),
  ];
  const live = endpoint
    ? await checkModel({ ...endpoint, timeoutSeconds: Math.min(endpoint.timeoutSeconds, LIVE_SECONDS) })
    : [{ name: "No endpoint is configured", ok: false, detail: "Prompts come from templates." }];
  const [codeOk, liveOk] = [code.every(({ ok }) => ok), live.every(({ ok }) => ok)];
  return { ok: codeOk && liveOk, code_ok: codeOk, live_ok: liveOk, code, live };
}
