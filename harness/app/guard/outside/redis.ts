/**
 * Which variables lead to a Redis, and what each must hold to lead to the sandbox's instead. A URL is known by its value,
 * whatever its name, and keeps its logical database. A host, a port and a login are known by their names.
 */
import { groupBy } from "../../../support/group.ts";
import type { Environment, Variable } from "../visible-variables.ts";
import type { Address, Redirect, StoreKind } from "./store-kind.ts";

const USUAL_PORT = 6379;
const URL = /\b(?:redis|valkey)s?(\+socket|\+unix)?:\/\/([^\s"'`<>]*)/i;
const AUTHORITY = /^(?:[^/]*@)?(\[[^\]]*\]|[^:/?,;]*)(?::([^/?,;]*))?(\/\d+)?/;
const PART = /^(.*_|REDIS)(HOST(?:NAME)?|SERVER|ADDR(?:ESS)?|PORT|USER(?:NAME)?|PASS(?:WORD|WD)?|AUTH|TLS|SSL)$/i;
const PREFIX = /REDIS|VALKEY/i;
/** Nothing listens on this port. */
const NOWHERE = { host: "127.0.0.1", port: 1 };

/** Nothing where a part is filled in at run time, as in `${HOST}`. */
function addressOf(host: string | undefined, port: string | undefined): Address | undefined {
  const address = { host: host?.replace(/^\[|\]$/g, "") || "localhost", port: Number(port || USUAL_PORT) };
  const isPort = Number.isInteger(address.port) && address.port > 0 && address.port < 65_536;
  return isPort && /^[\w.:/-]+$/.test(address.host) ? address : undefined;
}

function addressIn(text: string): Address | undefined {
  const [, isSocket, rest] = URL.exec(text) ?? [];
  // A bare scheme is what code tests a URL against.
  if (!rest) return undefined;
  if (isSocket) return addressOf(rest.replace(/\?.*/, ""), undefined);
  const [, host, port] = AUTHORITY.exec(rest) ?? [];
  return addressOf(host, port);
}

function addressInSettings(block: string): Address | undefined {
  const setting = (key: string): string | undefined =>
    new RegExp(`(?<![a-z])${key}["']?[ \\t]*(?:=>|[:=])[ \\t]*["']?([\\w.-]+)(?=["',;)}\\s]|$)`, "i").exec(block)?.[1];
  // Any other port may belong to a neighbour in the same block.
  return setting("port") === String(USUAL_PORT) ? addressOf(setting("host"), undefined) : undefined;
}

function sandboxIn(given: Environment): Address {
  return addressIn(given.GAUNTLET_REDIS ?? "") ?? NOWHERE;
}

function urls(variables: Variable[]): Redirect[] {
  return variables
    .filter(({ value }) => URL.exec(value)?.index === 0)
    .map(({ name, value, source }) => ({
      name,
      source,
      address: addressIn(value),
      value(given) {
        const { host, port } = sandboxIn(given);
        return `redis://${host}:${port}${AUTHORITY.exec(URL.exec(value)?.[2] ?? "")?.[3] ?? ""}`;
      },
    }));
}

function family(prefix: string, members: (Variable & { part: string })[]): Redirect[] {
  const named = (part: RegExp): Variable | undefined => members.find((member) => part.test(member.part));
  const [host, port] = [named(/^(?:HOST|SERVER|ADDR)/i), named(/^PORT/i)];
  const [hostName, hostPort] = host?.value.split(":") ?? [];
  if (!PREFIX.test(prefix) && (hostPort ?? port?.value) !== String(USUAL_PORT)) return [];

  const address = host || port ? addressOf(hostName, hostPort ?? port?.value) : undefined;
  const redirect = (name: string, source: string, value: (to: Address) => string): Redirect => {
    return { name, source, address, value: (given) => value(sandboxIn(given)) };
  };
  const isOn = ({ value }: Variable): boolean => !/^(?:false|no|off|0)$/i.test(value);
  const redirects = members.filter(isOn).map(({ name, source, part, value }) => {
    if (/^PORT/i.test(part)) return redirect(name, source, (to) => String(to.port));
    // The sandbox's Redis has no login and no TLS.
    if (!/^(?:HOST|SERVER|ADDR)/i.test(part)) return redirect(name, source, () => "");
    return redirect(name, source, (to) => (/:\d+$/.test(value) ? `${to.host}:${to.port}` : to.host));
  });
  // A part that is left out falls back to the app's default, which is the developer's own server.
  if (host && !port) redirects.push(redirect(`${prefix}PORT`, "a default", (to) => String(to.port)));
  if (port && !host) redirects.push(redirect(`${prefix}HOST`, "a default", (to) => to.host));
  return redirects;
}

function redirects(variables: Variable[]): Redirect[] {
  const parts = variables.flatMap((variable) => {
    const [, prefix, part = ""] = PART.exec(variable.name) ?? [];
    return prefix && variable.value !== "" && !variable.value.includes("://") ? [{ ...variable, prefix, part }] : [];
  });
  const families = [...groupBy(parts, ({ prefix }) => prefix)].flatMap(([prefix, members]) => family(prefix, members));
  return [...urls(variables), ...families];
}

export const REDIS: StoreKind = {
  name: "Redis",
  variable: "REDIS_URL",
  advice: " Give the target `redis: true`, so that it is set.",
  usualPort: USUAL_PORT,
  // A command is an array of strings: `*2\r\n$4\r\n`.
  greeting: /^2a(?:3\d)+0d0a24(?:3\d)+0d0a/,
  addressIn,
  addressInSettings,
  sandboxUrls: (given) => [given.GAUNTLET_REDIS],
  redirects,
};
