/** The variables from which the app learns its own address. The port is new in each run, so `app.env` must set them. */
import type { SourceTree } from "../../project/source-tree.ts";
import { literal } from "../../support/text/code.ts";
import { ENV_LINE, VARIABLE_READ } from "./connection.ts";
import { type Guess, guess } from "./guess.ts";

const PUBLIC = "(?:(?:NEXT_|NUXT_|PAYLOAD_)?PUBLIC_|VITE_|DJANGO_)?";
const OWN_ADDRESS = new RegExp(
  `^${PUBLIC}(?:(?:APP|SITE|WEBAPP|ROOT|NEXTAUTH|BETTER_AUTH)_(?:BASE_)?URL|(?:APP_|AUTH_)?ORIGIN|(?:CSRF_|BETTER_AUTH_)?TRUSTED_ORIGINS)$`,
);
/** These may as well name another service, so they count only where a .env file points them at this machine. */
const MAYBE_OWN_ADDRESS = new RegExp(`^${PUBLIC}(?:(?:BASE|SERVER|PUBLIC)_)?URL$`);
const LOCAL_ADDRESS = /^\s*["']?https?:\/\/(?:localhost|127\.0\.0\.1)(?::\d+)?(\/[\w/-]*)?/;
/** Libraries that read a variable which the app's own code never names. */
const READ_BY_LIBRARY: [library: RegExp, names: string[]][] = [
  [/"better-auth"/, ["BETTER_AUTH_URL"]],
  [/"next-auth"/, ["NEXTAUTH_URL", "AUTH_URL"]],
  [/"@auth\/(?:core|express|sveltekit|qwik|solid-start)"/, ["AUTH_URL"]],
  [/"@sveltejs\/adapter-node"/, ["ORIGIN"]],
];

/** Code for the config, as opposed to a value that is still to be quoted. */
export class Code {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function originVariables(tree: SourceTree): Guess<Code> | undefined {
  const sources = new Map<string, string>();
  const paths = new Map<string, string>();
  for (const { text, file } of tree.search(VARIABLE_READ)) if (OWN_ADDRESS.test(text)) sources.set(text, file);
  for (const file of tree.files.filter((path) => /^\.env(\.|$)/.test(path))) {
    for (const [, name = "", value = ""] of tree.read(file).matchAll(ENV_LINE)) {
      const local = LOCAL_ADDRESS.exec(value);
      if (local?.[1] && local[1] !== "/") paths.set(name, local[1]);
      if (OWN_ADDRESS.test(name) || (local && MAYBE_OWN_ADDRESS.test(name))) sources.set(name, file);
    }
  }
  for (const [library, names] of READ_BY_LIBRARY) {
    if (library.test(tree.read("package.json"))) for (const name of names) sources.set(name, "package.json");
  }
  if (sources.size === 0) return undefined;

  const entries = [...sources.keys()].sort().map((name) => {
    const path = paths.get(name);
    return `${name}: ${path ? `url + ${literal(path)}` : "url"}`;
  });
  return guess(new Code(`({ url }) => ({ ${entries.join(", ")} })`), [...new Set(sources.values())].join(" and "));
}
