/**
 * A name says how suspect its value is, and the value has the last word: `token` may hold "ETH", `session_id` may
 * hold 7 and `code` may hold a coupon, while nothing under `password` is ever ordinary.
 */

/** What it takes to be hidden: any value, one that is not ordinary, one that looks generated, or none. */
export type Suspicion = "always" | "unless-ordinary" | "if-random" | "never";

const QUALIFIERS = /(?:_(?:hash|hashed|digest|encrypted|confirm|confirmation|again|repeat|value|base|sha|\d+))+$/;
const FLAG = /^(?:has|is|use|uses|needs|require|requires|must|show|allow)_/;
const ALWAYS = endingIn(
  "[a-z]*passw(?:or)?d|pwd|passphrase|passcode|^pass|(?:db|smtp|mail|user|auth|admin|redis)_pass|^authorization",
  "proxy_authorization|^(?:set_)?cookie|(?:client|api|app|jwt|session|webhook|t?otp)_secret|private_key|t?otp|cv[vc]",
  "^pin|(?:card|security|login|transaction|user|admin|access|door|lock|alarm)_pin|card_number|(?:recovery|backup|verification|reset|otp|mfa)_codes?",
);
const UNLESS_ORDINARY = endingIn(
  "[a-z]*token|secret|jwt|credentials?|[cx]srf|^(?:x_|user_|auth_)?[a-z]*sess(?:ion)?_?id|apikey",
  "(?:api|access|secret|signing|encryption|session|master|auth|license|subscription)_key",
);
const IF_RANDOM = endingIn(
  "sid|session|auth|salt|signature|sig|rands|remember(?:_me)?|(?:auth|activation|invite)_code|[a-z]+_key",
);
/** Keys that find a thing, and open nothing. */
const PLAIN_KEY = endingIn(
  "(?:idempoten[a-z]+|dedupe?|unique|primary|foreign|natural|sort|partition|routing|cache|job|lock|public|publishable)_key",
  "(?:object|storage|blob|file|image)_key",
);
const CREDENTIAL_TABLE = endingIn(
  "[a-z]*tokens?|secrets?|credentials?|api_?keys?|password_resets?|magic_links?|verifications?",
  "(?:^|(?:user|auth|login|web|http|account|admin|django|spring)_)sessions?",
);
const CREDENTIAL_COLUMN = /^(?:session_?)?(?:id|key|code|hash|digest|data|payload)$/i;

const ORDINARY = [
  /^.{0,5}$/s,
  /^[-+]?\d{1,8}(?:\.\d+)?$/,
  /^\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?$/,
  /^(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,10})(?:[-_./ ](?:[A-Z]?[a-z]{1,10}|[A-Z]{1,10}))?$/,
];
const EMAIL = /^[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}$/i;
const NUMERIC_ID = /^\d{1,19}$/;
const MIN_RANDOM_LENGTH = 16;
const MAX_NAME_LENGTH = 100;
const MAX_REMEMBERED_NAMES = 10_000;

const suspicions = new Map<string, Suspicion>();

function endingIn(...alternatives: string[]): RegExp {
  return new RegExp(`(?:^|_)(?:${alternatives.join("|")})$`);
}

/** `user[passwordConfirmation]` is `user_password_confirmation`. */
function snakeCase(name: string): string {
  const words = name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
  return words.join("_").toLowerCase();
}

function judgeName(name: string): Suspicion {
  const words = snakeCase(name.slice(-MAX_NAME_LENGTH)).replace(QUALIFIERS, "");
  if (FLAG.test(words) || PLAIN_KEY.test(words)) return "never";
  if (ALWAYS.test(words)) return "always";
  if (UNLESS_ORDINARY.test(words)) return "unless-ordinary";
  return IF_RANDOM.test(words) ? "if-random" : "never";
}

/** For a field, a header, a parameter or a variable. */
export function suspicionOf(name: string): Suspicion {
  let suspicion = suspicions.get(name);
  if (!suspicion) {
    if (suspicions.size >= MAX_REMEMBERED_NAMES) suspicions.clear();
    suspicion = judgeName(name);
    suspicions.set(name, suspicion);
  }
  return suspicion;
}

/** In a URL, `key` and `code` carry API keys and OAuth grants. Elsewhere they are everyday words. */
export function suspicionOfParameter(name: string): Suspicion {
  return name === "key" || name === "code" ? "if-random" : suspicionOf(name);
}

export type ColumnJudge = (table: string, column: string) => Suspicion;

/** `declared` are the config's `table.column` names. A table matches with or without its schema. */
export function columnJudge(declared: readonly string[]): ColumnJudge {
  const unqualified = (name: string): string => name.toLowerCase().split(".").slice(-2).join(".");
  const hidden = new Set(declared.map(unqualified));
  return (table, column) => {
    if (hidden.size > 0 && hidden.has(unqualified(`${table}.${column}`))) return "always";
    const isValue = column.toLowerCase() === "value";
    if ((isValue || CREDENTIAL_COLUMN.test(column)) && CREDENTIAL_TABLE.test(snakeCase(table))) {
      return isValue ? "unless-ordinary" : "if-random";
    }
    return suspicionOf(column);
  };
}

/** Short, a number, a date, or a word or two. Hiding such a value wherever it occurs would wreck a report. */
export function isOrdinary(value: string): boolean {
  return ORDINARY.some((pattern) => pattern.test(value));
}

export function looksRandom(value: string): boolean {
  if (value.length < MIN_RANDOM_LENGTH || /[\s{]|:\/\/|^\/[a-z-]+\//.test(value) || EMAIL.test(value)) return false;
  const alternations = value.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0;
  const humps = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  return (alternations >= 2 || humps >= 4) && !isOrdinary(value);
}

export function isSecret(suspicion: Suspicion, value: string): boolean {
  switch (suspicion) {
    case "always":
      return value !== "";
    case "unless-ordinary":
      return !isOrdinary(value) && !NUMERIC_ID.test(value) && !EMAIL.test(value);
    case "if-random":
      return looksRandom(value);
    case "never":
      return false;
  }
}
