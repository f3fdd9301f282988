import fc from "fast-check";
import { expect, test } from "vitest";
import { readBrief } from "../../../harness/agents/prompt/brief/brief.ts";
import { findTarget, targetNamedIn } from "../../../harness/agents/prompt/brief/targets.ts";
import { guessWorkType, WORK_TYPES } from "../../../harness/agents/prompt/brief/work-types.ts";
import { draftForm, readDraftRequest } from "../../../harness/agents/prompt/draft-form.ts";
import { fitToTarget } from "../../../harness/agents/prompt/reply/fit-to-target.ts";
import { withGuarantees } from "../../../harness/agents/prompt/reply/guarantees.ts";
import { readPassages } from "../../../harness/agents/prompt/reply/sections.ts";
import { writePrompt } from "../../../harness/agents/prompt/write-prompt.ts";
import { BOUNDARIES, CARELESS_REPLY, CLOSERS, expectGuarantees } from "./rig.ts";

const EVERYTHING = { goal: "a kart racer", boundaries: BOUNDARIES, status_page: true, baseline_check: true };
const fromTemplates = (fields: object) => writePrompt(readBrief(fields), undefined);

async function promptFrom(chunks: string[], fields: object) {
  const brief = readBrief(fields);
  const paragraphs = [];
  for await (const { section, text } of withGuarantees(fitToTarget(readPassages(chunks), brief), brief)) {
    if (section === "prompt") paragraphs.push(text);
  }
  return paragraphs.join("\n\n");
}

test.each([
  ...Object.keys(CLOSERS).map((name) => [name, name]),
  ["gemini cli", "Gemini CLI"],
  ["gemini", "Google Gemini (web)"],
  [" CLAUDE-CODE ", "Claude Code"],
  ["claude", "Claude (web)"],
  ["claude.ai", "Claude (web)"],
  ["gpt", "ChatGPT (web)"],
  ["chatgpt", "ChatGPT (web)"],
  ["grok", "Grok (web)"],
  ["open code", "opencode"],
  ["anti gravity", "Antigravity"],
  ["antigravity cli", "Antigravity"],
  ["qwen max", "Qwen 3.8 Max (API)"],
  ["qwen 3.8 via the api", "Qwen 3.8 Max (API)"],
  ["qwen 3.8", "Qwen 3.8 (local)"],
  ["vim", undefined],
])("%s is the target %s", (spelling, name) => {
  expect(findTarget(spelling)?.name).toBe(name);
});

test("a sentence names a target only when it asks for one", () => {
  expect(targetNamedIn("I'll paste it into Claude Code later")?.name).toBe("Claude Code");
  expect(targetNamedIn("a ChatGPT clone")).toBeUndefined();
});

test.each([
  ["A chatbot using Claude", { harness: "Claude Code" }],
  ["A plugin for Codex. Do it in opencode.", { harness: "opencode" }],
  ["A todo app. Never forget a birthday.", { boundaries: "" }],
  ["A budget app. Never touch a spreadsheet again!", { boundaries: "" }],
  ["A maze game. You must escape in time.", { constraints: "", work_type: "Game" }],
  ["A study app", { work_type: "Auto" }],
  ["A quiz. No ads, no accounts.", { work_type: "Auto" }],
  ["A quiz about research", { work_type: "Auto" }],
  ["A shop with no ads", { work_type: "Website or app" }],
  ["A diary. It must be fun, e.g. Bear.", { goal: "A diary.", constraints: "It must be fun, e.g. Bear." }],
  ["a diary. it must use vue. never deploy it.", { goal: "a diary.", constraints: "it must use vue." }],
  ["A diary. It must load in 2 sec. or less.", { constraints: "" }],
  ["A diary. It must support:\n- tags", { constraints: "" }],
  ["A diary.\nIt must work on\nold phones.", { constraints: "" }],
  ['A diary. It must say "Saved. Well done" at the end.', { constraints: "" }],
  ["Polish flashcards", { mode: "fresh" }],
  ["Speed up my shop", { mode: "polish" }],
  [
    "A shop\nIt must use Vue.\nNever deploy it.\nSell hats.",
    { goal: "A shop\nSell hats.", constraints: "It must use Vue.", boundaries: "Never deploy it." },
  ],
])("with no model, %j is drafted as %j", async (description, fields) => {
  expect(await draftForm(readDraftRequest({ description }, String))).toMatchObject({ goal: description, ...fields });
});

test("a draft with no model puts each sentence in exactly one field", async () => {
  const sentences = [
    "A game.",
    "It must be fast.",
    "It must not crash.",
    "Never deploy.",
    "Fix robots!",
    "Local only.",
  ];
  const property = fc.asyncProperty(fc.shuffledSubarray(sentences, { minLength: 1 }), async (chosen) => {
    const { goal, constraints, boundaries } = await draftForm(
      readDraftRequest({ description: chosen.join(" ") }, String),
    );
    for (const sentence of chosen) {
      expect([goal, constraints, boundaries].filter((text) => text.includes(sentence))).toHaveLength(1);
    }
  });
  await fc.assert(property, { seed: 1 });
});

test.each(["Notes", "## Notes", "### Notes", "**Notes:**", "NOTES: keep them", "Why", "**Never use jQuery**"])(
  "the line %j stays in the prompt, and so does what follows it",
  async (line) => {
    const prompt = await promptFrom([`### PROMPT\nBuild.\n${line}\nThe method.\n### NOTES\nAside.`], { goal: "x" });
    expect(prompt).toContain(`${line.replace(/^#+ /, "")}\nThe method.`);
    expect(prompt).not.toContain("Aside.");
  },
);

test("of two notes headings, the first is the prompt's own", async () => {
  const prompt = await promptFrom(["### PROMPT\nBuild.\n### NOTES\nA tab.\n\nThe method.\n### NOTES\nAside."], {
    goal: "x",
  });
  expect(prompt).toContain("Build.\n\nNotes\n\nA tab.\n\nThe method.");
  expect(prompt).not.toContain("Aside.");
});

test("a sentence still reads well once a missing tool is reworded", async () => {
  const reply = "### PROMPT\nGive each piece a critic sub-agent, and /loop until done. Run /loop on it.";
  expect(await promptFrom([reply], { goal: "x", harness: "grok" })).toContain(
    "Give each piece a critic, and iterate until done. Run repeated rounds on it.",
  );
});

test("templates carry the guarantees for every target and work type", async () => {
  for (const harness of Object.keys(CLOSERS)) {
    for (const work_type of WORK_TYPES) {
      const written = await fromTemplates({ ...EVERYTHING, harness, work_type });
      expectGuarantees(written.prompt, harness);
      expect(written.raw).toContain(`### PROMPT\n${written.prompt}\n\n### NOTES\nWritten from templates`);
    }
  }
});

test("the baseline check follows the work type unless it is set", async () => {
  const hasBaseline = async (fields: object) =>
    (await fromTemplates({ goal: "x", ...fields })).prompt.includes("constant");
  for (const work_type of WORK_TYPES) {
    expect(await hasBaseline({ work_type })).toBe(["Backend or code", "Research"].includes(work_type));
  }
  expect(await hasBaseline({ work_type: "Research", baseline_check: false })).toBe(false);
});

test("polish, references and constraints reach the prompt", async () => {
  const written = await fromTemplates({
    goal: "my post",
    mode: "Polish",
    references: "three essays",
    constraints: "900 words",
  });
  expect(written.bar).toContain("three essays");
  expect(written.prompt).toMatch(/existing build.*The bar is three essays.*900 words/s);
  expect(guessWorkType("an essay about games")).toBe("Writing");
});

test("Antigravity and Gemini CLI get the same prompt, and a chat is told what it gives up", async () => {
  const [a, b, chat] = await Promise.all(
    ["Antigravity", "Gemini CLI", "grok"].map((harness) => fromTemplates({ goal: "x", harness })),
  );
  expect(a.prompt).toBe(b.prompt);
  expect(chat.notes).toContain("lighter version");
});

test("a user's own words are neither filtered nor taken for headings", async () => {
  const fields = { goal: "Document the /loop command", harness: "Codex", boundaries: "a\r\n### NOTES\r\nb" };
  expect(await promptFrom(["### PROMPT\nExplain /loop well."], fields)).toContain("Explain /loop well.");
  expect((await fromTemplates(fields)).raw.match(/^### NOTES/gm)).toHaveLength(1);
});

test.each(["**PROMPT**\n", "## The Prompt:\r\n", "PROMPT: ", "\ufeff### PROMPT\n```text\n"])(
  "reads the heading %j",
  async (heading) => {
    expect(await promptFrom([`${heading}Build it.`], { goal: "x" })).toMatch(/^Build it\.\n\n/);
  },
);

test("a Bar heading inside the prompt does not end it", async () => {
  const prompt = await promptFrom(["### BAR\nb\n### PROMPT\nBuild.\n### The Bar\nBeat it."], { goal: "x" });
  expect(prompt).toMatch(/^Build\.\nBeat it\./);
});

test("however a reply is split and whatever surrounds it, the guarantees hold", async () => {
  const noise = fc.array(
    fc.constantFrom("## Task", "```", "", "Use ultracode.", "Run /loop.", "### WHY", "é <b>", "\r"),
  );
  const property = fc.asyncProperty(noise, fc.integer({ min: 1, max: 40 }), async (lines, size) => {
    const reply = CARELESS_REPLY.replace("Build a", `${lines.join("\n")}\nBuild a`);
    const fields = { ...EVERYTHING, harness: "Codex" };
    const prompt = await promptFrom(reply.match(new RegExp(`.{1,${size}}`, "gs")), fields);
    expect(prompt).toBe(await promptFrom([reply], fields));
    expectGuarantees(prompt, "Codex");
  });
  await fc.assert(property, { seed: 1 });
});
