/**
 * What the person typed about themselves is no use to the next run, and no business of the repository's. Each such value
 * gets a stand-in: an expression that gives the actor's, or that reads a variable where only the real one will do.
 */
import { isSecret, suspicionOf } from "../../secrets/names.ts";
import type { Field, Move, Turn } from "./moves.ts";

type Fill = Extract<Move, { type: "fill" }>;

const EMAIL = /^[^\s@]+@[^\s@]+\.[^\s@]+$/;
const SIGNS_UP = /sign ?up|register|join|create/i;
const PERSONAL_NAMES: [hint: RegExp, code: string][] = [
  [/user.?name|^(login|handle|nick(name)?)$/i, "actor.username"],
  [/(first|given).?name/i, 'actor.name.replace(/ .*/, "")'],
  [/(last|family|sur).?name/i, 'actor.name.replace(/.* /, "")'],
  [/(full|your|display|real).?name/i, "actor.name"],
];

export interface StandIns {
  /** Code, by the value that was typed. */
  code: Map<string, string>;
  /** The same for secret fields. They are kept apart, because a password such as "test" is also just a word. */
  secretCode: Map<string, string>;
  /** The environment variables that the code reads. */
  variables: Set<string>;
}

export interface Evidence {
  /** Whether the watch put this value into a row, as a sign-up does and a sign-in does not. */
  wasStored(value: string): boolean;
  hasSecret(text: string): boolean;
}

export function isSecretField({ type, names }: Field): boolean {
  return type === "password" || names.some((name) => suspicionOf(name) === "always");
}

export function chooseStandIns(turns: Turn[], evidence: Evidence): StandIns {
  const standIns: StandIns = { code: new Map(), secretCode: new Map(), variables: new Set() };
  for (const { title, moves } of turns) {
    const fills = moves.filter((move) => move.type === "fill").filter(({ value }) => value !== "");
    const identities = fills.filter((fill) => isEmail(fill) || personalName(fill) === "actor.username");
    const hasPassword = fills.some(isPassword);
    const isNewAccount = SIGNS_UP.test(title) || identities.some(({ value }) => evidence.wasStored(value));
    const signsIn = hasPassword && identities.length > 0 && !isNewAccount;
    const isAboutThem = hasPassword || identities.length > 0 || SIGNS_UP.test(title.replace(/create/i, ""));

    for (const fill of fills) {
      const known = codesFor(standIns, fill.field);
      if (known.has(fill.value)) continue;
      const isCredential = isPassword(fill) || identities.includes(fill);
      const own = signsIn && isCredential ? undefined : actorsOwn(fill, isAboutThem, known);
      const isHidden = isCredential || holdsSecret(fill, evidence);
      const code = own ?? (isHidden ? fromVariable(standIns, fill.field.names.at(-1) ?? "value") : undefined);
      if (code) known.set(fill.value, code);
    }
  }
  return standIns;
}

export function codesFor({ code, secretCode }: StandIns, field: Field): Map<string, string> {
  return isSecretField(field) ? secretCode : code;
}

/** Code that reads a new environment variable, named after `label`. */
export function fromVariable({ variables }: StandIns, label: string): string {
  const words = label
    .toUpperCase()
    .match(/[A-Z]+/g)
    ?.slice(0, 4) ?? ["VALUE"];
  const stem = `JOURNEY_${words.join("_")}`;
  const name = variables.has(stem) ? `${stem}_${variables.size + 1}` : stem;
  variables.add(name);
  return `given("${name}")`;
}

function actorsOwn(fill: Fill, isAboutThem: boolean, known: Map<string, string>): string | undefined {
  // A second address, such as a friend's, must stay apart from the first.
  const distinct = (first: string): string => {
    const earlier = [...known.values()].filter((other) => other.includes(first)).length;
    return earlier === 0 ? first : `\`x${earlier}\${${first}}\``;
  };
  if (isPassword(fill)) return distinct("actor.password");
  if (isEmail(fill)) return distinct("actor.email");
  const name = personalName(fill);
  if (name) return name === "actor.username" ? distinct(name) : name;
  // A bare "Name" may as well be a project's.
  return isAboutThem && fill.field.names.some((hint) => /^(\w+\[)?name\W*$/i.test(hint)) ? "actor.name" : undefined;
}

function holdsSecret({ field, value }: Fill, evidence: Evidence): boolean {
  return (
    isSecretField(field) || field.names.some((name) => isSecret(suspicionOf(name), value)) || evidence.hasSecret(value)
  );
}

/** API keys and card codes hide behind dots too, and an actor has none of those. */
function isPassword({ field: { type, names } }: Fill): boolean {
  const hints = names.join(" ");
  if (!isSecretField({ type, names })) return false;
  return /passw|pwd/i.test(hints) || (type === "password" && !/key|token|secret|cv[vc]|\bpin\b|otp/i.test(hints));
}

function isEmail({ field, value }: Fill): boolean {
  return !isSecretField(field) && (field.type === "email" || EMAIL.test(value));
}

function personalName({ field }: Fill): string | undefined {
  return PERSONAL_NAMES.find(([hint]) => field.names.some((name) => hint.test(name)))?.[1];
}
