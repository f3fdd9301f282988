/**
 * Reading files cannot find every address: one may be put together by code, or come from a vault. So fences stand
 * while a command runs. Node and Python each load one. Most other drivers send PGOPTIONS to whichever server they
 * reach, and on a throwaway it holds a setting that every other server rejects before the first statement. JDBC gets
 * the same setting from a file on Java's class path.
 */
import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";
import { THROWAWAY_ONLY } from "../../../stores/postgres/server/throwaway-only.ts";
import { Refusal } from "../../../support/errors.ts";
import type { Environment } from "../visible-variables.ts";
import { POSTGRES } from "./postgres.ts";
import { REDIS } from "./redis.ts";
import type { Address, StoreKind } from "./store-kind.ts";

const NODE_FENCE = fileURLToPath(new URL("node-fence.cjs", import.meta.url));
const PYTHON_FENCE = fileURLToPath(new URL("python-fence", import.meta.url));
const JDBC_FENCE = fileURLToPath(new URL("jdbc-fence", import.meta.url));
const NOTICE = "Gauntlet blocked a connection to";

/** What a fence says when it stops a connection. `FenceLog` looks for it. */
export function blockedNotice(kind: string, place: string): string {
  return `${NOTICE} ${kind} at ${place}`;
}

export interface FencedStore {
  kind: StoreKind;
  inside: Address[];
  outside: Address[];
}

export function fenceVariables(
  stores: FencedStore[],
  pinned: string[],
  given: Environment,
  isThrowaway: boolean,
): Environment {
  const inherited = { ...process.env, ...given };
  const { NODE_OPTIONS, PYTHONPATH } = inherited;
  const settings = stores.map(({ kind: { name, usualPort, greeting }, inside, outside }) => {
    return { name, usualPort, greeting: greeting.source, inside, outside };
  });
  return {
    GAUNTLET_FENCE: JSON.stringify({ pinned, stores: settings, notice: NOTICE }),
    NODE_OPTIONS: `--require ${JSON.stringify(NODE_FENCE)} ${NODE_OPTIONS ?? ""}`.trim(),
    PYTHONPATH: [PYTHON_FENCE, ...(PYTHONPATH ? [PYTHONPATH] : [])].join(delimiter),
    ...(isThrowaway && throwawayOnlyVariables(inherited)),
  };
}

function throwawayOnlyVariables({
  PGOPTIONS = "",
  JAVA_TOOL_OPTIONS = "",
  GRADLE_OPTS = "",
}: NodeJS.ProcessEnv): Environment {
  return {
    PGOPTIONS: `${PGOPTIONS} -c ${THROWAWAY_ONLY.setting}`.trim(),
    JAVA_TOOL_OPTIONS: `${JAVA_TOOL_OPTIONS} "-Xbootclasspath/a:${JDBC_FENCE}"`.trim(),
    // A daemon that was started earlier has no fence, and one that stayed behind would keep it.
    GRADLE_OPTS: `${GRADLE_OPTS} -Dorg.gradle.daemon=false`.trim(),
  };
}

/** Reads the commands' output for a fence's message. An app that lacks one of its databases cannot be judged. */
export class FenceLog {
  #blocked: string | undefined;

  read(command: string, line: string): void {
    const store = line.includes(NOTICE) ? /connection to (\w+ at [\w./:-]+)/.exec(line)?.[1] : undefined;
    const isRejected = line.includes(THROWAWAY_ONLY.name) && /\binvalid value\b|\bFATAL\b/.test(line);
    if (store || isRejected) this.#blocked ??= `${command} tried to use ${store ?? "a Postgres"}`;
  }

  refuseIfBlocked(): void {
    if (this.#blocked === undefined) return;
    const { variable, advice = "" } = this.#blocked.includes(`use ${REDIS.name} at`) ? REDIS : POSTGRES;
    throw new Refusal({
      seen: `${this.#blocked}, which is outside the sandbox.`,
      why: "The connection was stopped before its first statement, so nothing was changed there.",
      fix: `Make the app and its migrations take that address from ${variable}, or from any variable in .env.${advice}`,
    });
  }
}
