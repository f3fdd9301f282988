import { once } from "node:events";
import https from "node:https";
import { text } from "node:stream/consumers";
import { generate } from "selfsigned";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Actors } from "../../harness/journey/actors.ts";
import { BrowserSession } from "../../harness/journey/browser/browser-session.ts";
import { Origins } from "../../harness/record/http/origins.ts";
import { Traffic } from "../../harness/record/http/traffic.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";
import { launchTestBrowser } from "../support/browser.ts";

const browser = await launchTestBrowser();
afterAll(() => browser.close());

async function secureServer() {
  const pems = await generate([{ name: "commonName", value: "app" }], { keyType: "ec" });
  const heard: string[] = [];
  const server = https.createServer({ key: pems.private, cert: pems.cert }, async (request, response) => {
    heard.push(`${request.method} ${request.url} ${await text(request)}`.trim());
    response.writeHead(200, { "content-type": "text/html", "set-cookie": ["a=1; Secure", "b=2; Secure"] });
    response.end('<form method="post" action="/save"><input name="note" value="hi"><button>Save</button></form>');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { heard, url: `https://127.0.0.1:${server.address().port}` };
}

async function stageFor(baseURL: string, verifyCertificates: boolean) {
  const events = [];
  const record = (event) => events.push(event);
  const traffic = new Traffic({
    origins: new Origins(baseURL, []),
    actors: new Actors(),
    secrets: new Secrets(),
    record,
    verifyCertificates,
  });
  const browserSession = await BrowserSession.open({ browser, traffic, context: { baseURL }, timeoutMs: 60_000 });
  onTestFinished(() => browserSession.close().then(() => traffic.close()));
  return { browserSession, events };
}

test("the gate sees inside HTTPS, and keeps writes from leaving through it", async () => {
  const [app, other] = [await secureServer(), await secureServer()];
  const { browserSession, events } = await stageFor(app.url, false);
  await browserSession.page.goto("/");
  await browserSession.page.getByText("Save").click();
  await browserSession.page.waitForURL("**/save");
  await browserSession.context.request.post("/api", { data: "x" });
  expect((await browserSession.context.request.post(`${other.url}/leak`)).status()).toBe(403);

  expect(app.heard).toEqual(expect.arrayContaining(["POST /save note=hi", "POST /api x"]));
  expect(other.heard).toEqual([]);
  expect(await browserSession.context.cookies()).toHaveLength(2);
  expect(events).toContainEqual(expect.objectContaining({ route: "POST /save", status: 200 }));
});

test("a certificate that nobody trusts is not accepted on the browser's behalf", async () => {
  const app = await secureServer();
  const { browserSession } = await stageFor(app.url, true);
  const response = await browserSession.page.goto("/");
  expect([response.status(), await response.text()]).toEqual([502, expect.stringContaining("self-signed")]);
  expect(app.heard).toEqual([]);
});
