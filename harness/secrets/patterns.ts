/** Secrets that give themselves away in any text, by their shape or by the name in front of them. */

import { suspicionOfSetting } from "./named-values.ts";
import { isSecret, suspicionOf, suspicionOfParameter } from "./names.ts";
import { findFailingRows } from "./quoted-rows.ts";
import type { Range } from "./value-index.ts";

const SHAPES = new RegExp(
  [
    /\$(?:2[abxy]|argon2(?:id?|d)|scrypt|pbkdf2[\w-]*)\$[\w$./+=-]{8,}(?:,[a-z]=[\w$./+=-]+)*/,
    /\b(?:pbkdf2|scrypt|argon2|bcrypt)[\w:-]{0,30}\$[\w$./+=:-]{16,}/,
    /SCRAM-SHA-256\$\d+:[\w$/+=:]+/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s\\/+=]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
    /\b(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-)[\w-]{10,}/,
    /\b(?:sk-(?=[\w-]{0,40}\d)[\w-]{32,}|AKIA[A-Z\d]{16}\b|AIza[\w-]{35})/,
  ]
    .map((shape) => shape.source)
    .join("|"),
  "g",
);

/** Most texts hold none of these, and are spared the patterns below. */
const NAME_HINT =
  /pass|pwd|secret|token|key|auth|cookie|sess|sid|srf|jwt|otp|cv[vc]|card|code|sig|salt|cred|bearer|:\/\//i;

/** In each, the last group is the value and ends the match. */
const UNNAMED = [
  /:\/\/[^\s:/@]{0,200}:([^\s/?#]{1,500})(?=@)/g,
  /\bBearer ((?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{8,})/g,
  /\b(?:authorization: (?=\w+ \S)|cookie: (?=[^\s=]{1,100}=))([^\r\n'"]+)/gi,
  /\bpassword '((?:[^']|'')+)(?=')/gi,
];
const QUOTED_PAIRS = [
  /(?<![\w-])([\w-]{1,60})["']?\s?(?:=>|[:=])\s?"((?:[^"\\\n]|\\.)*)/g,
  /(?<![\w-])([\w-]{1,60})["']?\s?(?:=>|[:=])\s?'((?:[^'\n]|'')*)/g,
  /\\"([\w-]{1,60})\\":\s?\\"((?:[^"\\\n]|\\\\\\?.)*)/g,
  /name="([^"]{1,100})"(?:\r?\n\r?\n| value=")([^\r\n"]*)/g,
];
/** A setting's name and then its value: in JSON, in a form, and in a row of a page's table. */
const SETTINGS = [
  /\b(?:name|key|setting|option)\\?["']?: ?\\?["']([\w.:/-]{3,100})\\?["'],\s*\\?["']?value\\?["']?: ?\\?["']((?:[^"'\\\n]|\\[^"'])*)/gi,
  /\b(?:name|key|setting|option)=([\w.-]{3,100})&value=([^&\s"']*)/gi,
  /(?<![\w.-])([a-z]{1,30}(?:[_.][a-z]{1,30}){1,5})\t([^\t\n]+)/gi,
];
/** The look-ahead spares SQL: `password=$1`, `password=crypt(`, `password=excluded.password`. */
const BARE_PAIR = /(?<![\w%.[\]-])([\w%.[\]-]{1,100})=(?!\$\d+\b|\?|\w{1,30}\(|excluded\.)(?=([^\s&;"'<>]{1,4000}))/gi;

function lastGroupOf(match: RegExpExecArray): Range {
  const end = match.index + match[0].length;
  return { start: end - (match.at(-1)?.length ?? 0), end };
}

export function findByPattern(text: string): Range[] {
  const found = findFailingRows(text);
  const each = (pattern: RegExp, visit: (match: RegExpExecArray) => void): void => {
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) visit(match);
  };

  each(SHAPES, (match) => found.push(lastGroupOf(match)));
  if (!NAME_HINT.test(text)) return found;
  for (const pattern of UNNAMED) each(pattern, (match) => found.push(lastGroupOf(match)));
  for (const pattern of QUOTED_PAIRS) {
    each(pattern, (match) => {
      if (isSecret(suspicionOf(match[1] ?? ""), match[2] ?? "")) found.push(lastGroupOf(match));
    });
  }
  for (const pattern of SETTINGS) {
    each(pattern, (match) => {
      if (isSecret(suspicionOfSetting(match[1]), match[2] ?? "")) found.push(lastGroupOf(match));
    });
  }
  each(BARE_PAIR, ({ index, 0: head, 1: name = "", 2: value = "" }) => {
    const start = index + head.length;
    const suspicion = suspicionOfParameter(name.replace(/%5[bd]/gi, "_"));
    if (isSecret(suspicion, value)) found.push({ start, end: start + value.length });
  });
  return found;
}
