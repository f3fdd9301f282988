-- Everything that the journal keeps. At every commit, the watched tables hold
--   the baseline + the segments on run.path + the entries,
-- so this schema alone is enough to undo a run.
create schema gauntlet;

create table gauntlet.run (
  format int primary key,
  settings jsonb not null,
  baseline jsonb,
  outcome jsonb,
  path int[] not null default '{}',
  limit_bytes bigint not null
);

-- The actors' emails, names and usernames, and the times at which the run's requests were with the app.
create table gauntlet.identities (value text primary key, kind text not null);
create table gauntlet.requests (
  id int generated always as identity primary key,
  writes boolean not null,
  -- Fingerprints of the request's values.
  carried jsonb,
  sent_ms float8 not null,
  answered_ms float8
);

-- A relation is one physical table in one shape. Images are positional, so a table whose columns change gets a new one.
create table gauntlet.relations (
  id int primary key,
  name text not null,
  key_fields int[] not null,
  record jsonb not null
);

-- There is no serial column, because a nextval() in a trigger would change what lastval() tells the app.
create table gauntlet.entries (
  xid xid8 not null default pg_current_xact_id(),
  at timestamptz not null default clock_timestamp(),
  connection int not null default pg_backend_pid(),
  -- On a shared database, a hash of the client's statement up to its first literal.
  statement int,
  -- On a shared database, the trace id in the statement's comment.
  trace text,
  -- On an exclusive database, the role, address and application_name of a client that did not come through the proxy.
  writer text,
  relation int not null,
  -- 'app' is anybody else and 'run' is Gauntlet's own pool. 'found' rows were in a new table before it was watched.
  -- 'reshaped' rows only move from one relation to the next.
  source text not null,
  before text collate "C",
  after text collate "C"
) with (autovacuum_enabled = false);
create index on gauntlet.entries (xid);

-- The net change from a checkpoint's parent to the checkpoint.
create table gauntlet.segments (checkpoint int not null, relation int not null, image text collate "C", copies int not null);
create index on gauntlet.segments (checkpoint);

-- The writes that an undo is about to make. It is empty between transactions.
create unlogged table gauntlet.plan (relation int not null, before text collate "C", after text collate "C")
  with (autovacuum_enabled = false);
create index on gauntlet.plan (relation);

-- A publication FOR ALL TABLES forbids deletes from a table that has no replica identity.
alter table gauntlet.entries replica identity full;
alter table gauntlet.segments replica identity full;

-- A flag that needs no lock and outlives a rollback. Once it is set, the journal is full and records nothing more.
create sequence gauntlet.overflow;

-- A run on an existing database replaces this.
create function gauntlet.has_ended() returns boolean language sql as 'select false';

create view gauntlet.images as
  select xid, relation, source, before as image, -1 as copies from gauntlet.entries where before is not null
  union all
  select xid, relation, source, after, 1 from gauntlet.entries where after is not null;

-- The fields of a row image, still quoted.
create function gauntlet.fields(image text) returns text[] language sql immutable strict as $$
  select array(
    select left(found[1], -1)
    from regexp_matches(substr(image, 2, length(image) - 2) || ',', '(?:(?:"[^"]*")+|[^,"]*),', 'g') found)
$$;

-- One field. Keys mostly come before the first quote, where commas are enough to find them.
create function gauntlet.field(image text, place int) returns text language sql immutable as $$
  select case
    when strpos(image, '"') = 0 or split_part(split_part(image, '"', 1) || '.', ',', place + 1) <> ''
    then btrim(split_part(image, ',', place), '()')
    else (gauntlet.fields(image))[place]
  end
$$;

create function gauntlet.fields_at(image text, places int[]) returns text language sql immutable strict as $$
  select string_agg(gauntlet.field(image, place), ',' order by turn) from unnest(places) with ordinality as _(place, turn)
$$;

-- What tells a row from the others of its table. Without a key, that is all of it.
create function gauntlet.key_of(image text, places int[]) returns text language sql immutable as $$
  select case cardinality(places)
    when 0 then image
    when 1 then gauntlet.field(image, places[1])
    when 2 then gauntlet.field(image, places[1]) || ',' || gauntlet.field(image, places[2])
    else gauntlet.fields_at(image, places)
  end
$$;

-- The image without the columns that were added after its first `width`.
create function gauntlet.narrow(image text, width int) returns text language sql immutable strict as $$
  select '(' || array_to_string((gauntlet.fields(image))[1:width], ',') || ')'
$$;

-- Arguments: the relation's id, and the application_name of Gauntlet's own pool.
create function gauntlet.record() returns trigger language plpgsql security definer :pinned set jit = off as $$
declare
  watched constant int := tg_argv[0];
  origin constant text := case when current_setting('application_name') = tg_argv[1] then 'run' else 'app' end;
  written bigint;
begin
  if origin = 'app' and (gauntlet.has_ended() or pg_sequence_last_value('gauntlet.overflow') is not null) then
    return null;
  elsif tg_level = 'ROW' then
    insert into gauntlet.entries (relation, source, before, after) values (watched, origin, old::text, new::text);
  elsif tg_op = 'INSERT' then
    insert into gauntlet.entries (relation, source, after)
    select watched, origin, image from (select (n.*)::text as image from new_rows n) added;
  elsif tg_op = 'DELETE' then
    insert into gauntlet.entries (relation, source, before)
    select watched, origin, image from (select (o.*)::text as image from old_rows o) removed;
  elsif tg_op = 'UPDATE' then
    -- Most updates are of one row, whose two images need no pairing.
    insert into gauntlet.entries (relation, source, before, after)
    select watched, origin, was.image, becomes.image
    from (select (o.*)::text as image from old_rows o) was, (select (n.*)::text as image from new_rows n) becomes
    where not exists (select from new_rows offset 1);
    if not found then
      -- The plan is cached from the first statement, however small. A full join can never become a nested loop.
      insert into gauntlet.entries (relation, source, before, after)
      select watched, origin, was.image, becomes.image
      from (select row_number() over () as turn, (o.*)::text as image from old_rows o) was
      full join (select row_number() over () as turn, (n.*)::text as image from new_rows n) becomes using (turn);
    end if;
  else
    -- A truncate also takes the rows that a policy hides from this function.
    update gauntlet.relations set record = record || '{"blind": true}' where id = watched and row_security_active(tg_relid);
    execute format(
      'insert into gauntlet.entries (relation, source, before) select $1, $2, (t.*)::text from only %s t',
      tg_relid::regclass) using watched, origin;
  end if;

  -- Measuring the journal costs more than a small write does, so most small writes skip it.
  get diagnostics written = row_count;
  if written > 50 or pg_current_xact_id()::text::bigint % 32 = 0 then
    perform setval('gauntlet.overflow', 1) from gauntlet.run where pg_table_size('gauntlet.entries') > limit_bytes;
  end if;
  return null;
end $$;

-- Where the rows are that the plan takes out of a keyless table. Of equal rows, it picks only as many as are planned.
create function gauntlet.locate(target regclass, planned int) returns setof tid language plpgsql stable :pinned
set enable_hashjoin = on set enable_nestloop = off as $$
begin
  return query execute format($query$
    select address from (
      select address, wanted, row_number() over (partition by image) as copy
      from (select t.ctid as address, (t.*)::text collate "C" as image from only %s t) present
      join (select before as image, count(*) as wanted from gauntlet.plan where relation = $1 group by 1) gone using (image)
    ) found where copy <= wanted $query$, target) using planned;
end $$;

-- A large trial's dead entries would slow every rewind until the next vacuum, so then the files are replaced.
create function gauntlet.clear_entries() returns void language plpgsql as $$
begin
  if pg_relation_size('gauntlet.entries') > 4 * 1024 * 1024 then
    begin
      lock table gauntlet.entries, gauntlet.plan nowait;
      truncate gauntlet.entries, gauntlet.plan;
    exception when lock_not_available then
      -- Somebody is reading them, and the delete below does not mind.
    end;
  end if;
  delete from gauntlet.entries;
end $$;

-- Every sequence of the app's that can be read, as { name: [last_value, is_called] }.
create function gauntlet.sequences() returns jsonb language plpgsql :pinned as $$
declare
  counter record;
  names text[] := '{}';
  states jsonb[] := '{}';
begin
  for counter in
    select s.seqrelid::regclass::text as name, pg_sequence_last_value(s.seqrelid) as value
    from pg_sequence s join pg_class c on c.oid = s.seqrelid
    where c.relpersistence <> 't' and c.relnamespace::regnamespace::text not in ('gauntlet', 'gauntlet_mark')
      and has_schema_privilege(c.relnamespace, 'usage') and has_sequence_privilege(s.seqrelid, 'select')
  loop
    names := names || counter.name;
    if counter.value is null then
      execute format('select last_value from %s', counter.name) into counter.value;
      states := states || jsonb_build_array(counter.value::text, false);
    else
      states := states || jsonb_build_array(counter.value::text, true);
    end if;
  end loop;
  return (select coalesce(jsonb_object_agg(name, state), '{}') from unnest(names, states) as _(name, state));
end $$;

create function gauntlet.set_sequences(wanted jsonb) returns void language plpgsql :pinned as $$
declare
  moved record;
begin
  for moved in
    select key::regclass as counter, wanted -> key as state from jsonb_each(gauntlet.sequences()) where value <> wanted -> key
  loop
    continue when not has_sequence_privilege(moved.counter, 'update');
    -- Only a restart makes the app's connections forget the values that they have cached.
    if (select seqcache > 1 and pg_has_role(relowner, 'usage') from pg_sequence join pg_class on oid = seqrelid where oid = moved.counter) then
      execute format('alter sequence %s restart', moved.counter);
    end if;
    perform setval(moved.counter, (moved.state ->> 0)::bigint, (moved.state ->> 1)::boolean);
  end loop;
end $$;

-- Changes whenever the app's part of the catalog is written. It only says when to look closer.
-- Planning it takes longer than running it, so the plan is kept. For that, 16384, the first oid of an app's, is a literal.
create function gauntlet.catalog_stamp() returns text language plpgsql stable :pinned set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  own constant oid := 'gauntlet'::regnamespace;
  passing constant oid[] := array(
    select oid from pg_class where oid >= 16384 and (relnamespace = own or relpersistence = 't'));
begin
  return (select count(*) || ':' || sum(hashtext(version::text)) from (
    select xmin from pg_class where oid >= 16384 and oid <> all (passing)
    union all select xmin from pg_attribute where attrelid >= 16384 and attnum > 0 and attrelid <> all (passing)
    union all select xmin from pg_attrdef where adrelid <> all (passing)
    union all select xmin from pg_constraint where oid >= 16384 and conrelid <> all (passing)
    union all select xmin from pg_trigger
      where tgfoid = 'gauntlet.record'::regproc or tgfoid not in (select oid from pg_proc where oid >= 16384 and pronamespace = own)
    union all select xmin from pg_proc where oid >= 16384 and pronamespace <> own
    union all select xmin from pg_type where oid >= 16384 and typnamespace <> own
    union all select xmin from pg_rewrite where oid >= 16384
    union all select xmin from pg_description where objoid >= 16384
    union all select xmin from pg_index where indexrelid >= 16384 and indrelid <> all (passing)
    union all select xmin from pg_namespace
    union all select xmin from pg_sequence where seqrelid <> all (passing)
    union all select xmin from pg_inherits
    union all select xmin from pg_policy
    union all select xmin from pg_enum
    union all select xmin from pg_extension
    union all select xmin from pg_statistic_ext
    union all select xmin from pg_default_acl
    union all select xmin from pg_largeobject_metadata
  ) as _(version));
end $$;
