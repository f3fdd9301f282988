/**
 * `database.copyOf`: a throwaway that starts as one consistent snapshot of another database, the source. Whatever can
 * stop the copy is looked at before the first row is read. The dump and the server are in private temporary folders,
 * which go with the run however it ends.
 */
import { join } from "node:path";
import pg from "pg";
import type { Target } from "../../../project/target.ts";
import { RigFault } from "../../../support/errors.ts";
import { Teardown } from "../../../support/process/teardown.ts";
import { makeTempFolder } from "../../../support/process/temp-folder.ts";
import type { Cluster } from "../server/cluster.ts";
import { startContainerCluster } from "../server/container-cluster.ts";
import { describeDatabase } from "../server/database-url.ts";
import { runSql } from "../server/db.ts";
import { findBinariesFor } from "../server/find-binaries.ts";
import { DATABASE } from "../server/load-dump.ts";
import { startLocalCluster } from "../server/local-cluster.ts";
import { acceptThrowawayOnly } from "../server/throwaway-only.ts";
import { type DumpOptions, dumpSource } from "./dump-source.ts";
import { chooseExtensions } from "./extensions.ts";
import { type Role, readSource, type Source, type SourceFacts } from "./read-source.ts";
import { chooseContents, restoreDump } from "./restore-dump.ts";
import { appRoleOf, createRoles, type Logins, openLogins, passesPolicies } from "./roles.ts";

export interface CopyOptions {
  progress?(message: string): void;
  /** Says what must stay on the screen. */
  announce?(message: string): void;
  signal?: AbortSignal | undefined;
}

interface SharedDump {
  folder: Promise<string>;
  users: number;
  teardown: Teardown;
}

/** The copies of `--jobs` start from one dump, so that they hold the same rows and the source is read once. */
const dumps = new WeakMap<Target, SharedDump>();

export async function makeCopy(
  target: Target,
  source: Source,
  { progress = () => {}, announce = () => {}, signal }: CopyOptions,
  teardown: Teardown,
): Promise<{ url: string; logins: Logins }> {
  const facts = await readSource(source);
  const appRole = appRoleOf(facts, target.database.role);
  progress("Starting a throwaway Postgres");
  const { cluster, programs } = await startCluster(target.database.image, source, facts, signal);
  teardown.add(cluster.stop);
  await acceptThrowawayOnly(cluster.url);
  const { kept, leftOut } = await chooseExtensions(cluster.url, facts);
  await createRoles(cluster.url, facts);
  await createDatabase(cluster, facts);

  const url = new URL(`/${DATABASE}`, cluster.url).href;
  const options = { source, facts, programs, extensions: kept, progress, signal };
  const isFirst = !dumps.has(target);
  await restoreDump(await shareDump(target, options, teardown), url, options);
  const logins = await openLogins(url, facts, appRole);
  if (isFirst) {
    const copied = `Copied ${describeDatabase(source.url)} (${facts.size}). The app signs in as "${appRole.name}".`;
    for (const line of [copied, ...differences(facts, appRole, leftOut)]) announce(line);
  }
  return { url, logins };
}

function shareDump(target: Target, options: DumpOptions, teardown: Teardown): Promise<string> {
  const dump = dumps.get(target) ?? startDump(options);
  dumps.set(target, dump);
  dump.users++;
  teardown.add(async () => {
    if (--dump.users > 0) return;
    dumps.delete(target);
    await dump.teardown.close();
  });
  return dump.folder;
}

function startDump(options: DumpOptions): SharedDump {
  const teardown = new Teardown();
  const folder = makeTempFolder("copy").then(async ({ path, remove }) => {
    teardown.add(remove);
    const dump = join(path, "dump");
    await dumpSource(dump, options);
    await chooseContents(dump, options);
    return dump;
  });
  return { folder, users: 0, teardown };
}

/** pg_dump always runs on this machine, since a container may not reach the source. */
async function startCluster(
  image: string | undefined,
  source: Source,
  { major }: SourceFacts,
  signal: AbortSignal | undefined,
): Promise<{ cluster: Cluster; programs: string }> {
  const binaries = findBinariesFor(major, image ? "pg_dump" : "postgres");
  if (binaries) {
    const cluster = await (image ? startContainerCluster(image) : startLocalCluster(binaries, signal));
    return { cluster, programs: binaries.folder };
  }
  const [needed, debianPackage] = image ? ["pg_dump", "postgresql-client"] : ["Postgres", "postgresql"];
  throw new RigFault({
    seen: `${describeDatabase(source.url)} runs Postgres ${major}, and no ${needed} that new was found here.`,
    why: "An older one cannot copy it.",
    fix: `Install it (\`apt-get install ${debianPackage}-${major}\` or \`brew install postgresql@${major}\`), or point GAUNTLET_POSTGRES_BIN at it.`,
  });
}

/** Text sorts as on the source where this machine has its locale, and else by the nearest rules that it has. */
async function createDatabase(cluster: Cluster, facts: SourceFacts): Promise<void> {
  const { encoding, collate, ctype, icuLocale, databaseOwner } = facts;
  const libc = `lc_collate ${pg.escapeLiteral(collate)} lc_ctype ${pg.escapeLiteral(ctype)}`;
  const language = icuLocale ?? /^[a-z]{2,3}_[A-Z]{2}/.exec(collate)?.[0].replace("_", "-");
  const icu = language ? [`locale_provider icu icu_locale ${pg.escapeLiteral(language)}`] : [];
  const create = (locale: string): Promise<unknown> =>
    runSql(
      cluster.url,
      `create database ${DATABASE} template template0 owner ${pg.escapeIdentifier(databaseOwner)}
         encoding ${pg.escapeLiteral(encoding)} ${locale}`,
    );
  for (const locale of [...(icuLocale ? [] : [libc]), ...icu, ""]) {
    if (await create(locale).then(Boolean, () => false)) return;
  }
  await create("locale 'C'");
}

function differences(facts: SourceFacts, appRole: Role, leftOut: string[]): string[] {
  return [
    leftOut.length > 0 && `The copy lacks these extensions, so a call to one of them fails: ${leftOut.join(", ")}.`,
    facts.hasForeignTables && "The copy's foreign tables have no login, so a statement on one fails.",
    facts.hasJournal && "A sweep is under way on the source, or was killed there. The copy holds its rows too.",
    facts.hasPolicies &&
      passesPolicies(appRole) &&
      `"${appRole.name}" passes all row-level security. If the app has another role, name it in \`database.role\`.`,
  ].filter((line) => line !== false);
}
