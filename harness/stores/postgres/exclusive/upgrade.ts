/**
 * Brings the journal of a killed exclusive run from format 1 to format 2. Format 1 stored neither who wrote an entry
 * nor when its run died, and went on recording. So an entry counts as the run's only if its connection was the first
 * to store an actor's email, and it was written while the run is known to have been alive. All else is kept.
 */
import { installSql } from "../journal/install-sql.ts";
import type { Queryable } from "../journal/transaction.ts";

/** The form of the emails that format 1's actors had. */
const ACTOR_EMAIL = "[a-z]+\\.[a-z]+\\.[0-9a-f]{8}@example\\.com";
/** A journal that was silent for this long may have lost its run. */
const LONGEST_SILENCE = "30 s";

const DISOWN = `
  with silences as (
    select at, lead(at, 1, 'infinity') over (order by at) as next from gauntlet.entries
  ), early as (
    select * from gauntlet.entries where at <= (select min(at) from silences where next > at + $2::interval)
  ), sign_ups as (
    select distinct on (email) connection, at from early, substring(after from $1) email
    where email is not null and before is null and not exists (select from gauntlet.segments where strpos(image, email) > 0)
    order by email, at
  ), life as (
    select max(at) as until from (
      select at from sign_ups
      union all select at from early where source <> 'app'
      -- An app that Gauntlet started died with the run, so whatever its connections wrote was written in time.
      union all select at from early
        where $3 and connection in (select connection from sign_ups except select pid from pg_stat_activity)
    ) signs
  )
  update gauntlet.entries set writer = null
  where connection in (select connection from sign_ups) and at <= (select until from life)`;

/** `startedApp` says that the target's app is one that Gauntlet starts. */
export async function upgradeFormat1(client: Queryable, startedApp: boolean): Promise<void> {
  await client.query(`alter table gauntlet.entries add column writer text default '["", null, ""]'`);
  await installSql(client, "evidence");
  await client.query(DISOWN, [ACTOR_EMAIL, LONGEST_SILENCE, startedApp]);
  await client.query("update gauntlet.run set format = 2");
}
