/** Reads a file of labelled cases. Every mistake is reported with its file and line. */
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type Document, isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { messageOf, UsageError } from "../support/errors.ts";

const CORPUS_FORMAT = 1;

const caseSchema = z.strictObject({
  name: z.union([z.string().min(1), z.number().transform(String)], "Every case needs a name"),
  input: z.record(z.string(), z.unknown()),
  label: z.unknown().refine((label) => label !== undefined, "Give the right answer, or null where it should decline"),
});

const fileSchema = z.strictObject(
  {
    format: z.literal(CORPUS_FORMAT, `Start the file with "format: ${CORPUS_FORMAT}", a plain number`),
    labels: z.string("Say where the labels come from").min(1),
    cases: z.array(caseSchema).min(1, "There must be at least one case"),
  },
  { error: (issue) => (issue.code === "invalid_type" ? "It must hold the keys format, labels and cases" : undefined) },
);

export type CorpusFile = z.infer<typeof fileSchema>;
export type Case = z.infer<typeof caseSchema>;

export async function readCorpus(root: string, path: string): Promise<CorpusFile> {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(resolve(root, path)));
  } catch (error) {
    const fix = "Give `cases` the path of a UTF-8 file, relative to the config.";
    throw new UsageError({ seen: `${path} cannot be read: ${messageOf(error)}.`, fix });
  }
  return parseCorpus(text, path);
}

export function parseCorpus(text: string, path: string): CorpusFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: "error",
  });
  const mistake = (offset: number, problem: string, fix = "See docs/checks.md for the format."): UsageError =>
    new UsageError({ seen: `${path}:${lineCounter.linePos(offset).line}: ${problem}.`, fix });

  const [syntaxError] = document.errors;
  if (syntaxError) throw mistake(syntaxError.pos[0], syntaxError.message, "Correct the YAML.");
  const format = document.get("format");
  if (typeof format === "number" && format > CORPUS_FORMAT) {
    const problem = `It has format ${format}, and this Gauntlet reads up to ${CORPUS_FORMAT}`;
    throw mistake(offsetOf(document, ["format"]), problem, "Upgrade gauntlet-harness.");
  }

  let content: unknown;
  try {
    content = document.toJS({ maxAliasCount: 100_000 });
  } catch (error) {
    throw mistake(0, messageOf(error), "Correct the YAML.");
  }
  const parsed = fileSchema.safeParse(content);
  if (!parsed.success) {
    const { issues } = parsed.error;
    // A misspelt key also shows as a missing one. The misspelling is the cause.
    const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
    const { path: keys = [], message } = unknown ?? issues[0] ?? {};
    const offset = offsetOf(document, [...keys, ...(unknown?.keys.slice(0, 1) ?? [])]);
    throw mistake(offset, keys.length > 0 ? `${keys.join(".")}: ${message}` : `${message}`);
  }

  const names = new Set<string>();
  for (const [index, { name }] of parsed.data.cases.entries()) {
    const offset = (): number => offsetOf(document, ["cases", index, "name"]);
    if (names.has(name)) throw mistake(offset(), `Two cases are named "${name}"`, "Rename one.");
    names.add(name);
  }
  return parsed.data;
}

/** Of the value at `keys`, or of the nearest thing around it that exists. */
function offsetOf(document: Document, keys: PropertyKey[]): number {
  const node = document.getIn(keys, true);
  if (isNode(node) && node.range) return node.range[0];
  return keys.length === 0 ? 0 : offsetOf(document, keys.slice(0, -1));
}
