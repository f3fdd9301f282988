import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { RigFault, UsageError } from "../../harness/support/errors.ts";
import { isListening } from "../../harness/support/process/ports.ts";
import { scratchFolder } from "../support/project.ts";
import { observed, UNUSED_DATABASE, until } from "./observed.ts";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

async function withProvider() {
  const received: unknown[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    received.push({ url: request.url, host: request.headers.host, body });
    response.writeHead(201, { "content-encoding": "gzip" }).end(gzipSync(`charged ${body}`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const watch = await observed({ providers: { pay: { env: "PAY_URL", url: `http://${host}/v1` } } });
  const { PAY_URL } = await watch.instrument("app", UNUSED_DATABASE);
  const charge = (init: RequestInit = {}) => fetch(`${PAY_URL}/charges?n=1`, { method: "POST", body: "12", ...init });
  return {
    ...watch,
    server,
    host,
    received,
    charge,
    calls: () => until(() => watch.of("outbound")[0] ?? expect.fail()),
  };
}

test("a call is forwarded and recorded", async () => {
  const pay = await withProvider();
  expect(pay.source("outbound")).toMatchObject({ observed: false, reason: "No call came through PAY_URL." });
  const answer = await pay.charge({ headers: { traceparent: `00-${TRACE}-00f067aa0ba902b7-01` } });
  expect([answer.status, await answer.text()]).toEqual([201, "charged 12"]);
  expect(pay.received).toEqual([{ url: "/v1/charges?n=1", host: pay.host, body: "12" }]);
  expect(await pay.calls()).toMatchObject({
    ...{ provider: "pay", method: "POST", path: "/v1/charges?n=1", body: "12" },
    ...{ status: 201, response: "charged 12", traceId: TRACE },
  });
  expect(pay.source("outbound")?.observed).toBe(true);
});

test("large bodies pass whole and are kept clipped", async () => {
  const pay = await withProvider();
  expect((await (await pay.charge({ body: "x".repeat(2e6) })).text()).length).toBe(2e6 + 8);
  const { body, response } = await pay.calls();
  expect([body.length, response.length]).toEqual([256 * 1024 + 1, 256 * 1024 + 1]);
});

test("`fails` never reaches the provider, until it is lifted", async () => {
  const pay = await withProvider();
  const lift = pay.injectProviderFault("pay", "fails");
  const answer = await pay.charge();
  expect(answer.status).toBe(503);
  // Client libraries read these without looking first.
  const message = expect.any(String);
  expect(await answer.json()).toMatchObject({ error: { type: "api_error", message }, errors: [{ message }], message });
  expect(pay.received).toEqual([]);
  expect(await pay.calls()).toMatchObject({ fault: "fails", status: null, body: "12" });
  lift();
  expect((await pay.charge()).status).toBe(201);
  expect(() => pay.injectProviderFault("pya", "fails")).toThrow(/Did you mean "pay"/);
});

test("`lost` lets the provider act and drops the answer", async () => {
  const pay = await withProvider();
  pay.injectProviderFault("pay", "lost");
  await expect(pay.charge()).rejects.toThrow();
  expect(await pay.calls()).toMatchObject({ fault: "lost", status: 201, response: "charged 12" });
});

test("`slow` is work under way, and is recorded even if the app gives up", async () => {
  const pay = await withProvider();
  pay.injectProviderFault("pay", "slow");
  const patience = new AbortController();
  const arrived = once(pay.server, "request");
  const charging = pay.charge({ signal: patience.signal });
  await arrived;
  expect(pay.inFlight()).toMatchObject([{ kind: "outbound", description: "POST /v1/charges to pay" }]);
  await until(() => expect(pay.received).toHaveLength(1));
  patience.abort();
  await charging.catch(() => {});
  expect(await pay.calls()).toMatchObject({ fault: "slow", status: 201, response: "charged 12" });
  expect((await pay.calls()).durationMs).toBeGreaterThan(2900);
  expect(pay.inFlight()).toEqual([]);
});

test("a provider that is down gives a 502 with the reason", async () => {
  const pay = await withProvider();
  pay.server.close();
  expect((await pay.charge()).status).toBe(502);
  expect(await pay.calls()).toMatchObject({ status: null, response: expect.stringContaining("ECONNREFUSED") });
});

test("a stand-in is started, and is ended when a later one fails to start", async () => {
  const root = scratchFolder();
  writeFileSync(
    join(root, "stand-in.cjs"),
    `require("fs").writeFileSync("port", process.env.PORT);
     require("http").createServer((_, response) => response.end("stood in")).listen(process.env.PORT, "127.0.0.1");`,
  );
  const stats = { env: "STATS_URL", command: "exec node stand-in.cjs" };
  const watch = await observed({ root, providers: { stats } });
  const { STATS_URL = "" } = await watch.instrument("app", UNUSED_DATABASE);
  expect(await (await fetch(STATS_URL)).text()).toBe("stood in");

  const starting = observed({ root, providers: { stats, broken: { env: "B", command: "echo no such file; exit 3" } } });
  await expect(starting).rejects.toThrow(RigFault);
  await expect(starting).rejects.toThrow(/"broken" ended with exit code 3[\s\S]*no such file/);
  expect(await isListening(Number(readFileSync(join(root, "port"), "utf8")))).toBe(false);
});

test("a provider with no URL is a usage error", async () => {
  await expect(observed({ providers: { pay: { env: "PAY_URL", url: undefined } } })).rejects.toThrow(UsageError);
});
