import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { declareAdoptCommands } from "../../harness/cli/declare-adopt.ts";
import { declareSweepCommands } from "../../harness/cli/declare-sweep.ts";
import { configSchema } from "../../harness/project/config-schema.ts";
import { REPO } from "../support/project.ts";

const read = (path: string) => readFileSync(join(REPO, path), "utf8");
const filesIn = (folder: string, ending: RegExp) =>
  readdirSync(join(REPO, folder), { recursive: true })
    .map((name) => `${folder}/${name}`)
    .filter((path) => ending.test(path));

const pages = ["README.md", "CHANGELOG.md", ...filesIn("docs", /\.md$/)];
const manual = pages.filter((page) => dirname(page) === "docs").map(read);

function anchorsOf(page: string) {
  const prose = read(page).replace(/^```.*?^```/gms, "");
  return [...prose.matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

const resolves = (path: string, anchor?: string) =>
  existsSync(join(REPO, path)) && (!anchor || anchorsOf(path).includes(anchor));

test("every link between pages leads somewhere, and every page is linked to", () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
      page,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links.filter(({ target, anchor }) => !resolves(target, anchor))).toEqual([]);
  const linked = links.filter(({ page, target }) => page !== target).map(({ target }) => target);
  expect(filesIn("docs", /\.md$/).filter((page) => !linked.includes(page))).toEqual([]);
});

test("every page that a message or a comment names exists", () => {
  const sources = ["harness", "bench", "scripts", "examples"].flatMap((one) => filesIn(one, /\.(tsx?|mjs|ya?ml)$/));
  const mentions = sources.flatMap((source) =>
    [...read(source).matchAll(/\b(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, page, anchor]) => ({
      source,
      page,
      anchor,
    })),
  );
  expect(mentions.map(({ page }) => page)).toContain("docs/checks.md");
  expect(mentions.filter(({ page, anchor }) => !resolves(page, anchor))).toEqual([]);
});

test("the manual names every command, flag and config key", () => {
  const program = new Command();
  declareAdoptCommands(program);
  declareSweepCommands(program);
  const commands = program.commands.flatMap((command) => [command.name(), ...command.options.map(({ long }) => long)]);

  // The keys of `browser.context` are Playwright's.
  const keysOf = ({ def }) =>
    def.shape
      ? Object.entries(def.shape).flatMap(([key, value]) => (key === "context" ? [key] : [key, ...keysOf(value)]))
      : [def.innerType, def.valueType, ...(def.options ?? [])].filter(Boolean).flatMap(keysOf);
  const names = [...commands, ...keysOf(configSchema)];
  expect(names).toEqual(expect.arrayContaining(["--seed", "lateWriteMs"]));

  const code = manual.flatMap((page) => page.match(/```.*?```|`[^`]+`/gs) ?? []).join(" ");
  const documented = new Set(code.match(/[\w-]+/g));
  expect(names.filter((name) => !documented.has(name))).toEqual([]);
});
