/**
 * A result mixes Gauntlet's own fields with the app's data, and both may have a `status` or a `key`. So the walk knows
 * which side it is on: Gauntlet's vocabulary is never touched, and in the app's data every field is judged.
 */
import type { MailEvent, SqlEvent } from "../model/events.ts";
import type { Sample } from "../model/result.ts";
import type { RowChange, RowImage } from "../model/tables.ts";
import { namedSecretsIn } from "./named-values.ts";
import { type ColumnJudge, isSecret } from "./names.ts";
import type { OtherPeople } from "./other-people.ts";

export const REDACTED = "[redacted]";
/** Without it, an update of a hidden column would read as no change. */
const REDACTED_CHANGED = "[redacted, changed]";

const VOCABULARY = new Set([
  ...["kind", "type", "level", "status", "verdict", "class", "severity", "strength", "weakest", "depth", "stakes"],
  ...["isolation", "driver", "by", "problem", "trigger", "fault", "method", "command", "code", "side", "startedAt"],
  ...["id", "fingerprint", "traceId", "spanId", "parentId", "run", "journey", "target", "screenshot", "repro"],
  ...["table", "tables", "written", "checked", "unchecked", "station", "stations", "process", "provider"],
  "formerFingerprints",
]);
/** Readers match these against each other, so only a known secret is taken out of them, never a guess. */
const LABELS = new Set(["name", "title", "step", "steps", "check"]);
const APP_DATA = new Set(["before", "after", "expected", "actual", "key", "headers", "attributes"]);

export interface Redactor {
  judge: ColumnJudge;
  others: OtherPeople | undefined;
  text(text: string): string;
  label(text: string): string;
  statement(event: SqlEvent): Pick<SqlEvent, "text" | "params">;
}

interface Place {
  field: string;
  table: string;
  inAppData: boolean;
}

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isStatement(fields: Fields): fields is Fields & SqlEvent {
  return fields.kind === "sql" && typeof fields.text === "string" && Array.isArray(fields.params);
}

/** A row's key as text: `id=7, code=a`. */
function redactRowKey(key: string, table: string, judge: ColumnJudge): string {
  return key.replace(/\b(\w+)=([^,]+)/g, (pair, column: string, value: string) =>
    isSecret(judge(table, column), value) ? `${column}=${REDACTED}` : pair,
  );
}

function redactString(text: string, { field, table, inAppData }: Place, redactor: Redactor): string {
  if (!inAppData && VOCABULARY.has(field)) return text;
  if (!inAppData && field === "key") return redactor.label(redactRowKey(text, table, redactor.judge));
  if (!inAppData && LABELS.has(field)) return redactor.label(text);
  return isSecret(redactor.judge(inAppData ? table : "", field), text) ? REDACTED : redactor.text(text);
}

function markHiddenChanges(original: Fields, copy: Fields, earlier: string, later: string): void {
  const [before, after, hiddenBefore, hiddenAfter] = [original[earlier], original[later], copy[earlier], copy[later]];
  if (!isFields(before) || !isFields(after) || !isFields(hiddenBefore) || !isFields(hiddenAfter)) return;
  for (const column of Object.keys(after)) {
    const bothHidden = hiddenBefore[column] === REDACTED && hiddenAfter[column] === REDACTED;
    if (bothHidden && before[column] !== after[column]) hiddenAfter[column] = REDACTED_CHANGED;
  }
}

function isSample(fields: Fields): fields is Fields & Sample {
  return typeof fields.problem === "string" && isFields(fields.key);
}

function isMail(fields: Fields): fields is Fields & MailEvent {
  return fields.kind === "mail" && Array.isArray(fields.to);
}

function isRowChange(fields: Fields): fields is Fields & RowChange {
  return [fields.before, fields.after].every((image) => image === null || isFields(image));
}

function withoutOtherPeople(fields: Fields, { table, inAppData }: Place, { others }: Redactor): Fields {
  if (inAppData) return fields;
  if (others && isMail(fields)) return { ...others.maskMail(fields) };
  if (isSample(fields)) {
    const { disputed: _, ...sample } = others?.maskSample(fields) ?? fields;
    return sample;
  }
  return others && isRowChange(fields) ? { ...fields, ...others.maskChange(table, fields) } : fields;
}

/** A sample keeps a setting's name in its key, apart from the value. */
function hideNamedSecrets(original: Fields, copy: Fields): void {
  for (const side of ["before", "after", "expected", "actual"]) {
    const [row, hidden] = [original[side], copy[side]];
    if (!isFields(row) || !isFields(hidden)) continue;
    const whole = { ...(isFields(original.key) && original.key), ...row } as RowImage;
    for (const column of namedSecretsIn(whole)) if (column in hidden) hidden[column] = REDACTED;
  }
}

/** What the app showed its user, wherever a result keeps it. */
export function* shownTexts(value: unknown, isShown = false): Generator<string> {
  if (typeof value === "string" && isShown) yield value;
  if (typeof value !== "object" || value === null) return;
  for (const [field, part] of Object.entries(value)) {
    const isOwn = field === "url" || field === "screenshot";
    yield* shownTexts(part, !isOwn && (isShown || field === "seen" || field === "told"));
  }
}

function redactFields(original: Fields, place: Place, given: Redactor): Fields {
  // A corpus's cases come from the project's own file.
  const redactor = original.kind === "corpus" && !place.inAppData ? { ...given, others: undefined } : given;
  const fields = withoutOtherPeople(original, place, redactor);
  const inAppData = place.inAppData || APP_DATA.has(place.field);
  const table = !inAppData && typeof fields.table === "string" ? fields.table : place.table;
  const statement = !inAppData && isStatement(fields) ? redactor.statement(fields) : undefined;
  const copy: Fields = { ...fields, ...statement };
  for (const field of Object.keys(copy)) {
    if (statement && (field === "text" || field === "params")) continue;
    copy[field] = redactData(copy[field], redactor, { field, table, inAppData });
  }
  if (!inAppData) hideNamedSecrets(original, copy);
  markHiddenChanges(fields, copy, "before", "after");
  markHiddenChanges(fields, copy, "expected", "actual");
  return copy;
}

export function redactData(
  value: unknown,
  redactor: Redactor,
  place: Place = { field: "", table: "", inAppData: false },
): unknown {
  if (typeof value === "string") return redactString(value, place, redactor);
  if (Array.isArray(value)) return value.map((item) => redactData(item, redactor, place));
  if (value instanceof Date) return new Date(value);
  return isFields(value) ? redactFields(value, place, redactor) : value;
}
