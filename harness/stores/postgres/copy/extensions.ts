/** Managed servers carry extensions that no app uses, and some extensions reach other servers. A copy does without both. */
import { RigFault } from "../../../support/errors.ts";
import { runSql } from "../server/db.ts";
import type { SourceFacts } from "./read-source.ts";

/** A function in the copy could use these to call the source, or anything else, from inside Postgres. */
const REACHES_OUT = /^(?:dblink|http|pg_net|pg_cron|pglogical|aws_lambda|aws_s3)$/;

export async function chooseExtensions(
  clusterUrl: string,
  facts: SourceFacts,
): Promise<{ kept: string[]; leftOut: string[] }> {
  const available = await runSql<{ name: string }>(clusterUrl, "select name from pg_available_extensions");
  const isKept = (name: string): boolean => !REACHES_OUT.test(name) && available.some((one) => one.name === name);
  const needed = facts.extensions.find(({ name, neededBy }) => !isKept(name) && neededBy !== null);
  if (needed) {
    const { name, neededBy } = needed;
    const [problem, fix] = REACHES_OUT.test(name)
      ? ["would let the copy reach other servers", "Sweep a throwaway whose `database.setup` leaves that out."]
      : [
          "is not installed here",
          `Install it for Postgres ${facts.major}, or set \`database.image\` to an image that has it.`,
        ];
    throw new RigFault({ seen: `The source's ${neededBy} needs the extension "${name}", which ${problem}.`, fix });
  }
  const names = facts.extensions.map(({ name }) => name);
  return { kept: names.filter(isKept), leftOut: names.filter((name) => !isKept(name)) };
}
