/** A host is a program that plays one turn in a new process. Each differs only in its flags and its envelope. */
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import which from "which";
import { z } from "zod";
import { UsageError } from "../../../support/errors.ts";
import { ANSWER_JSON_SCHEMA, finalJsonObject } from "./answer.ts";

/** Linux refuses a single argument above 128 KB. */
const MAX_ARGUMENT_BYTES = 100_000;
const AGENTS = ["claude", "codex", "copilot"] as const;
type AgentName = (typeof AGENTS)[number];

export interface HostOptions {
  host: AgentName | "auto" | "command";
  hostCommand?: string;
}

interface Invocation {
  prompt: string;
  access: "writer" | "reader";
  budgetUsd?: number;
  /** An empty folder that lasts as long as the turn. */
  scratch: string;
}

interface Dialect {
  reportsCost: boolean;
  invoke(invocation: Invocation): { args: string[]; input?: string };
  unwrap(stdout: string): { answer: unknown; costUsd?: number };
}

export interface Host extends Dialect {
  name: AgentName | "command";
  program: string;
}

const claudeEnvelope = z.object({ structured_output: z.unknown().optional(), total_cost_usd: z.number().optional() });
const bareAnswer: Dialect["unwrap"] = (stdout) => ({ answer: finalJsonObject(stdout) });

/**
 * A role that only reads is judging a checkout that a builder wrote, so it takes no instructions, hooks or servers from
 * there. For Claude, `--allowedTools` only approves in advance, and `--tools` is what takes the others away.
 */
const CLAUDE_FLAGS = {
  writer: ["--allowedTools", "Read,Glob,Grep,Edit,Write,Bash"],
  reader: [
    ...["--tools", "Read,Glob,Grep", "--allowedTools", "Read,Glob,Grep"],
    ...["--setting-sources", "user", "--strict-mcp-config"],
  ],
};
const CODEX_FLAGS = {
  // Without the network the sandbox denies loopback too, and no test could reach its app or its database.
  writer: ["--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"],
  reader: ["--sandbox", "read-only", "-c", "project_doc_max_bytes=0", "-c", "features.hooks=false"],
};
const COPILOT_FLAGS = {
  writer: ["--allow-tool=write", "--allow-tool=shell"],
  reader: ["--deny-tool=write", "--deny-tool=shell", "--no-custom-instructions"],
};

const DIALECTS: Record<Host["name"], Dialect> = {
  claude: {
    reportsCost: true,
    invoke: ({ prompt, access, budgetUsd }) => ({
      args: [
        ...["-p", "--output-format", "json", "--json-schema", ANSWER_JSON_SCHEMA],
        ...["--no-session-persistence", "--permission-mode", "dontAsk"],
        ...CLAUDE_FLAGS[access],
        ...(budgetUsd === undefined ? [] : ["--max-budget-usd", Math.max(budgetUsd, 0.01).toFixed(2)]),
      ],
      input: prompt,
    }),
    unwrap: (stdout) => {
      const envelope = claudeEnvelope.safeParse(finalJsonObject(stdout)).data;
      return { answer: envelope?.structured_output, costUsd: envelope?.total_cost_usd };
    },
  },
  codex: {
    reportsCost: false,
    invoke: ({ prompt, access, scratch }) => {
      const schema = join(scratch, "answer.schema.json");
      writeFileSync(schema, ANSWER_JSON_SCHEMA);
      return {
        args: ["exec", ...CODEX_FLAGS[access], "--ephemeral", "--skip-git-repo-check", "--output-schema", schema, "-"],
        input: prompt,
      };
    },
    unwrap: bareAnswer,
  },
  copilot: {
    reportsCost: false,
    invoke: ({ prompt, access }) => {
      const args = ["-s", "--no-ask-user", ...COPILOT_FLAGS[access]];
      return Buffer.byteLength(prompt) > MAX_ARGUMENT_BYTES
        ? { args, input: prompt }
        : { args: ["-p", prompt, ...args] };
    },
    unwrap: bareAnswer,
  },
  command: { reportsCost: true, invoke: ({ prompt }) => ({ args: [], input: prompt }), unwrap: bareAnswer },
};

function locate(program: string): string | undefined {
  const found = which.sync(program, { nothrow: true });
  return found ? resolve(found) : undefined;
}

function commandHost({ host, hostCommand }: HostOptions): Host {
  if (!hostCommand || (host !== "command" && host !== "auto")) {
    throw new UsageError({
      seen: hostCommand ? `--host-command does not go with --host ${host}.` : "--host command needs a program.",
      fix: "Pass --host command --host-command PATH.",
    });
  }
  const program = locate(resolve(hostCommand)) ?? locate(hostCommand);
  if (program) return { name: "command", program, ...DIALECTS.command };
  throw new UsageError({
    seen: `${hostCommand} is not an executable file.`,
    fix: /\s/.test(hostCommand)
      ? "It takes one program and no arguments. Put the command in a script, and `chmod +x` that."
      : "Check the path, and `chmod +x` it.",
  });
}

export function chooseHost(options: HostOptions): Host {
  if (options.host === "command" || options.hostCommand !== undefined) return commandHost(options);
  const candidates = options.host === "auto" ? AGENTS : [options.host];
  for (const name of candidates) {
    const program = locate(name);
    if (program) return { name, program, ...DIALECTS[name] };
  }
  throw new UsageError({
    seen: `No coding agent is on PATH. Looked for: ${candidates.join(", ")}.`,
    fix: "Install one, or pass --host command --host-command PATH.",
  });
}
