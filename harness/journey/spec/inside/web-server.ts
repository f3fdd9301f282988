/** What a Playwright config says about the server that Gauntlet's app takes the place of. */
import type { PlaywrightTestConfig } from "playwright/test";
import type { UsualServer } from "../../../project/spec-test.ts";

type WebServer = Exclude<PlaywrightTestConfig["webServer"], unknown[] | undefined>;

/** `inherited` is the environment before the config was loaded, which may have read a .env file into it. */
export function usualServer(config: PlaywrightTestConfig, baseURL: unknown, inherited: NodeJS.ProcessEnv): UsualServer {
  const servers = [config.webServer ?? []].flat();
  const given = typeof baseURL === "string" && URL.canParse(baseURL) ? baseURL : undefined;
  const isAtBase = (one: WebServer): boolean =>
    given !== undefined && new URL(originOf(one) ?? "http://nowhere").port === new URL(given).port;
  const server = servers.find(isAtBase) ?? servers[0];
  const variables = Object.entries(server ? { ...process.env, ...server.env } : {});
  return {
    url: given ?? (server && originOf(server)),
    env: Object.fromEntries(
      variables.flatMap(([name, value]) =>
        value === undefined || value === inherited[name] ? [] : [[name, String(value)]],
      ),
    ),
    others: servers.filter((one) => one !== server).map(({ command }) => command),
  };
}

function originOf({ url, port }: WebServer): string | undefined {
  if (url !== undefined && URL.canParse(url)) return new URL(url).origin;
  return port === undefined ? undefined : `http://localhost:${port}`;
}
