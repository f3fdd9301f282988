-- The app's schema as a list of objects, each with the statements that make and remove it.
-- `identity` survives a rename. `owner` is the table that takes the object along when it is dropped.
with spaces as (
  select oid, nspname, nspacl from pg_namespace
  where nspname !~ '^pg_' and nspname not in ('information_schema', 'gauntlet', 'gauntlet_mark')
), members as (
  select objid from pg_depend where deptype = 'e'
), classes as materialized (
  select c.*, c.oid::regclass::text as name from pg_class c
  where relnamespace in (select oid from spaces) and c.oid not in (select objid from members)
), tables as materialized (
  select * from classes where relkind in ('r', 'p', 'f')
), columns as materialized (
  select t.name as owner, t.name || '.' || quote_ident(attname) as name, quote_ident(attname) as own_name,
    attrelid, attnum, attnotnull, attidentity, attgenerated, attislocal, attacl, pg_get_expr(adbin, adrelid) as expression,
    concat_ws(' ', format_type(atttypid, atttypmod),
      (select 'collate ' || attcollation::regcollation from pg_type where oid = atttypid and typcollation <> attcollation),
      case attgenerated when '' then null else format('generated always as (%s) %s', pg_get_expr(adbin, adrelid),
        case attgenerated when 's' then 'stored' else 'virtual' end) end) as definition
  from tables t join pg_attribute on attrelid = t.oid and attnum > 0 and not attisdropped
  left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
), column_lists as (
  select attrelid, string_agg(own_name || ' ' || definition, ', ' order by attnum) as list from columns where attislocal group by 1
), sequences as (
  select c.oid, c.name, d.deptype, d.refobjid, d.refobjsubid, format_type(seqtypid, null) as type,
    format('increment %s minvalue %s maxvalue %s start %s cache %s %s', seqincrement, seqmin, seqmax, seqstart, seqcache,
      case when seqcycle then 'cycle' else 'no cycle' end) as options
  from classes c join pg_sequence on seqrelid = c.oid
  left join pg_depend d on d.classid = 'pg_class'::regclass and d.objid = c.oid and d.refobjsubid > 0
), objects (kind, name, owner, identity, definition, make, remove) as (
  select 'schema', quote_ident(nspname), null, null, nspacl::text, format('create schema %I', nspname), format('drop schema %I', nspname)
  from spaces where oid not in (select objid from members)
  union all
  select 'extension', quote_ident(extname), null, null, extversion,
    format('create extension %I schema %s version %L', extname, extnamespace::regnamespace, extversion), format('drop extension %I', extname)
  from pg_extension
  union all
  select 'type', t.oid::regtype::text, null, null, null,
    case typtype
      when 'e' then format('create type %s as enum (%s)', t.oid::regtype,
        (select string_agg(quote_literal(enumlabel), ', ' order by enumsortorder) from pg_enum where enumtypid = t.oid))
      when 'c' then format('create type %s as (%s)', t.oid::regtype,
        (select string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum)
          from pg_attribute where attrelid = typrelid and not attisdropped))
      when 'd' then concat_ws(' ', 'create domain', t.oid::regtype, format_type(typbasetype, typtypmod),
        'default ' || pg_get_expr(typdefaultbin, 0), case when typnotnull then 'not null' end,
        (select string_agg(format('constraint %I %s', conname, pg_get_constraintdef(oid)), ' ' order by conname)
          from pg_constraint where contypid = t.oid and contype = 'c'))
    end, format('drop type %s', t.oid::regtype)
  from pg_type t
  where typnamespace in (select oid from spaces) and t.oid not in (select objid from members)
    and (typtype in ('e', 'd', 'r') or typrelid in (select oid from classes where relkind = 'c'))
  union all
  select 'sequence', name, null, null, '', format('create sequence %s', name), format('drop sequence if exists %s', name)
  from sequences where deptype is distinct from 'i'
  union all
  select 'options of sequence', s.name, s.name, null, null,
    format('alter sequence %s as %s %s owned by %s', s.name, type, options, coalesce(c.name, 'none')), null
  from sequences s left join columns c on (attrelid, attnum) = (refobjid, refobjsubid) where deptype is distinct from 'i'
  union all
  select 'function', p.oid::regprocedure::text, null, null, null,
    case when prokind <> 'a' then pg_get_functiondef(p.oid) end, format('drop routine %s', p.oid::regprocedure)
  from pg_proc p
  where p.oid >= 16384 and pronamespace in (select oid from spaces) and p.oid not in (select objid from members)
    and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'i')
  union all
  select 'table', t.name, null, t.oid::text, concat_ws(' ', relkind, relpersistence, pg_get_expr(relpartbound, t.oid), parents),
    case when relkind <> 'f' then concat_ws(' ', 'create', case relpersistence when 'u' then 'unlogged' end, 'table', t.name,
      case when relispartition then format('partition of %s %s', parents, pg_get_expr(relpartbound, t.oid))
        else concat('(', list, ')', ' inherits (' || parents || ')') end,
      'partition by ' || pg_get_partkeydef(t.oid)) end,
    format('drop %s table if exists %s', case relkind when 'f' then 'foreign' end, t.name)
  from tables t left join column_lists on attrelid = t.oid,
    lateral (select string_agg(inhparent::regclass::text, ', ' order by inhseqno) as parents from pg_inherits where inhrelid = t.oid) _
  union all
  select 'column', name, owner, attrelid || '.' || attnum, null,
    format('alter table %s add column if not exists %s %s', owner, own_name, definition),
    format('alter table %s drop column %s', owner, own_name)
  from columns where attislocal
  union all
  select 'default of', name, owner, null, null,
    format('alter table only %s alter %s set default %s', owner, own_name, expression),
    format('alter table only %s alter %s drop default', owner, own_name)
  from columns where expression is not null and attgenerated = ''
  union all
  select 'not-null rule of', name, owner, null, null,
    format('alter table %s alter %s set not null', owner, own_name), format('alter table %s alter %s drop not null', owner, own_name)
  from columns where attnotnull
  union all
  select 'identity of', c.name, owner, null, null,
    format('alter table %s alter %s add generated %s as identity (sequence name %s %s)', owner, own_name,
      case attidentity when 'a' then 'always' else 'by default' end, s.name, options),
    format('alter table %s alter %s drop identity', owner, own_name)
  from sequences s join columns c on (attrelid, attnum) = (refobjid, refobjsubid) where deptype = 'i'
  union all
  select case contype when 'f' then 'foreign key' else 'constraint' end, format('%I on %s', conname, t.name), t.name, null, null,
    format('alter table %s add constraint %I %s', t.name, conname, pg_get_constraintdef(k.oid)),
    format('alter table %s drop constraint %I', t.name, conname)
  from pg_constraint k join tables t on t.oid = conrelid where conislocal and conparentid = 0 and contype not in ('n', 't')
  union all
  select 'index', c.name, indrelid::regclass::text, null, null, replace(pg_get_indexdef(c.oid), ' ON ONLY ', ' ON '), 'drop index ' || c.name
  from classes c join pg_index on indexrelid = c.oid
  where not relispartition and c.oid not in (select conindid from pg_constraint where contype in ('p', 'u', 'x'))
  union all
  select 'view', name, null, null, null,
    concat('create or replace view ', name, ' with (' || array_to_string(reloptions, ', ') || ')', ' as ', pg_get_viewdef(oid)), 'drop view ' || name
  from classes where relkind = 'v'
  union all
  select 'materialized view', name, null, null, null,
    format('create materialized view %s as %s', name, pg_get_viewdef(oid)), 'drop materialized view ' || name
  from classes where relkind = 'm'
  union all
  select 'trigger', format('%I on %s', tgname, c.name), c.name, null, null,
    concat(pg_get_triggerdef(g.oid), format('; alter table %s ', c.name) ||
      case tgenabled when 'D' then 'disable' when 'A' then 'enable always' when 'R' then 'enable replica' end || format(' trigger %I', tgname)),
    format('drop trigger %I on %s', tgname, c.name)
  from pg_trigger g join classes c on c.oid = tgrelid join pg_proc p on p.oid = tgfoid
  where not tgisinternal and tgparentid = 0 and pronamespace::regnamespace::text <> 'gauntlet'
  union all
  select 'rule', format('%I on %s', rulename, c.name), c.name, null, null, pg_get_ruledef(r.oid), format('drop rule %I on %s', rulename, c.name)
  from pg_rewrite r join classes c on c.oid = ev_class where rulename <> '_RETURN'
  union all
  select 'policy', format('%I on %s', policyname, owner), owner, null, null,
    concat(format('create policy %I on %s as %s for %s to ', policyname, owner, permissive, cmd),
      (select string_agg(quote_ident(role), ', ') from unnest(roles) role), ' using (' || qual || ')', ' with check (' || with_check || ')'),
    format('drop policy %I on %s', policyname, owner)
  from pg_policies, format('%I.%I', schemaname, tablename) owner
  union all
  select 'row security of', name, name, null, null,
    format('alter table %s %s row level security, %s row level security', name,
      case when relrowsecurity then 'enable' else 'disable' end, case when relforcerowsecurity then 'force' else 'no force' end),
    format('alter table %s disable row level security, no force row level security', name)
  from tables where relrowsecurity or relforcerowsecurity
  union all
  select 'storage option', format('%s of %s', split_part(option, '=', 1), name), name, null, null,
    format('alter table %s set (%s)', name, option), format('alter table %s reset (%s)', name, split_part(option, '=', 1))
  from tables, unnest(reloptions) option
  union all
  select 'replica identity of', name, name, null, relreplident::text,
    format('alter table %s replica identity ', name) || case relreplident when 'f' then 'full' when 'n' then 'nothing' end,
    format('alter table %s replica identity default', name)
  from tables where relreplident <> 'd' and relkind <> 'f'
  union all
  select 'owner of', name, name, null, null, format('alter table %s owner to %s', name, relowner::regrole), null
  from classes where relkind in ('r', 'p', 'v', 'm')
  union all
  select 'grant', format('%s on %s to %s', privilege_type, name, who), name, null, null,
    format('grant %s on %s to %s %s', privilege_type, name, who, case when is_grantable then 'with grant option' end),
    format('revoke %s on %s from %s', privilege_type, name, who)
  from classes, aclexplode(relacl), lateral (select case grantee when 0 then 'public' else grantee::regrole::text end as who) _
  where grantee <> relowner
  union all
  select 'column grants of', name, owner, null, attacl::text, null, null from columns where attacl is not null
  union all
  select 'default grants', concat_ws(' ', defaclrole::regrole, nullif(defaclnamespace, 0)::regnamespace, defaclobjtype), null, null, defaclacl::text, null, null
  from pg_default_acl
  union all
  select 'statistics', name, stxrelid::regclass::text, null, null, pg_get_statisticsobjdef(oid), 'drop statistics ' || name
  from pg_statistic_ext, format('%s.%I', stxnamespace::regnamespace, stxname) name
  union all
  select 'comment on', what, null, null, null, format('comment on %s is %L', what, description), format('comment on %s is null', what)
  from pg_description, pg_identify_object(classoid, objoid, objsubid) o,
    concat(regexp_replace(o.type, '^(table|view|materialized view) (column|constraint)$', '\2'), ' ', o.identity) what
  where objoid >= 16384 and objoid not in (select objid from members) and o.type <> 'extension'
    and coalesce(o.schema, o.identity) !~ '^(gauntlet|gauntlet_mark|pg_temp.*)$'
  union all
  select 'large object', oid::text, null, null, '', null, format('select lo_unlink(%s)', oid) from pg_largeobject_metadata
)
select kind, name, owner, identity, coalesce(definition, make, '') as definition, make, remove from objects
