/** What the user should know before pasting the prompt, whoever wrote it. */
import type { Brief } from "../brief/brief.ts";
import { GEMINI_CLI, type TargetKind } from "../brief/targets.ts";

export const TEMPLATE_NOTICE =
  "Written from templates, because no model endpoint is configured. To have a model fit the prompt to your goal, set GAUNTLETX_VLLM_URL, or the Endpoint under Config on the page.";

const BUDGET =
  "Expect hours of work and many tokens, which cost real money at API prices. The bar sets a direction and may never be reached, so watch the progress page and stop the run when rounds gain little.";

const NOTES: Record<TargetKind, string> = {
  agent: BUDGET,
  session: `${BUDGET} Smaller models build better than they judge: look at the work yourself, and doubt the first good score.`,
  chat: "This is the lighter version of the loop. In a chat the critic shares the builder's context, and each round waits for you. An agentic CLI will take the same goal further.",
};

/** A project's own check can be met, so the warning about a run with no end does not apply. */
const PROJECT_NOTES: Record<"agent" | "chat", string> = {
  agent:
    "Only the prompt's words keep the agent away from the checks. When it is done, read its diff and run the check yourself. For a finding, `gauntlet fix` enforces the same bar.",
  chat: "A chat cannot run the check. Run it yourself each round, and paste its output.",
};

const GEMINI_CLI_RETIRED =
  "Since 18 June 2026 Gemini CLI needs a Gemini Code Assist Standard or Enterprise licence. Its successor, Antigravity, takes the same prompt.";

export function standingNotes({ target, caveats, projectBar }: Brief): string[] {
  const notes = [...caveats];
  const isChat = target.kind === "chat";
  if (isChat || !projectBar) notes.push(NOTES[target.kind]);
  if (projectBar) notes.push(PROJECT_NOTES[isChat ? "chat" : "agent"]);
  if (target === GEMINI_CLI) notes.push(GEMINI_CLI_RETIRED);
  return notes;
}
