/** A target is the tool that will run the prompt. What it can really do decides how the prompt may speak. */

/** `agent` spawns sub-agents, `session` only opens fresh sessions, and `chat` has nothing but the conversation. */
export type TargetKind = "agent" | "session" | "chat";

export interface Target {
  name: string;
  kind: TargetKind;
  /** The ways people spell it, as a pattern over `plainWords`. */
  spelling: string;
}

export const CLAUDE_CODE: Target = { name: "Claude Code", kind: "agent", spelling: "claude ?code(?: cli)?" };
export const GEMINI_CLI: Target = { name: "Gemini CLI", kind: "agent", spelling: "(?:google )?gemini ?cli" };

export const TARGETS: readonly Target[] = [
  CLAUDE_CODE,
  { name: "Codex", kind: "agent", spelling: "(?:openai )?codex(?: cli)?" },
  GEMINI_CLI,
  { name: "opencode", kind: "agent", spelling: "open ?code(?: cli)?" },
  { name: "Antigravity", kind: "agent", spelling: "(?:google )?anti ?gravity(?: cli)?" },
  { name: "Qwen3 Coder Next (local)", kind: "session", spelling: "qwen ?3? ?coder(?: next)?(?: local)?" },
  { name: "Qwen 3.8 (local)", kind: "session", spelling: "qwen(?: ?3 8)?(?: local)?" },
  { name: "DeepSeek V4 Flash (local)", kind: "session", spelling: "deep ?seek(?: v4)?(?: flash)?(?: local)?" },
  { name: "Qwen 3.8 Max (API)", kind: "session", spelling: "qwen\\w*(?: \\w+){0,5} (?:max|api)" },
  { name: "Claude (web)", kind: "chat", spelling: "claude(?: ai)?(?: web)?" },
  { name: "ChatGPT (web)", kind: "chat", spelling: "(?:chat ?)?gpt(?: web)?" },
  { name: "Google Gemini (web)", kind: "chat", spelling: "(?:google )?gemini(?: web)?" },
  { name: "Grok (web)", kind: "chat", spelling: "grok(?: web)?" },
];

export const TARGET_GROUPS: Record<TargetKind, string> = {
  agent: "Agentic CLIs",
  session: "Local & API models",
  chat: "Online chat",
};

export function plainWords(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

export function findTarget(name: string): Target | undefined {
  const words = plainWords(name);
  return TARGETS.find((target) => new RegExp(`^(?:${target.spelling})$`).test(words));
}

const RUNS_THERE = "(?:(?:paste|run|do) (?:it|this|the prompt) (?:in|into|with|using|via)|prompt (?:is )?for)";

export function mentions(text: string, target: Target): boolean {
  return new RegExp(`\\b(?:${target.spelling})\\b`).test(plainWords(text));
}

/** The target that a text asks for outright: "do it in Codex" names one, and "a chatbot using Claude" does not. */
export function targetNamedIn(text: string): Target | undefined {
  const words = plainWords(text);
  const named = TARGETS.flatMap((target) => {
    const name = new RegExp(`\\b${RUNS_THERE} (${target.spelling})\\b`).exec(words)?.[1];
    return name ? [{ target, length: name.length }] : [];
  });
  // "Claude Code" also names "Claude", so the fullest spelling wins.
  return named.sort((a, b) => b.length - a.length)[0]?.target;
}
