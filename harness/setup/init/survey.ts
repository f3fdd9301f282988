/** Puts what each stack says into one set of guesses. The first stack with an answer gives it. */

import { type RedisUse, redisOf } from "../../project/redis-use.ts";
import type { SourceTree } from "../../project/source-tree.ts";
import { connectionOf, withAliases } from "./connection.ts";
import { type Guess, guess, type Stack } from "./guess.ts";
import { nodeStack } from "./node-stack.ts";
import { type Code, originVariables } from "./origin-variables.ts";
import {
  goStack,
  playwrightSetting,
  playwrightStack,
  procfileStack,
  pythonStack,
  railsStack,
  sqlStack,
} from "./other-stacks.ts";
import { specsOf } from "./specs.ts";

/** A Django or Rails project has a package.json too, for its assets. */
const STACKS = [railsStack, pythonStack, goStack, nodeStack, procfileStack, playwrightStack, sqlStack];
const HEALTH = "(?:api/)?(?:health(?:z|check|-check)?|readyz?|up|ping)";
const SIGN_UP = "(?:(?:auth|users?|accounts)/)?(?:sign[-_]?up|register|join)";
const UPLOADS = /^((public|static|data|var)\/)?uploads?$|^(media|storage|attachments)$/;
const UPLOAD_SETTING =
  /\b(?:dest|destination|UPLOAD_(?:FOLDER|DIR)["'\]]*) *[:=] *["'](?:\.\/)?([\w-]+(?:\/[\w-]+)*)\/?["']/g;
const FIXED_PORT = /(?:\.listen\(|ListenAndServe\("[\w.]*:|\.Run\(":|\b(?:PORT|port) *= *)(\d{4,5})\b/g;

export interface Survey {
  command?: Guess;
  url?: Guess;
  ready?: Guess;
  state?: Guess<string[]>;
  workers?: Guess<Record<string, string>>;
  env?: Guess<Code>;
  setup?: Guess;
  redis?: RedisUse;
  signUp?: Guess;
  specs?: Guess<string[]>;
  locale?: Guess;
  timezoneId?: Guess;
  /** False when nothing shows that the app would use the sandbox's database. */
  followsSandbox: boolean;
}

export function survey(tree: SourceTree): Survey {
  const stacks = STACKS.map((stack) => stack(tree));
  const first = <Key extends keyof Stack>(key: Key): Stack[Key] => stacks.find((stack) => stack[key])?.[key];
  const connection = connectionOf(tree);
  const connected = (command: string): string => withAliases(command, connection);
  const [command, workers] = [first("command"), first("workers")];
  const setup = [first("migrate"), first("seed")].filter((part) => part !== undefined);
  const workerCommands = Object.entries(workers?.value ?? {}).map(([name, worker]) => [name, connected(worker)]);
  const setupSources = [...new Set(setup.map(({ from }) => from))].join(" and ");
  return {
    command: command && guess(connected(command.value), command.from),
    url: command?.value.includes("$PORT") ? undefined : fixedAddress(tree),
    ready: routeLike(tree, HEALTH) ?? webServerPath(tree),
    state: uploadFolders(tree),
    workers: workers && guess(Object.fromEntries(workerCommands), workers.from),
    env: originVariables(tree),
    setup: setup.length > 0 ? guess(connected(setup.map(({ value }) => value).join(" && ")), setupSources) : undefined,
    redis: redisOf(tree),
    signUp: tree.search(/<form\b|\bform_(?:with|for)\b/gi).length > 0 ? routeLike(tree, SIGN_UP) : undefined,
    specs: specsOf(tree),
    locale: playwrightSetting(tree, "use", "locale"),
    timezoneId: playwrightSetting(tree, "use", "timezoneId"),
    followsSandbox: connection.followsSandbox,
  };
}

/** A path that answers GET: declared in code, linked to, or made by a file's name. */
function routeLike(tree: SourceTree, path: string): Guess | undefined {
  const lead = String.raw`(?:\b(?:[gG]et|GET|route|path|HandleFunc)[( ] *["']|href=["']|(?:===?|case) *["'](?=/)|["']GET )`;
  const notOnlyPost = String.raw`(?<!== *["']POST["'].{0,60})(?!.{0,40}(?:== *|\[)["']POST["'](?!,))`;
  const [declared] = tree.search(new RegExp(`${lead}/?(${path}/?)["']${notOnlyPost}`, "g"));
  if (declared) return guess(`/${declared.text}`, declared.file);
  const asFile = new RegExp(
    String.raw`^(?:src/)?(?:app|pages|routes)/(?:\([^/]+\)/)?(${path})(?:/(?:\+?page|route|index|\+server))?\.(?:[jt]sx|svelte|vue|astro|[jt]s)$`,
  );
  const file = tree.files.find(
    (candidate) => asFile.test(candidate) && !/^(src\/)?routes\/[^/]+\.[jt]s$/.test(candidate),
  );
  return file ? guess(`/${asFile.exec(file)?.[1]}`, file) : undefined;
}

/** The path that Playwright waits for. */
function webServerPath(tree: SourceTree): Guess | undefined {
  const url = playwrightSetting(tree, "webServer", "url");
  const path = /^https?:\/\/[^/]+(\/[^?#]+)/.exec(url?.value ?? "")?.[1];
  return url && path ? guess(path, `the webServer in ${url.from}`) : undefined;
}

function fixedAddress(tree: SourceTree): Guess | undefined {
  if (tree.search(/(?:\benv\.|["'])PORT\b|\{[^{}]*\bPORT\b[^{}]*\} *= *process\.env/g).length > 0) return undefined;
  const listens = ({ file }: { file: string }): boolean => /listen|\.Run\(/i.test(tree.read(file));
  const port = tree.search(FIXED_PORT).find((sighting) => sighting.text !== "5432" && listens(sighting));
  return port && guess(`http://localhost:${port.text}`, `${port.file}, which does not read PORT`);
}

function uploadFolders(tree: SourceTree): Guess<string[]> | undefined {
  const holdsCode = (folder: string): boolean =>
    tree.files.some((file) => file.startsWith(`${folder}/`) && /\.([jt]s|py|rb|go)$/.test(file));
  const named = tree
    .search(UPLOAD_SETTING)
    .map(({ text }) => text)
    .filter((folder) => /upload/i.test(folder));
  const folders = [...new Set([...tree.folders.filter((folder) => UPLOADS.test(folder)), ...named])].filter(
    (folder) => !holdsCode(folder),
  );
  return folders.length > 0 ? guess(folders, "the names of the folders") : undefined;
}
