-- pg_dump --inserts --no-owner of an exclusive database, after a sweep by release 0.1.0 was killed in its third step.

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA gauntlet;

CREATE FUNCTION gauntlet.catalog_stamp() RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET lc_monetary TO 'C'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE FUNCTION gauntlet.clear_entries() RETURNS void
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION gauntlet.field(image text, place integer) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case
    when strpos(image, '"') = 0 or split_part(split_part(image, '"', 1) || '.', ',', place + 1) <> ''
    then btrim(split_part(image, ',', place), '()')
    else (gauntlet.fields(image))[place]
  end
$$;

CREATE FUNCTION gauntlet.fields(image text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  select array(
    select left(found[1], -1)
    from regexp_matches(substr(image, 2, length(image) - 2) || ',', '(?:(?:"[^"]*")+|[^,"]*),', 'g') found)
$$;

CREATE FUNCTION gauntlet.fields_at(image text, places integer[]) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  select string_agg(gauntlet.field(image, place), ',' order by turn) from unnest(places) with ordinality as _(place, turn)
$$;

CREATE FUNCTION gauntlet.key_of(image text, places integer[]) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  select case cardinality(places)
    when 0 then image
    when 1 then gauntlet.field(image, places[1])
    when 2 then gauntlet.field(image, places[1]) || ',' || gauntlet.field(image, places[2])
    else gauntlet.fields_at(image, places)
  end
$$;

CREATE FUNCTION gauntlet.locate(target regclass, planned integer) RETURNS SETOF tid
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET lc_monetary TO 'C'
    SET enable_hashjoin TO 'on'
    SET enable_nestloop TO 'off'
    AS $_$
begin
  return query execute format($query$
    select address from (
      select address, wanted, row_number() over (partition by image) as copy
      from (select t.ctid as address, (t.*)::text collate "C" as image from only %s t) present
      join (select before as image, count(*) as wanted from gauntlet.plan where relation = $1 group by 1) gone using (image)
    ) found where copy <= wanted $query$, target) using planned;
end $_$;

CREATE FUNCTION gauntlet.narrow(image text, width integer) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  select '(' || array_to_string((gauntlet.fields(image))[1:width], ',') || ')'
$$;

CREATE FUNCTION gauntlet.record() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET lc_monetary TO 'C'
    SET jit TO 'off'
    AS $_$
declare
  watched constant int := tg_argv[0];
  writer constant text := case when current_setting('application_name') = tg_argv[1] then 'run' else 'app' end;
  written bigint;
begin
  if pg_sequence_last_value('gauntlet.overflow') is not null and writer = 'app' then
    return null;
  elsif tg_level = 'ROW' then
    insert into gauntlet.entries (relation, source, before, after) values (watched, writer, old::text, new::text);
  elsif tg_op = 'INSERT' then
    insert into gauntlet.entries (relation, source, after)
    select watched, writer, image from (select (n.*)::text as image from new_rows n) added;
  elsif tg_op = 'DELETE' then
    insert into gauntlet.entries (relation, source, before)
    select watched, writer, image from (select (o.*)::text as image from old_rows o) removed;
  elsif tg_op = 'UPDATE' then
    -- Most updates are of one row, whose two images need no pairing.
    insert into gauntlet.entries (relation, source, before, after)
    select watched, writer, was.image, becomes.image
    from (select (o.*)::text as image from old_rows o) was, (select (n.*)::text as image from new_rows n) becomes
    where not exists (select from new_rows offset 1);
    if not found then
      -- The plan is cached from the first statement, however small. A full join can never become a nested loop.
      insert into gauntlet.entries (relation, source, before, after)
      select watched, writer, was.image, becomes.image
      from (select row_number() over () as turn, (o.*)::text as image from old_rows o) was
      full join (select row_number() over () as turn, (n.*)::text as image from new_rows n) becomes using (turn);
    end if;
  else
    -- A truncate also takes the rows that a policy hides from this function.
    update gauntlet.relations set record = record || '{"blind": true}' where id = watched and row_security_active(tg_relid);
    execute format(
      'insert into gauntlet.entries (relation, source, before) select $1, $2, (t.*)::text from only %s t',
      tg_relid::regclass) using watched, writer;
  end if;

  -- Measuring the journal costs more than a small write does, so most small writes skip it.
  get diagnostics written = row_count;
  if written > 50 or pg_current_xact_id()::text::bigint % 32 = 0 then
    perform setval('gauntlet.overflow', 1) from gauntlet.run where pg_table_size('gauntlet.entries') > limit_bytes;
  end if;
  return null;
end $_$;

CREATE FUNCTION gauntlet.sequences() RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET lc_monetary TO 'C'
    AS $$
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

CREATE FUNCTION gauntlet.set_sequences(wanted jsonb) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO, MDY'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET lc_monetary TO 'C'
    AS $$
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

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE gauntlet.entries (
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    connection integer DEFAULT pg_backend_pid() NOT NULL,
    statement integer,
    client integer,
    relation integer NOT NULL,
    source text NOT NULL,
    before text COLLATE pg_catalog."C",
    after text COLLATE pg_catalog."C"
)
WITH (autovacuum_enabled='false');

ALTER TABLE ONLY gauntlet.entries REPLICA IDENTITY FULL;

CREATE TABLE gauntlet.identities (
    value text NOT NULL,
    kind text NOT NULL
);

CREATE VIEW gauntlet.images AS
 SELECT entries.xid,
    entries.relation,
    entries.source,
    entries.before AS image,
    '-1'::integer AS copies
   FROM gauntlet.entries
  WHERE (entries.before IS NOT NULL)
UNION ALL
 SELECT entries.xid,
    entries.relation,
    entries.source,
    entries.after AS image,
    1 AS copies
   FROM gauntlet.entries
  WHERE (entries.after IS NOT NULL);

CREATE SEQUENCE gauntlet.overflow
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE UNLOGGED TABLE gauntlet.plan (
    relation integer NOT NULL,
    before text COLLATE pg_catalog."C",
    after text COLLATE pg_catalog."C"
)
WITH (autovacuum_enabled='false');

CREATE TABLE gauntlet.relations (
    id integer NOT NULL,
    name text NOT NULL,
    key_fields integer[] NOT NULL,
    record jsonb NOT NULL
);

CREATE TABLE gauntlet.requests (
    id integer NOT NULL,
    writes boolean NOT NULL,
    sent_ms double precision NOT NULL,
    answered_ms double precision
);

ALTER TABLE gauntlet.requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME gauntlet.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE gauntlet.run (
    format integer NOT NULL,
    settings jsonb NOT NULL,
    baseline jsonb,
    outcome jsonb,
    path integer[] DEFAULT '{}'::integer[] NOT NULL,
    limit_bytes bigint NOT NULL
);

CREATE TABLE gauntlet.segments (
    checkpoint integer NOT NULL,
    relation integer NOT NULL,
    image text COLLATE pg_catalog."C",
    copies integer NOT NULL
);

ALTER TABLE ONLY gauntlet.segments REPLICA IDENTITY FULL;

CREATE TABLE public.notes (
    id integer NOT NULL,
    body text NOT NULL
);

CREATE SEQUENCE public.notes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.notes_id_seq OWNED BY public.notes.id;

CREATE TABLE public.users (
    id integer NOT NULL,
    email text NOT NULL
);

CREATE SEQUENCE public.users_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.users_id_seq OWNED BY public.users.id;

ALTER TABLE ONLY public.notes ALTER COLUMN id SET DEFAULT nextval('public.notes_id_seq'::regclass);

ALTER TABLE ONLY public.users ALTER COLUMN id SET DEFAULT nextval('public.users_id_seq'::regclass);

INSERT INTO gauntlet.entries VALUES ('731', '2027-01-02 14:50:26.566105+00', 6568, NULL, NULL, 2, 'app', NULL, '(1,jessie.marks.be529f1b@example.com)');
INSERT INTO gauntlet.entries VALUES ('732', '2027-01-02 14:50:26.8037+00', 6568, NULL, NULL, 1, 'app', NULL, '(2,"by the run")');

INSERT INTO gauntlet.relations VALUES (1, 'notes', '{1}', '{"id": 1, "key": [{"name": "id", "equals": "operator(pg_catalog.=)"}], "oid": "16397", "born": false, "kind": "r", "name": "notes", "seal": "728,728,728,728", "blind": false, "owned": true, "state": "live", "columns": [{"name": "id", "type": "integer", "number": 1, "serial": true, "generated": false, "declaredType": "integer", "alwaysIdentity": false}, {"name": "body", "type": "text", "number": 2, "serial": false, "generated": false, "declaredType": "text", "alwaysIdentity": false}], "sqlName": "public.notes", "filtered": false, "readable": true, "extension": null, "foreignKeys": [], "inHierarchy": false, "rootSqlName": "public.notes"}');
INSERT INTO gauntlet.relations VALUES (2, 'users', '{1}', '{"id": 2, "key": [{"name": "id", "equals": "operator(pg_catalog.=)"}], "oid": "16386", "born": false, "kind": "r", "name": "users", "seal": "729,729,729,729", "blind": false, "owned": true, "state": "live", "columns": [{"name": "id", "type": "integer", "number": 1, "serial": true, "generated": false, "declaredType": "integer", "alwaysIdentity": false}, {"name": "email", "type": "text", "number": 2, "serial": false, "generated": false, "declaredType": "text", "alwaysIdentity": false}], "sqlName": "public.users", "filtered": false, "readable": true, "extension": null, "foreignKeys": [], "inHierarchy": false, "rootSqlName": "public.users"}');

INSERT INTO gauntlet.run VALUES (1, '{"links": {}, "actors": [], "counters": [], "poolName": "gauntlet", "isolation": "exclusive"}', '{"layout": {"objects": [{"kind": "schema", "make": "create schema public", "name": "public", "owner": null, "remove": "drop schema public", "identity": null, "definition": "{pg_database_owner=UC/pg_database_owner,=U/pg_database_owner}"}, {"kind": "extension", "make": "create extension plpgsql schema pg_catalog version ''1.0''", "name": "plpgsql", "owner": null, "remove": "drop extension plpgsql", "identity": null, "definition": "1.0"}, {"kind": "sequence", "make": "create sequence public.users_id_seq", "name": "public.users_id_seq", "owner": null, "remove": "drop sequence if exists public.users_id_seq", "identity": null, "definition": ""}, {"kind": "sequence", "make": "create sequence public.notes_id_seq", "name": "public.notes_id_seq", "owner": null, "remove": "drop sequence if exists public.notes_id_seq", "identity": null, "definition": ""}, {"kind": "options of sequence", "make": "alter sequence public.users_id_seq as integer increment 1 minvalue 1 maxvalue 2147483647 start 1 cache 1 no cycle owned by public.users.id", "name": "public.users_id_seq", "owner": "public.users_id_seq", "remove": null, "identity": null, "definition": "alter sequence public.users_id_seq as integer increment 1 minvalue 1 maxvalue 2147483647 start 1 cache 1 no cycle owned by public.users.id"}, {"kind": "options of sequence", "make": "alter sequence public.notes_id_seq as integer increment 1 minvalue 1 maxvalue 2147483647 start 1 cache 1 no cycle owned by public.notes.id", "name": "public.notes_id_seq", "owner": "public.notes_id_seq", "remove": null, "identity": null, "definition": "alter sequence public.notes_id_seq as integer increment 1 minvalue 1 maxvalue 2147483647 start 1 cache 1 no cycle owned by public.notes.id"}, {"kind": "table", "make": "create table public.users (id integer, email text)", "name": "public.users", "owner": null, "remove": "drop  table if exists public.users", "identity": "16386", "definition": "r p"}, {"kind": "table", "make": "create table public.notes (id integer, body text)", "name": "public.notes", "owner": null, "remove": "drop  table if exists public.notes", "identity": "16397", "definition": "r p"}, {"kind": "column", "make": "alter table public.notes add column if not exists id integer", "name": "public.notes.id", "owner": "public.notes", "remove": "alter table public.notes drop column id", "identity": "16397.1", "definition": "alter table public.notes add column if not exists id integer"}, {"kind": "column", "make": "alter table public.notes add column if not exists body text", "name": "public.notes.body", "owner": "public.notes", "remove": "alter table public.notes drop column body", "identity": "16397.2", "definition": "alter table public.notes add column if not exists body text"}, {"kind": "column", "make": "alter table public.users add column if not exists id integer", "name": "public.users.id", "owner": "public.users", "remove": "alter table public.users drop column id", "identity": "16386.1", "definition": "alter table public.users add column if not exists id integer"}, {"kind": "column", "make": "alter table public.users add column if not exists email text", "name": "public.users.email", "owner": "public.users", "remove": "alter table public.users drop column email", "identity": "16386.2", "definition": "alter table public.users add column if not exists email text"}, {"kind": "default of", "make": "alter table only public.notes alter id set default nextval(''public.notes_id_seq''::regclass)", "name": "public.notes.id", "owner": "public.notes", "remove": "alter table only public.notes alter id drop default", "identity": null, "definition": "alter table only public.notes alter id set default nextval(''public.notes_id_seq''::regclass)"}, {"kind": "default of", "make": "alter table only public.users alter id set default nextval(''public.users_id_seq''::regclass)", "name": "public.users.id", "owner": "public.users", "remove": "alter table only public.users alter id drop default", "identity": null, "definition": "alter table only public.users alter id set default nextval(''public.users_id_seq''::regclass)"}, {"kind": "not-null rule of", "make": "alter table public.notes alter id set not null", "name": "public.notes.id", "owner": "public.notes", "remove": "alter table public.notes alter id drop not null", "identity": null, "definition": "alter table public.notes alter id set not null"}, {"kind": "not-null rule of", "make": "alter table public.notes alter body set not null", "name": "public.notes.body", "owner": "public.notes", "remove": "alter table public.notes alter body drop not null", "identity": null, "definition": "alter table public.notes alter body set not null"}, {"kind": "not-null rule of", "make": "alter table public.users alter id set not null", "name": "public.users.id", "owner": "public.users", "remove": "alter table public.users alter id drop not null", "identity": null, "definition": "alter table public.users alter id set not null"}, {"kind": "not-null rule of", "make": "alter table public.users alter email set not null", "name": "public.users.email", "owner": "public.users", "remove": "alter table public.users alter email drop not null", "identity": null, "definition": "alter table public.users alter email set not null"}, {"kind": "constraint", "make": "alter table public.users add constraint users_pkey PRIMARY KEY (id)", "name": "users_pkey on public.users", "owner": "public.users", "remove": "alter table public.users drop constraint users_pkey", "identity": null, "definition": "alter table public.users add constraint users_pkey PRIMARY KEY (id)"}, {"kind": "constraint", "make": "alter table public.users add constraint users_email_key UNIQUE (email)", "name": "users_email_key on public.users", "owner": "public.users", "remove": "alter table public.users drop constraint users_email_key", "identity": null, "definition": "alter table public.users add constraint users_email_key UNIQUE (email)"}, {"kind": "constraint", "make": "alter table public.notes add constraint notes_pkey PRIMARY KEY (id)", "name": "notes_pkey on public.notes", "owner": "public.notes", "remove": "alter table public.notes drop constraint notes_pkey", "identity": null, "definition": "alter table public.notes add constraint notes_pkey PRIMARY KEY (id)"}, {"kind": "owner of", "make": "alter table public.notes owner to postgres", "name": "public.notes", "owner": "public.notes", "remove": null, "identity": null, "definition": "alter table public.notes owner to postgres"}, {"kind": "owner of", "make": "alter table public.users owner to postgres", "name": "public.users", "owner": "public.users", "remove": null, "identity": null, "definition": "alter table public.users owner to postgres"}], "relations": [{"id": 1, "key": [{"name": "id", "equals": "operator(pg_catalog.=)"}], "oid": "16397", "born": false, "kind": "r", "name": "notes", "seal": "728,728,728,728", "blind": false, "owned": true, "state": "live", "columns": [{"name": "id", "type": "integer", "number": 1, "serial": true, "generated": false, "declaredType": "integer", "alwaysIdentity": false}, {"name": "body", "type": "text", "number": 2, "serial": false, "generated": false, "declaredType": "text", "alwaysIdentity": false}], "sqlName": "public.notes", "filtered": false, "readable": true, "extension": null, "foreignKeys": [], "inHierarchy": false, "rootSqlName": "public.notes"}, {"id": 2, "key": [{"name": "id", "equals": "operator(pg_catalog.=)"}], "oid": "16386", "born": false, "kind": "r", "name": "users", "seal": "729,729,729,729", "blind": false, "owned": true, "state": "live", "columns": [{"name": "id", "type": "integer", "number": 1, "serial": true, "generated": false, "declaredType": "integer", "alwaysIdentity": false}, {"name": "email", "type": "text", "number": 2, "serial": false, "generated": false, "declaredType": "text", "alwaysIdentity": false}], "sqlName": "public.users", "filtered": false, "readable": true, "extension": null, "foreignKeys": [], "inHierarchy": false, "rootSqlName": "public.users"}]}, "digests": {"public.notes": "1:3441363337755247687", "public.users": "0:0"}, "snapshot": "730:730:", "sequences": {"public.notes_id_seq": ["1", true], "public.users_id_seq": ["1", false]}}', NULL, '{}', 4294967296);

INSERT INTO public.notes VALUES (1, 'old note');
INSERT INTO public.notes VALUES (2, 'by the run');

INSERT INTO public.users VALUES (1, 'jessie.marks.be529f1b@example.com');

SELECT pg_catalog.setval('gauntlet.overflow', 1, false);

SELECT pg_catalog.setval('gauntlet.requests_id_seq', 1, false);

SELECT pg_catalog.setval('public.notes_id_seq', 2, true);

SELECT pg_catalog.setval('public.users_id_seq', 1, true);

ALTER TABLE ONLY gauntlet.identities
    ADD CONSTRAINT identities_pkey PRIMARY KEY (value);

ALTER TABLE ONLY gauntlet.relations
    ADD CONSTRAINT relations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY gauntlet.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY gauntlet.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (format);

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);

CREATE INDEX entries_xid_idx ON gauntlet.entries USING btree (xid);

CREATE INDEX plan_relation_idx ON gauntlet.plan USING btree (relation);

CREATE INDEX segments_checkpoint_idx ON gauntlet.segments USING btree (checkpoint);

CREATE TRIGGER gauntlet_delete AFTER DELETE ON public.notes REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('1', 'gauntlet');

ALTER TABLE public.notes ENABLE ALWAYS TRIGGER gauntlet_delete;

CREATE TRIGGER gauntlet_delete AFTER DELETE ON public.users REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('2', 'gauntlet');

ALTER TABLE public.users ENABLE ALWAYS TRIGGER gauntlet_delete;

CREATE TRIGGER gauntlet_insert AFTER INSERT ON public.notes REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('1', 'gauntlet');

ALTER TABLE public.notes ENABLE ALWAYS TRIGGER gauntlet_insert;

CREATE TRIGGER gauntlet_insert AFTER INSERT ON public.users REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('2', 'gauntlet');

ALTER TABLE public.users ENABLE ALWAYS TRIGGER gauntlet_insert;

CREATE TRIGGER gauntlet_truncate BEFORE TRUNCATE ON public.notes FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('1', 'gauntlet');

ALTER TABLE public.notes ENABLE ALWAYS TRIGGER gauntlet_truncate;

CREATE TRIGGER gauntlet_truncate BEFORE TRUNCATE ON public.users FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('2', 'gauntlet');

ALTER TABLE public.users ENABLE ALWAYS TRIGGER gauntlet_truncate;

CREATE TRIGGER gauntlet_update AFTER UPDATE ON public.notes REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('1', 'gauntlet');

ALTER TABLE public.notes ENABLE ALWAYS TRIGGER gauntlet_update;

CREATE TRIGGER gauntlet_update AFTER UPDATE ON public.users REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION gauntlet.record('2', 'gauntlet');

ALTER TABLE public.users ENABLE ALWAYS TRIGGER gauntlet_update;

