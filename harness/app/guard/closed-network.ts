/**
 * A copy holds real addresses and real queued jobs, so nothing that the app sends may leave this machine. The proxy and
 * mail variables are pointed at Gauntlet, and in Node and Python the fence also stops what ignores them. Only the
 * declared providers and `allow.hosts` stay open.
 */
import { REFUSED_CALL } from "../../model/events.ts";
import type { Target } from "../../project/target.ts";
import { isLoopback } from "../../support/process/ports.ts";
import { visibleVariables } from "./visible-variables.ts";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
const THIS_MACHINE = ["localhost", ".localhost", "127.0.0.1", "::1"];
const MAIL_HOST = /^(.*(?:SMTP|MAIL)\w*?_)(?:HOST(?:NAME)?|SERVER)$|^(.*SMTP_)ADDRESS$/i;
/** The mail server speaks TLS only after STARTTLS. */
const TLS_FROM_THE_START = /^(?:SECURE|SSL|USE_SSL)$/i;
/** Nothing listens on it. `database.setup` gets this, since it has no observers. */
const NO_PORT = 1;

type Variables = Record<string, string>;

export function openHostsOf({ providers = {}, allow }: Target): string[] {
  const declared = Object.values(providers).flatMap(({ url = "" }) => (URL.canParse(url) ? new URL(url).hostname : []));
  return [...declared.filter((host) => !isLoopback(host)), ...(allow?.hosts ?? [])].map((host) => host.toLowerCase());
}

export function closedNetworkVariables(target: Target, databaseHost: string): Variables {
  const open = [...THIS_MACHINE, databaseHost, ...openHostsOf(target)];
  return {
    ...proxyVariables(NO_PORT),
    ...redirectedMail(target, NO_PORT),
    NO_PROXY: open.join(","),
    no_proxy: open.join(","),
    GAUNTLET_NETWORK: JSON.stringify({ open, notice: REFUSED_CALL }),
  };
}

export function proxyVariables(port: number): Variables {
  const names = PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()]);
  return Object.fromEntries(names.map((name) => [name, `http://127.0.0.1:${port}`]));
}

/** Every variable of the app's that names a mail server, pointed at this port. */
export function redirectedMail(target: Target, port: number): Variables {
  const variables = visibleVariables(target);
  const redirected: Variables = {};
  for (const { name, value } of variables) {
    const prefix = MAIL_HOST.exec(name)?.slice(1).find(Boolean);
    if (/^smtps?(?:\+\w+)?:\/\//i.test(value)) redirected[name] = `smtp://127.0.0.1:${port}`;
    else if (prefix && !/[/@]/.test(value)) {
      redirected[name] = value.includes(":") ? `127.0.0.1:${port}` : "127.0.0.1";
      redirected[`${prefix}PORT`] = String(port);
      for (const other of variables) {
        const isSwitch = other.name.startsWith(prefix) && TLS_FROM_THE_START.test(other.name.slice(prefix.length));
        if (isSwitch) redirected[other.name] = { True: "False", "1": "0" }[other.value] ?? "false";
      }
    }
  }
  return redirected;
}
