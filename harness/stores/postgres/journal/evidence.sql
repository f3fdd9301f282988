-- What a run has learned about who did what. It is stored as it is learned, so that a killed run is judged by it too.

-- The values of entries.writer that are the app's.
create table gauntlet.app_writers (writer text primary key);

-- The changes to the schema that the run is known to have made.
create table gauntlet.own_schema_changes (fingerprint text primary key);

-- Sequences, because they need no lock. The heartbeat is the time of the run's last sign of life, in seconds.
-- `ended` is set once the database has been written to without the journal recording it.
create sequence gauntlet.heartbeat;
create sequence gauntlet.ended;
