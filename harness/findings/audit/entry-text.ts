/** The lines of one entry, as Gauntlet writes them. A field that a person has edited is never written again. */

import { createHash } from "node:crypto";
import type { Finding, Result } from "../../model/result.ts";
import { markdownText } from "../../support/text/escape.ts";
import { clip } from "../../support/text/words.ts";
import { headlineOf } from "../harm.ts";
import { reproCommandOf } from "../repro/command.ts";
import { sayWindow } from "../window-wording.ts";
import { dismissCommand, questionOf, sayPlace, sayRecurrence, sayWhere, withoutHex } from "../wording.ts";
import type { Draft } from "./draft.ts";
import { type FindingMarker, writeMarker } from "./markers.ts";
import { ALL_FIELDS, type Block, CLASS_TAG, type Field, fieldText } from "./read-ledger.ts";

const MAX_FIELD_LENGTH = 2000;
const MAX_TITLE_LENGTH = 300;
const TAGS_AND_TITLE = /^(#[^[]*\[[^\]]*\](?: \[[^\]]*\])*)(.*)$/;

type Fields = Partial<Record<Field, string>>;

export function newEntry(finding: Finding, result: Result, level: number): string[] {
  const heading = `${"#".repeat(Math.min(level, 6))} ${finding.id} [${finding.class}] [${finding.severity}] ${titleOf(finding)}`;
  const fields = fieldsOf(finding, result);
  return [heading, "", writeMarker(markerOf(finding, result, fields)), "", ...linesOf(fields)];
}

/** Brings the class, the marker and the unedited fields up to date. The severity is left to whoever triages it. */
export function rewriteEntry(
  draft: Draft,
  block: Block,
  sighting: Finding,
  result: Result,
  history: string[] = [],
): void {
  const { marker, fieldLines } = block;
  if (!marker) return;
  const finding = { ...sighting, repro: sighting.repro ?? marker.repro };
  const fields = fieldsOf(finding, result);
  const checksums = marker.wrote.split(".");
  const rewritten = new Map<number, string[]>();
  for (const [index, field] of ALL_FIELDS.entries()) {
    const line = fieldLines[field];
    if (line === undefined || checksumOf(draft.line(line)) !== checksums[index]) continue;
    rewritten.set(line, fields[field] === undefined ? [] : [fields[field]]);
  }
  if (fields.Question && !marker.asks && fieldLines.Question === undefined) {
    // Above the last field, since an edited one may run on over several lines.
    const last = Math.max(...Object.values(fieldLines), marker.line);
    if (last > marker.line) rewritten.set(last, [fields.Question, ...(rewritten.get(last) ?? [draft.line(last)])]);
  }
  for (const [line, lines] of rewritten) draft.replace(line, lines);
  draft.replace(block.start, [retitled(draft.line(block.start), marker, finding).replace(CLASS_TAG, finding.class)]);
  const formerly = formerlyOf(marker, finding);
  replaceMarker(draft, marker.line, { ...markerOf(finding, result, fields), formerly }, history);
}

function titleOf(finding: Finding): string {
  return markdownText(clip(headlineOf(finding), MAX_TITLE_LENGTH));
}

/** An entry of release 0.1.0 has no title, and gets one. A title that a person typed, changed or removed is left. */
function retitled(heading: string, { titled }: FindingMarker, finding: Finding): string {
  const [, tags, title = ""] = TAGS_AND_TITLE.exec(heading) ?? [];
  const isOurs = titled === undefined ? title.trim() === "" : checksumOf(title) === titled;
  return tags && isOurs ? `${tags} ${titleOf(finding)}` : heading;
}

/** Gives an entry the finding's fingerprint, and changes nothing else. */
export function updateFingerprint(draft: Draft, { marker }: Block, finding: Finding): void {
  if (!marker || marker.fingerprint === finding.fingerprint) return;
  const { line, ...kept } = marker;
  replaceMarker(draft, line, { ...kept, fingerprint: finding.fingerprint, formerly: formerlyOf(marker, finding) }, []);
}

function formerlyOf({ fingerprint, formerly }: FindingMarker, finding: Finding): string[] | undefined {
  return fingerprint === finding.fingerprint ? formerly : [fingerprint, ...(formerly ?? [])];
}

function replaceMarker(draft: Draft, line: number, marker: FindingMarker, below: string[]): void {
  const text = draft.line(line);
  const typedAfter = text.slice(text.indexOf("-->") + "-->".length);
  draft.replace(line, [writeMarker(marker) + typedAfter, ...below]);
}

function fieldsOf(finding: Finding, result: Result): Fields {
  const quoted = (text: string): string => markdownText(clip(withoutHex(text), MAX_FIELD_LENGTH));
  const line = (field: Field, markdown: string): string => `- **${field}:** ${markdown}`.trimEnd();
  const played = result.journey === null ? "gauntlet check" : `journey ${result.journey}`;
  const evidence = `${sayRecurrence(finding)} ${finding.control}`;
  const command = reproCommandOf(finding, result);
  const repro = finding.repro
    ? `\`${command}\` ${quoted(`runs ${finding.repro}. ${evidence}`)}`
    : quoted(`${command} looks for it again. ${evidence}`);
  const source = finding.source ? `. Look at ${finding.source.map(sayPlace).join(", ")}` : "";
  const question = `${quoted(questionOf(finding))} If so: \`${dismissCommand(finding)}\``;
  return {
    Where: line("Where", quoted(`${played} on ${result.target}, ${sayWhere(finding)}${source}`)),
    Claim: line("Claim", quoted(finding.claim)),
    Reality: line("Reality", quoted(finding.reality) + (finding.window ? ` ${quoted(sayWindow(finding.window))}` : "")),
    Repro: line("Repro", repro),
    Blast: line("Blast", quoted(finding.blast)),
    Question: finding.class === "suspected" ? line("Question", question) : undefined,
  };
}

function linesOf(fields: Fields): string[] {
  return ALL_FIELDS.flatMap((field) => fields[field] ?? []);
}

function markerOf(finding: Finding, { target, journey }: Result, fields: Fields): FindingMarker {
  const { fingerprint, repro } = finding;
  const titled = checksumOf(titleOf(finding));
  const wrote = linesOf(fields).map(checksumOf).join(".");
  return { fingerprint, target, journey, repro, asks: fields.Question ? true : undefined, titled, wrote };
}

/** Of the words alone, so that a formatter's change of bullet or escape is not taken for an edit. */
function checksumOf(line: string): string {
  return createHash("sha256").update(fieldText(line)).digest("hex").slice(0, 6);
}
