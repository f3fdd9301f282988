import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { RawRequest } from "../../harness/record/http/exchange.ts";
import { Origins } from "../../harness/record/http/origins.ts";
import { Traffic } from "../../harness/record/http/traffic.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";

export function raw(method: string, path: string, body: string | Buffer = "", headers = {}): RawRequest {
  return { method, url: new URL(path, "http://app.test").href, headers, body: Buffer.from(body) };
}

export const get = (path: string, headers = {}) => raw("GET", path, "", headers);

export const json = (path: string, body: unknown, headers = {}) =>
  raw("POST", path, typeof body === "string" ? body : JSON.stringify(body), {
    "content-type": "application/json",
    ...headers,
  });

export const form = (path: string, body: string, headers = {}) =>
  raw("POST", path, body, { "content-type": "application/x-www-form-urlencoded", ...headers });

/** A Buffer is sent as a file. */
export function multipart(path: string, fields: Record<string, string | Buffer>, headers = {}): RawRequest {
  const parts = Object.entries(fields).flatMap(([name, value]) => [
    `--cut\r\nContent-Disposition: form-data; name="${name}"${Buffer.isBuffer(value) ? '; filename="a.bin"' : ""}\r\n\r\n`,
    value,
    "\r\n",
  ]);
  const body = Buffer.concat([...parts, "--cut--\r\n"].map((part) => Buffer.from(part)));
  return raw("POST", path, body, { "content-type": "multipart/form-data; boundary=cut", ...headers });
}

export function trafficTo(origin = "http://app.test"): Traffic {
  const actors = { isIdentity: (word: string) => word === "ada" };
  return new Traffic({
    origins: new Origins(origin, []),
    actors,
    secrets: new Secrets(),
    record() {},
    verifyCertificates: true,
  });
}

/** Starts a server for one test. `send` records an exchange with it, as a run does. */
export async function serve(
  answer: (request: http.IncomingMessage, body: string, response: http.ServerResponse) => unknown,
) {
  const server = http.createServer(async (request, response) => answer(request, await text(request), response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const traffic = trafficTo(origin);
  onTestFinished(() => {
    traffic.close();
    server.close();
  });
  const send = (request: RawRequest) =>
    traffic.replay({ ...request, url: request.url.replace("http://app.test", origin) }, AbortSignal.timeout(30_000));
  return { origin, traffic, send };
}
