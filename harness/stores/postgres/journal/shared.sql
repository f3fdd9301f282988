-- What the journal of a shared database keeps besides.

-- When a write first found the run's lock free, in seconds. It is 0 while the lock is held.
create sequence gauntlet.abandoned minvalue 0;

-- The app's queues may still be at work for a run that has died, so the journal goes on for a minute, and then ends.
create or replace function gauntlet.has_ended() returns boolean language plpgsql as $$
declare
  moment constant bigint := extract(epoch from clock_timestamp());
  since constant bigint := coalesce(pg_sequence_last_value('gauntlet.abandoned'), 0);
begin
  if pg_sequence_last_value('gauntlet.ended') is not null then
    return true;
  elsif pg_try_advisory_lock_shared(:lock::bigint) then
    perform pg_advisory_unlock_shared(:lock::bigint);
    if since = 0 then
      perform setval('gauntlet.abandoned', moment);
    elsif moment - since > 60 then
      perform setval('gauntlet.ended', 1);
      return true;
    end if;
  elsif since > 0 then
    perform setval('gauntlet.abandoned', 0);
  end if;
  return false;
end $$;
