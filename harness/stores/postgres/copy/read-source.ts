/** What a copy needs to know of its source, beside what pg_dump carries. All of it comes from catalogs that any role may read. */
import type pg from "pg";
import { Refusal } from "../../../support/errors.ts";
import { count } from "../../../support/text/words.ts";
import { describeDatabase } from "../server/database-url.ts";

const NAMES_SHOWN = 5;
export const OWN_SCHEMAS = ["gauntlet", "gauntlet_mark"];

/** The database that is copied. Nothing is ever written to it. */
export interface Source {
  url: string;
  pool: pg.Pool;
}

export interface Role {
  name: string;
  inherits: boolean;
  isSuperuser: boolean;
  bypassesPolicies: boolean;
  /** The roles that it is a member of. */
  memberOf: string[];
  /** As `name=value`, with the one that wins last. */
  settings: string[];
}

export interface Extension {
  name: string;
  /** One of the app's objects that could not be made without it. */
  neededBy: string | null;
}

export interface SourceFacts {
  major: number;
  size: string;
  tables: number;
  encoding: string;
  collate: string;
  ctype: string;
  icuLocale: string | null;
  /** The role in the URL, and whether it may insert anywhere. */
  reader: string;
  readerWrites: boolean;
  databaseOwner: string;
  /** The role that owns the most tables. */
  tableOwner: string | null;
  searchPath: string;
  /** What the server gives a session, as `name=value`. */
  defaults: string[];
  hasPolicies: boolean;
  hasForeignTables: boolean;
  hasJournal: boolean;
  roles: Role[];
  extensions: Extension[];
}

const APP_RELATIONS = `select c.* from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'S') and c.relpersistence <> 't'
    and n.nspname <> all ('{pg_catalog,information_schema,${OWN_SCHEMAS}}')
    and not exists (select from pg_depend where (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))`;

const FACTS = `with tables as (select * from (${APP_RELATIONS}) relations where relkind <> 'S')
  select current_setting('server_version_num')::int / 10000 as major,
    pg_size_pretty(pg_database_size(d.oid)) as size,
    (select count(*)::int from tables where relkind = 'r') as tables,
    pg_encoding_to_char(d.encoding) as encoding, d.datcollate as collate, d.datctype as ctype,
    case when to_jsonb(d) ->> 'datlocprovider' = 'i'
      then coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale') end as "icuLocale",
    current_user as reader,
    exists (select from tables where has_table_privilege(oid, 'insert')) as "readerWrites",
    pg_get_userbyid(d.datdba) as "databaseOwner",
    (select pg_get_userbyid(relowner) from tables group by relowner order by count(*) desc, 1 limit 1) as "tableOwner",
    array_to_string(array(select quote_ident(name) from unnest(current_schemas(false)) name), ', ') as "searchPath",
    array(select name || '=' || current_setting(name)
      from unnest('{TimeZone,default_transaction_isolation}'::text[]) name) as defaults,
    exists (select from tables where relrowsecurity) as "hasPolicies",
    exists (select from pg_foreign_table) as "hasForeignTables",
    to_regnamespace('gauntlet') is not null as "hasJournal"
  from pg_database d where d.datname = current_database()`;

const ROLES = `select rolname as name, rolinherit as inherits, rolsuper as "isSuperuser", rolbypassrls as "bypassesPolicies",
    array(select distinct pg_get_userbyid(roleid)::text from pg_auth_members where member = r.oid) as "memberOf",
    array(select setting from pg_db_role_setting, unnest(setconfig) setting
      where setrole in (0, r.oid) and setdatabase in (0, (select oid from pg_database where datname = current_database()))
      order by setrole <> 0, setdatabase <> 0) as settings
  from pg_roles r where rolname !~ '^pg_' order by rolname`;

/** A view inside an extension depends on it too, through a rule that is no member of the extension itself. */
const EXTENSIONS = `select extname as name,
    (select pg_describe_object(used.classid, used.objid, used.objsubid)
      from pg_depend member join pg_depend used on (used.refclassid, used.refobjid) = (member.classid, member.objid)
      where (member.refclassid, member.refobjid, member.deptype) = ('pg_extension'::regclass, e.oid, 'e')
        and used.deptype = 'n'
        and not exists (
          select from pg_depend own left join pg_depend part
            on (part.classid, part.objid) = (used.classid, used.objid) and part.deptype in ('i', 'a')
          where own.deptype = 'e'
            and (own.classid, own.objid) in ((used.classid, used.objid), (part.refclassid, part.refobjid)))
      limit 1) as "neededBy"
  from pg_extension e order by extname`;

const HIDDEN = `select oid::regclass::text as name, relkind <> 'S' and row_security_active(oid) as "byPolicy"
  from (${APP_RELATIONS}) relations
  where not has_table_privilege(oid, 'select') or not has_schema_privilege(relnamespace, 'usage') or row_security_active(oid)
  order by 1`;

/** Throws a Refusal when the role in the URL cannot see every row. */
export async function readSource({ pool, url }: Source): Promise<SourceFacts> {
  const [facts] = (await pool.query<SourceFacts>(FACTS)).rows as [SourceFacts];
  const hidden = (await pool.query<{ name: string; byPolicy: boolean }>(HIDDEN)).rows;
  if (hidden.length > 0) {
    const names = hidden.slice(0, NAMES_SHOWN).map(({ name }) => name);
    const more = hidden.length > NAMES_SHOWN ? ` and ${count(hidden.length - NAMES_SHOWN, "other")}` : "";
    const needs = hidden.some(({ byPolicy }) => byPolicy) ? "BYPASSRLS and pg_read_all_data" : "pg_read_all_data";
    throw new Refusal({
      seen: `The role "${facts.reader}" cannot read all of ${names.join(", ")}${more} in ${describeDatabase(url)}.`,
      why: "A copy that lacks rows would break the app's rules, and the app would be blamed.",
      fix: `Give database.copyOf a role with ${needs}. It needs no right to write.`,
    });
  }
  const roles = (await pool.query<Role>(ROLES)).rows;
  return { ...facts, roles, extensions: (await pool.query<Extension>(EXTENSIONS)).rows };
}
