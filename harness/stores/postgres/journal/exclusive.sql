-- What the journal of an exclusive database keeps besides, to tell the run's work from anybody else's.

-- The proxy's connections carry the run's stamp, and Gauntlet's own transactions say that they are its own.
create function gauntlet.is_stamped() returns boolean language sql stable as $$
  select coalesce(current_setting('gauntlet.stamp', true) in (:stamp, 'own'), false)
$$;

alter table gauntlet.entries alter writer set default case when not gauntlet.is_stamped() then
  json_build_array(session_user, host(inet_client_addr()), current_setting('application_name'))::text end;

-- A run lives for as long as it holds its lock. The first write after that sets a flag, and nothing more is recorded.
create or replace function gauntlet.has_ended() returns boolean language plpgsql as $$
begin
  if gauntlet.is_stamped() then
    return false;
  elsif pg_sequence_last_value('gauntlet.ended') is not null then
    return true;
  elsif pg_try_advisory_lock_shared(:lock::bigint) then
    perform pg_advisory_unlock_shared(:lock::bigint), setval('gauntlet.ended', 1);
    return true;
  end if;
  return false;
end $$;
