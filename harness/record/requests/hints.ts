/** What a value's look and its name suggest. These guesses only choose among readings that the evidence allows. */
import { split } from "change-case";
import pluralize from "pluralize";

const TOKEN_NAME = /csrf|xsrf|nonce|token|authenticity|forgery|viewstate|form_?key|jwt/i;
const FORGERY_NAME = /csrf|xsrf|nonce|authenticity|forgery|verification_?token/i;
const CREDENTIAL_NAME = /^(access|auth|api|session|refresh|id)[-_]?(token|key)$|^(session[-_]?id|sid|jwt)$/i;
const IDEMPOTENCY_NAME = /idempoten(cy|ce|t)[-_]?(key|token|id|uuid)$|^(x-)?idempotency$/i;
const ID_WORDS = new Set(["id", "uuid", "guid", "pk"]);

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** Made by a machine, and too long to come up twice by chance. */
export function isOpaque(value: string): boolean {
  if (!/^[\w.~+/=:%|$-]{8,}$/.test(value) || /^\/\w+\/|:\/\/|^\d{4}-\d\d-\d\d(T|$)/.test(value)) return false;
  return /\d/.test(value) || (value.length >= 16 && /[a-z]/.test(value) && value.replace(/[^A-Z]/g, "").length > 4);
}

export function namesToken(name: string): boolean {
  return TOKEN_NAME.test(name);
}

/** A token against forged requests, which says nothing of who sends it. */
export function namesForgeryToken(name: string): boolean {
  return FORGERY_NAME.test(name);
}

export function namesIdempotencyKey(name: string): boolean {
  return IDEMPOTENCY_NAME.test(name);
}

export function namesCredential(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}

export function namesId(name: string): boolean {
  return ID_WORDS.has(wordsOf(name).at(-1) ?? "");
}

/** What a name is about: `orderLineIds` is about an order and a line. */
export function subjectsOf(name: string): string[] {
  return wordsOf(name).filter((word) => !ID_WORDS.has(word));
}

export function shareSubject(one: string, other: string): boolean {
  const subjects = subjectsOf(other);
  return subjectsOf(one).some((subject) => subjects.includes(subject));
}

function wordsOf(name: string): string[] {
  return split(name.slice(0, 200)).map((word) => pluralize.singular(word.toLowerCase()));
}
