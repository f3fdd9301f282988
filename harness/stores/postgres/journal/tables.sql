-- Every table of the app's, with what is needed to watch it and to write its rows back.
select
  c.oid::text as oid,
  c.oid::regclass::text as "sqlName",
  c.relkind::text as kind,
  case when rn.nspname = 'public' then '' else rn.nspname || '.' end || root.relname as name,
  root.oid::regclass::text as "rootSqlName",
  c.relispartition or exists (select from pg_inherits where c.oid in (inhrelid, inhparent)) as "inHierarchy",
  pg_has_role(c.relowner, 'usage') and has_schema_privilege(n.oid, 'usage') as owned,
  has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select') as readable,
  row_security_active(c.oid) as filtered,
  (select extname::text from pg_depend d join pg_extension e on e.oid = d.refobjid
    where d.classid = 'pg_class'::regclass and d.objid = c.oid and d.deptype = 'e') as extension,
  (select string_agg(xmin::text, ',' order by tgname) from pg_trigger
    where tgrelid = c.oid and tgfoid = to_regproc('gauntlet.record')) as seal,
  (select coalesce(jsonb_agg(jsonb_build_object(
      'name', a.attname,
      'number', a.attnum,
      'declaredType', format_type(a.atttypid, a.atttypmod),
      'type', (with recursive chain as (
          select t.oid, t.typbasetype from pg_type t where t.oid = a.atttypid
          union all select t.oid, t.typbasetype from chain join pg_type t on t.oid = chain.typbasetype)
        select case when pg_type.typnamespace::regnamespace::text = 'public'
          then replace(format_type(oid, null), 'public.', '') else format_type(oid, null) end
        from chain join pg_type using (oid) where chain.typbasetype = 0),
      'serial', a.attidentity <> '' or coalesce(pg_get_expr(d.adbin, d.adrelid) like '%nextval(%', false),
      'generated', a.attgenerated <> '',
      'alwaysIdentity', a.attidentity = 'a') order by a.attnum), '[]')
    from pg_attribute a left join pg_attrdef d on (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped) as columns,
  coalesce((select keyed.parts
    from pg_index i, lateral (
      select bool_and(coalesce(a.attnotnull, false)) as whole,
        jsonb_agg(jsonb_build_object('name', a.attname, 'equals', coalesce(equals, 'operator(pg_catalog.=)'))
          order by part.turn) as parts
      from unnest(i.indkey::int2[], i.indclass::oid[]) with ordinality as part(attnum, class, turn)
      join pg_opclass o on o.oid = part.class
      -- The operator need not be in its class's schema: btree_gist's classes use those of pg_catalog.
      left join lateral (
        select format('operator(%s.=)', oprnamespace::regnamespace) as equals from pg_amop join pg_operator p on p.oid = amopopr
        where amopfamily = o.opcfamily and (amoplefttype, amoprighttype) = (o.opcintype, o.opcintype) and oprname = '=' limit 1) found on true
      left join pg_attribute a on (a.attrelid, a.attnum) = (c.oid, part.attnum)) keyed
    where i.indrelid = c.oid and i.indisunique and i.indisvalid and i.indpred is null and keyed.whole
    order by i.indisprimary desc, i.indexrelid limit 1), '[]') as key,
  (select coalesce(jsonb_agg(jsonb_build_object(
      'table', f.confrelid::regclass::text,
      'columns', (select jsonb_agg(attname order by turn) from unnest(f.conkey) with ordinality as _(attnum, turn)
        join pg_attribute using (attnum) where attrelid = f.conrelid),
      'parentColumns', (select jsonb_agg(attname order by turn) from unnest(f.confkey) with ordinality as _(attnum, turn)
        join pg_attribute using (attnum) where attrelid = f.confrelid)) order by f.conname), '[]')
    from pg_constraint f where f.conrelid = c.oid and f.contype = 'f') as "foreignKeys"
from pg_class c
join pg_namespace n on n.oid = c.relnamespace
cross join lateral (
  with recursive ancestors as (
    select c.oid, 0 as height
    union all select inhparent, height + 1 from ancestors join pg_inherits on inhrelid = ancestors.oid and inhseqno = 1)
  select oid from ancestors order by height desc limit 1) top
join pg_class root on root.oid = top.oid
join pg_namespace rn on rn.oid = root.relnamespace
where c.relkind in ('r', 'p', 'm', 'f') and c.relpersistence <> 't'
  and n.nspname not in ('pg_catalog', 'information_schema', 'gauntlet', 'gauntlet_mark')
order by n.nspname, c.relname
