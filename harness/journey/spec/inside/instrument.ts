/** Changes the project's Playwright, in this process only, so that every context is behind Gauntlet's proxy and is watched. */
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { APIRequestContext, Browser, BrowserContext, BrowserType, LaunchOptions } from "playwright";
import type { TestInfo } from "playwright/test";
import { CHROMIUM_ARGUMENTS } from "../../browser/chromium-features.ts";
import { watchContext } from "../../browser/watch-context.ts";
import type { PlayOrders } from "../protocol.ts";
import { stopAtClose, stopAtPageActions, stopAtRequests, titleOfRequest } from "./actions.ts";
import { Link } from "./link.ts";
import { withoutMadeUp } from "./titles.ts";
import { wrapMethod } from "./wrap.ts";

type Playwright = typeof import("playwright/test");

export function instrument(playwright: Playwright, orders: PlayOrders): void {
  const testInfo = (): TestInfo | undefined => {
    try {
      return playwright.test.info();
    } catch {
      // No test is under way, as in `globalSetup`.
      return undefined;
    }
  };
  const link = new Link(orders.socket, testInfo);
  const behindProxy = (options: object = {}): object => {
    const { storageState, timezoneId } = orders.context;
    // A set-up project signs in by itself, and a context that is given a login of its own is somebody else's.
    const takesLogin = storageState && testInfo()?.project.metadata.gauntlet.isSupport === false;
    return {
      ...(takesLogin && { storageState }),
      ...options,
      ...(timezoneId && { timezoneId }),
      proxy: { server: orders.proxyUrl },
      ignoreHTTPSErrors: true,
    };
  };
  const watchBrowser = (browser: Browser): Browser => {
    wrapMethod(browser, "newContext", async (_, [options], create) => watch(link, await create(behindProxy(options))));
    return browser;
  };

  for (const engine of [playwright.chromium, playwright.firefox, playwright.webkit]) {
    const launching = (options: LaunchOptions = {}): LaunchOptions => launchOptionsFor(engine, options, orders);
    wrapMethod(engine, "launch", async (_, [options], launch) => watchBrowser(await launch(launching(options))));
    wrapMethod(engine, "connect", async (_, args, connect) => watchBrowser(await connect(...args)));
    wrapMethod(engine, "launchPersistentContext", async (_, [folder, options], launch) =>
      watch(link, await launch(folder, behindProxy(launching(options)))),
    );
  }
  wrapMethod(playwright.request, "newContext", async (_, [options], create) => {
    const request: APIRequestContext = await create(behindProxy(options));
    stopAtRequests(link, request);
    stopAtClose(link, request, "dispose");
    return request;
  });
  groupByTestSteps(link, playwright.test);
  sendFetchThrough(link, orders.proxyUrl);
}

async function watch(link: Link, context: BrowserContext): Promise<BrowserContext> {
  for (const page of context.pages()) stopAtPageActions(link, page);
  context.on("page", (page) => stopAtPageActions(link, page));
  stopAtRequests(link, context.request);
  stopAtClose(link, context, "close");
  // Playwright answers a dialog in this way when nobody listens, and the spec was written for that.
  await watchContext(
    context,
    (report) => link.hear(report),
    (dialog) => (dialog.type() === "beforeunload" ? dialog.accept() : dialog.dismiss()),
  );
  return context;
}

function launchOptionsFor(engine: BrowserType, given: LaunchOptions, { chromium }: PlayOrders): LaunchOptions {
  if (engine.name() !== "chromium") return given;
  // The test runner keeps the config's launch options here, and adds them later.
  const options: LaunchOptions = { ...Reflect.get(engine, "_playwright")?._defaultLaunchOptions, ...given };
  const needsInstalled = !options.channel && !existsSync(engine.executablePath());
  return {
    ...given,
    executablePath: chromium.chosen ?? options.executablePath ?? (needsInstalled ? chromium.installed : undefined),
    args: [...CHROMIUM_ARGUMENTS, ...(options.args ?? [])],
  };
}

/** Each `test.extend` binds `step` anew, from a class that only a symbol leads to. */
function groupByTestSteps(link: Link, test: Playwright["test"]): void {
  const inGroup = (args: unknown[]): unknown[] => {
    const place = args.findIndex((argument) => typeof argument === "function");
    const body = args[place] as (...given: unknown[]) => unknown;
    if (place < 1 || link.group.getStore()) return args;
    const group = { id: randomUUID(), title: withoutMadeUp(String(args[place - 1])) };
    return args.with(place, (...given: unknown[]) =>
      link.group.run(group, async () => {
        await link.stop("step", group.title);
        return body(...given);
      }),
    );
  };
  const { skip } = test.step;
  wrapMethod(test, "step", (_, args, step) => step(...inGroup(args)));
  test.step.skip = skip;
  for (const symbol of Object.getOwnPropertySymbols(test))
    wrapMethod(Object.getPrototypeOf(Reflect.get(test, symbol)), "_step", (_, args, step) => step(...inGroup(args)));
}

/** Node's own `fetch`, which specs use to seed data, would otherwise go around the proxy. */
function sendFetchThrough(link: Link, proxyUrl: string): void {
  let dispatcher: Promise<unknown> | undefined;
  const openDispatcher = async (): Promise<unknown> =>
    new (await import("undici")).ProxyAgent({ uri: proxyUrl, requestTls: { rejectUnauthorized: false } }).compose(
      (dispatch) => (options, handler) => {
        // That header is how a page's request is known.
        const { "sec-fetch-mode": _, ...headers } = options.headers as Record<string, string>;
        return dispatch({ ...options, headers }, handler);
      },
    );
  wrapMethod(globalThis, "fetch", (_, [target, options], fetch) => {
    const title = titleOfRequest(options?.method ?? target.method ?? "GET", target.url ?? String(target));
    dispatcher ??= openDispatcher();
    return link.act("action", title, async () => fetch(target, { ...options, dispatcher: await dispatcher }));
  });
}
