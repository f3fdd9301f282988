/** Writes the person's turns down as a journey that reads as if it had been typed. */

import { comment, indent, literal } from "../../support/text/code.ts";
import { escapeRegExp } from "../../support/text/escape.ts";
import type { Handle, Move, Turn } from "./moves.ts";
import { chooseStandIns, codesFor, type Evidence, fromVariable, type StandIns } from "./stand-ins.ts";

/** Shorter values turn up inside other words. */
const MIN_QUOTED_LENGTH = 3;
/** UUIDs, long hex and `#17`: what will be different next time. */
const GENERATED = /\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b(?=[a-f]*\d)[0-9a-f]{8,}\b|(?<=#)\d+/gi;
const ID_IN_ADDRESS = /[/=](\d+|[0-9a-f-]{12,})(?=[/?&#]|$)/i;
const GETTERS = { label: "getByLabel", placeholder: "getByPlaceholder", text: "getByText", "test-id": "getByTestId" };

const GIVEN = `function given(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(\`Set \${variable} to what was typed here.\`);
  return value;
}
`;

export interface JourneySource {
  text: string;
  /** The environment variables that it needs. */
  variables: string[];
}

export function journeySource(name: string, turns: Turn[], appUrl: string, evidence: Evidence): JourneySource {
  const standIns = chooseStandIns(turns, evidence);
  const scribe = new Scribe(standIns, new URL(appUrl).origin, evidence);
  const steps = turns.map((turn) => indent(scribe.step(turn)).join("\n")).join("\n\n");
  const used = ["actor", "mail"].filter((word) => new RegExp(`\\b${word}\\.`).test(steps));
  const variables = [...standIns.variables];
  const text = `// Saved by \`gauntlet watch\`. Give a step \`{ once: true }\` where a repeat must add nothing, as with paying.
import { defineJourney } from "gauntlet-harness";

export default defineJourney(${literal(name)}, async ({ ${["step", "page", ...used].join(", ")} }) => {
${steps}
});
${variables.length > 0 ? `\n${GIVEN}` : ""}`;
  return { text, variables };
}

class Scribe {
  readonly #standIns: StandIns;
  readonly #origin: string;
  readonly #evidence: Evidence;
  /** The values with stand-ins that earlier steps typed. Only those can the page be quoting. */
  readonly #typed: string[] = [];
  /** Splits a text at them. */
  #typedValues = anyOf([]);

  constructor(standIns: StandIns, origin: string, evidence: Evidence) {
    this.#standIns = standIns;
    this.#origin = origin;
    this.#evidence = evidence;
  }

  step({ title, moves }: Turn): string[] {
    const impersonal = title.split(this.#typedValues).map((part, index) => (index % 2 ? "…" : part));
    const lines = moves.flatMap((move) => this.#lines(move));
    for (const move of moves)
      if (move.type === "fill" && this.#standIns.code.has(move.value)) this.#typed.push(move.value);
    this.#typedValues = anyOf(this.#typed);
    return [
      `await step(${literal(impersonal.join("").replace(GENERATED, "…"))}, async () => {`,
      ...indent(lines),
      "});",
    ];
  }

  #lines(move: Move): string[] {
    const on = (handle: Handle, call: string): string[] => [`await ${this.#locator(handle)}.${call};`];
    switch (move.type) {
      case "click":
        return on(move.handle, "click()");
      case "enter":
        return on(move.handle, 'press("Enter")');
      case "fill":
        return on(
          move.handle,
          `fill(${codesFor(this.#standIns, move.field).get(move.value) ?? this.#text(move.value)})`,
        );
      case "check":
        return on(move.handle, move.checked ? "check()" : "uncheck()");
      case "select": {
        const labels = move.labels.map((label) => this.#hidden(label, "choice") ?? this.#text(label));
        return on(move.handle, `selectOption(${labels.length === 1 ? labels[0] : `[${labels.join(", ")}]`})`);
      }
      case "upload":
        return [
          comment("The browser does not tell where a file came from. Give the path of one to upload."),
          ...on(move.handle, `setInputFiles(${fromVariable(this.#standIns, "file")})`),
        ];
      case "goto":
        return this.#goto(move.url);
      case "mail-link":
        return [
          `const { links } = await mail.waitFor(${this.#subjectFilter(move.subject)});`,
          `await page.goto(String(links[${move.index}]));`,
        ];
      case "reload":
        return ["await page.reload();"];
      case "back":
        return ["await page.goBack();"];
      case "forward":
        return ["await page.goForward();"];
    }
  }

  #goto(url: string): string[] {
    const address = url.startsWith(`${this.#origin}/`) ? url.slice(this.#origin.length) : url;
    const hidden = this.#hidden(address, "address");
    const warning =
      !hidden && ID_IN_ADDRESS.test(address) ? [comment("No link led here. This id may differ in another run.")] : [];
    return [...warning, `await page.goto(${hidden ?? this.#text(address.replaceAll("%40", "@"))});`];
  }

  #subjectFilter(subject: string): string {
    return this.#evidence.hasSecret(subject) || /\d/.test(subject) ? "" : `{ subject: ${this.#text(subject)} }`;
  }

  #locator({ by, text, role, exact, within, nth, fallback }: Handle): string {
    if (this.#evidence.hasSecret(`${text} ${within?.text ?? ""}`)) return `page.locator(${literal(fallback)})`;
    if (by === "css") return `page.locator(${literal(text)})`;
    const box = within?.role ? `getByRole(${literal(within.role)})` : `locator(${literal(within?.css ?? "")})`;
    const scope = within ? `page.${box}.filter({ hasText: ${this.#matcher(within.text)} })` : "page";
    const matcher = this.#matcher(text);
    const isPattern = matcher.startsWith("/");
    const exactly = exact && !isPattern && by !== "test-id";
    const getter =
      by === "role"
        ? `getByRole(${literal(role ?? "")}, { name: ${matcher}${exactly ? ", exact: true" : ""} })`
        : `${GETTERS[by]}(${matcher}${exactly ? ", { exact: true }" : ""})`;
    return `${scope}.${getter}${nth === undefined ? "" : `.nth(${nth})`}`;
  }

  /** Text from the page. An id in it becomes a pattern, unless it is one that any run would see. */
  #matcher(text: string): string {
    const isNew = text.match(GENERATED)?.some((id) => this.#evidence.wasStored(id) && !/^\d{1,7}$/.test(id));
    if (!isNew || this.#typedValues.test(text)) return this.#text(text);
    return `/${text.split(GENERATED).map(escapeRegExp).join("[\\w-]+")}/`;
  }

  /** A literal, or a template where the text quotes something that has a stand-in. */
  #text(text: string): string {
    const parts = text.split(this.#typedValues);
    if (parts.length === 1) return literal(text);
    const pieces = parts.map((part, index) =>
      index % 2
        ? `\${${this.#standIns.code.get(part)}}`
        : JSON.stringify(part)
            .slice(1, -1)
            .replace(/`|\$(?=\{)/g, "\\$&"),
    );
    return this.#standIns.code.get(text) ?? `\`${pieces.join("")}\``;
  }

  #hidden(text: string, label: string): string | undefined {
    return this.#evidence.hasSecret(text) ? fromVariable(this.#standIns, label) : undefined;
  }
}

/** Matches any of the values as whole words, the longest first. */
function anyOf(values: string[]): RegExp {
  const longestFirst = values
    .filter(({ length }) => length >= MIN_QUOTED_LENGTH)
    .sort((left, right) => right.length - left.length);
  return new RegExp(
    `(?<![\\p{L}\\p{N}])(${longestFirst.map(escapeRegExp).join("|") || "(?!)"})(?![\\p{L}\\p{N}])`,
    "u",
  );
}
