/** A command that is taken from one of the project's files may set a secret, or point the app at a real database. */
import { isSecret, suspicionOf } from "../../secrets/names.ts";
import { Secrets } from "../../secrets/secrets.ts";

const ASSIGNMENT = /(?<=^|\s)(\w+)=("[^"]*"|'[^']*'|[^\s;&|]*)\s+/g;
const SANDBOX_VARIABLE = /^(PORT|PG[A-Z]+|(DATABASE|DB|POSTGRES)_\w+)$/;
export const POSTGRES_URL = /\bpostgres(ql)?(\+\w+)?:\/\//;
/** These choose a database of their own, whatever DATABASE_URL says. */
const OWN_DATABASE = /\b(createdb|dropdb|docker|podman)\b|--override\b|\bpsql\b(?![^;&|]*DATABASE_URL)/;

/** The command without the variables that the sandbox sets or that hold secrets. Nothing, if that is not enough. */
export function borrowCommand(command: string): string | undefined {
  const cleaned = command.replace(ASSIGNMENT, (whole, name: string, value: string) => {
    const isOut =
      SANDBOX_VARIABLE.test(name) ||
      value.includes("://") ||
      isSecret(suspicionOf(name), value) ||
      /SECRET|KEY|TOKEN/.test(name);
    return isOut && !/^"?\$/.test(value) ? "" : whole;
  });
  const isUnsafe =
    POSTGRES_URL.test(cleaned) || OWN_DATABASE.test(cleaned) || new Secrets().redactText(cleaned) !== cleaned;
  return isUnsafe ? undefined : cleaned.trim();
}
