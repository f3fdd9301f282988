/** `gauntlet prompt`: flags in, a prompt on stdout. Everything else goes to stderr, so the output can be piped. */
import colors from "picocolors";
import { type Brief, readBrief } from "../agents/prompt/brief/brief.ts";
import { findTarget, TARGETS } from "../agents/prompt/brief/targets.ts";
import { findWorkType, WORK_TYPES } from "../agents/prompt/brief/work-types.ts";
import { readDefaults, resolveEndpoint } from "../agents/prompt/model/settings.ts";
import type { Passage, Section } from "../agents/prompt/reply/sections.ts";
import { TEMPLATE_NOTICE } from "../agents/prompt/wording/notes.ts";
import { writePrompt } from "../agents/prompt/write-prompt.ts";
import { RigFault, UsageError } from "../support/errors.ts";
import { terminalText } from "../support/text/escape.ts";
import { suggest } from "../support/text/words.ts";

export interface PromptOptions {
  harness?: string;
  type?: string;
  polish?: boolean;
  refs?: string;
  constraints?: string;
  boundaries?: string;
  finding?: string;
  journey?: string;
  statusPage?: boolean;
  baselineCheck?: boolean;
  quiet?: boolean;
  raw?: boolean;
  stream: boolean;
  verbose?: boolean;
  provider?: string;
  model?: string;
}

const TITLES: Record<Section, string> = { bar: "The bar", why: "Why", prompt: "The prompt", notes: "Notes" };

function refuseUnknownNames({ harness, type }: PromptOptions): void {
  if (harness && !findTarget(harness)) {
    const names = TARGETS.map(({ name }) => name);
    throw new UsageError({ seen: `--harness "${harness}" is not a known target.`, fix: suggest(harness, names) });
  }
  if (type && !findWorkType(type)) {
    throw new UsageError({ seen: `--type "${type}" is not a known work type.`, fix: suggest(type, WORK_TYPES) });
  }
}

async function briefOf(goal: string, options: PromptOptions): Promise<Brief> {
  refuseUnknownNames(options);
  const inProject = options.finding !== undefined || options.journey !== undefined;
  if (!goal.trim() && !inProject) {
    const fix = 'Give one, as in gauntlet prompt "a browser kart racer", or run `gauntlet serve` for the page.';
    throw new UsageError({ seen: "There is no goal.", fix });
  }
  const projectBar = inProject
    ? await (await import("../agents/prompt/brief/project-bar.ts")).readProjectBar(options)
    : undefined;
  const fields = {
    goal: goal.trim() || projectBar?.goal,
    mode: options.polish || inProject ? "polish" : "fresh",
    work_type: options.type,
    harness: options.harness,
    references: options.refs,
    constraints: options.constraints,
    boundaries: options.boundaries,
    status_page: options.statusPage,
    baseline_check: options.baselineCheck,
  };
  return readBrief(fields, projectBar);
}

function forReading({ section, text }: Passage, previous: Passage | undefined): string {
  if (!section) return "";
  const { bold } = colors.createColors(colors.isColorSupported && process.stdout.isTTY === true);
  const title = section === previous?.section ? "" : `${bold(`── ${TITLES[section]} ──`)}\n`;
  return `${previous?.section ? "\n" : ""}${title}${terminalText(text)}\n`;
}

export async function prompt(goal: string, options: PromptOptions): Promise<void> {
  const brief = await briefOf(goal, options);
  const endpoint = resolveEndpoint(readDefaults(process.env), { provider: options.provider, model: options.model });
  // What is piped onward appears only once it is known to be whole.
  const live = options.stream && !options.quiet && !options.raw;
  let held = "";
  const written = await writePrompt(brief, endpoint, {
    stream: options.stream,
    onReasoning: (text) => options.verbose && process.stderr.write(terminalText(text)),
    onPassage: (passage, previous) => {
      if (live) process.stdout.write(forReading(passage, previous));
      else held += forReading(passage, previous);
    },
  });
  if (options.verbose && written.reasoning_chars > 0) process.stderr.write("\n");

  if (written.prompt === null) {
    (options.raw ? console.log : console.error)(terminalText(written.raw));
    throw new RigFault({
      seen: "The model's reply, shown above, has no PROMPT section.",
      why: "It carries no closer, boundaries or contracts, so it is not fit to paste.",
      fix: "Try again, lower GAUNTLETX_TEMPERATURE, or use a stronger model.",
    });
  }
  if (options.quiet && written.source === "template") console.error(TEMPLATE_NOTICE);
  if (options.quiet || options.raw) console.log(terminalText(options.quiet ? written.prompt : written.raw));
  else process.stdout.write(held);
}
