/**
 * A developer's environment often holds demands that are meant for a remote server. A throwaway cannot meet them, and
 * neither can the SQL proxy, which has met them on the server's side already. Each is given a value that demands
 * nothing. Unsetting it would not do, since a .env file would then set it again.
 */
const NO_DEMAND: Record<string, string> = {
  PGSSLMODE: "disable",
  PGREQUIRESSL: "0",
  PGSSLNEGOTIATION: "postgres",
  PGSSLROOTCERT: "",
  PGSSLCERT: "",
  PGSSLKEY: "",
  PGSSLCRL: "",
  PGSSLCRLDIR: "",
  PGSSLCERTMODE: "allow",
  PGCHANNELBINDING: "disable",
  PGGSSENCMODE: "disable",
  // libpq has no value for "any method", and this rules out one that only Windows has.
  PGREQUIREAUTH: "!sspi",
  PGTARGETSESSIONATTRS: "any",
};

/** What must go on top of the variables with these names. */
export function withoutDemands(names: string[]): Record<string, string> {
  const lifted = Object.entries(NO_DEMAND).filter(([name]) => names.includes(name));
  return lifted.length > 0 ? { ...Object.fromEntries(lifted), PGSSLMODE: "disable" } : {};
}
