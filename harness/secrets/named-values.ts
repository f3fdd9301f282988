/** A settings table keeps a secret's name in one column and the secret in another: `smtp_password` beside its value. */
import type { RowImage } from "../model/tables.ts";
import { isSecret, type Suspicion, suspicionOf } from "./names.ts";

const SETTING_NAME = /^[A-Za-z][\w.:/-]{2,99}$/;
const NAME_COLUMN = /(?:name|key|setting|option|param|parameter|property|variable|var|field|path|code|^k|^id)$/i;
const VALUE_COLUMN = /val(?:ue)?s?(?:_|$)|Value|^(?:v|data|content|text|json|string|setting)$/;
/** `reset_password` here says what happened, and names no value. */
const EVENT_COLUMN = /action|event|type|kind|status|provider|method|template|scope|purpose/i;
const NOT_TEXT = /^(?:-?\d{1,9}|[tf]|\d{4}-\d\d-\d\d.*)$/;

export function isValueColumn(column: string): boolean {
  return VALUE_COLUMN.test(column);
}

export function isNameColumn(column: string): boolean {
  return NAME_COLUMN.test(column);
}

/** How suspect the value is that goes by this name. */
export function suspicionOfSetting(name: unknown): Suspicion {
  return typeof name === "string" && SETTING_NAME.test(name) ? suspicionOf(name) : "never";
}

/** The columns of a row that hold a secret which another of its columns names. */
export function namedSecretsIn(row: RowImage): string[] {
  const texts = Object.entries(row).filter((cell): cell is [string, string] => typeof cell[1] === "string");
  return texts.flatMap(([nameColumn, name]) => {
    const suspicion = suspicionOfSetting(name);
    if (suspicion === "never" || (EVENT_COLUMN.test(nameColumn) && !isNameColumn(nameColumn))) return [];
    const others = texts.filter(([column]) => column !== nameColumn);
    const named = isNameColumn(nameColumn) ? others.filter(([column]) => isValueColumn(column)) : [];
    // In a row with only two texts, the second is the value whatever the columns are called.
    const [first, second, ...more] = texts.filter(([, value]) => !NOT_TEXT.test(value));
    const paired = first?.[0] === nameColumn && second && more.length === 0 ? [second] : [];
    return (named.length > 0 ? named : paired)
      .filter(([, value]) => isSecret(suspicion, value))
      .map(([column]) => column);
  });
}
