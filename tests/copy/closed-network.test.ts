import { once } from "node:events";
import { createServer, request } from "node:http";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { appEnvironment } from "../../harness/app/environment.ts";
import { appErrorsIn } from "../../harness/findings/app-errors.ts";
import { refusedCallDoubts, refusedHostsIn } from "../../harness/findings/refused-calls.ts";
import { REFUSED_CALL } from "../../harness/model/events.ts";
import { observed, UNUSED_DATABASE } from "../record/observed.ts";
import { makeProject } from "../support/project.ts";

async function mock() {
  const heard: string[] = [];
  const server = createServer(({ url }, response) => response.end(String(heard.push(url))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address();
  return { heard, port, url: `http://127.0.0.1:${port}` };
}

async function onCopy(more = {}, files = {}) {
  const { root } = makeProject(files);
  const target = {
    root,
    isolation: "throwaway",
    app: { command: "true" },
    database: { copyOf: UNUSED_DATABASE },
    ...more,
  };
  const watch = await observed(target);
  return {
    ...watch,
    env: await appEnvironment(target, UNUSED_DATABASE, await watch.instrument("app", UNUSED_DATABASE)),
  };
}

test("the proxy passes a declared provider's calls, and refuses the rest", async () => {
  const [provider, stranger] = [await mock(), await mock()];
  const { env, of } = await onCopy({ providers: { pay: { env: "PAY_URL", url: provider.url } } });
  const status = async (method: string, path: string) => {
    const call = request(env.https_proxy, { method, path, agent: false }).end();
    const [answer] = await once(call, method === "CONNECT" ? "connect" : "response");
    answer.socket.destroy();
    return answer.statusCode;
  };
  expect([
    await status("GET", `${env.PAY_URL}/charges`),
    await status("CONNECT", new URL(env.PAY_URL).host),
    await status("POST", `${stranger.url}/hooks/somebody`),
    await status("CONNECT", new URL(stranger.url).host),
  ]).toEqual([200, 200, 403, 403]);
  expect([provider.heard, stranger.heard]).toEqual([["/charges"], []]);
  expect(refusedHostsIn(of("log"))).toEqual([new URL(stranger.url).host]);
});

/** Both names lead to the test's own server, with no lookup, so only the fence can tell them apart. */
const NODE_CLIENT = `
  const lookup = (host, options, done) => process.nextTick(done, null, [{ address: "127.0.0.1", family: 4 }]);
  for (const host of ["open.test", "closed.test"])
    require("http").get({ host, port: process.argv[1], path: "/node/" + host, lookup, autoSelectFamily: true, agent: false }, (answer) => answer.resume()).on("error", () => {});`;
const PYTHON_CLIENT = `
import _socket, http.client, sys
_socket.getaddrinfo = lambda host, port, *rest: [(2, 1, 6, "", ("127.0.0.1", port))]
for host in ("open.test", "closed.test"):
    try:
        connection = http.client.HTTPConnection(host, int(sys.argv[1]))
        connection.request("GET", "/python/" + host)
        connection.getresponse()
    except PermissionError: pass`;

test("Node and Python are stopped even when they ignore the proxy, unless the host is allowed", async () => {
  const server = await mock();
  const env = { ...(await onCopy({ allow: { hosts: ["Open.test"] } })).env, PYTHONDONTWRITEBYTECODE: "1" };
  const runs = [
    await execa("node", ["-e", NODE_CLIENT, `${server.port}`], { env }),
    await execa("python3", ["-c", PYTHON_CLIENT, `${server.port}`], { env }),
  ];
  expect(server.heard).toEqual(["/node/open.test", "/python/open.test"]);
  for (const { stderr } of runs) expect(stderr).toBe(`${REFUSED_CALL} closed.test:${server.port}`);
});

test("every mail variable leads to the mail server, and an address stays as it is", async () => {
  const dotEnv = "EMAIL_HOST=smtp.test\nEMAIL_USE_SSL=True\nMAILER_DSN=smtps://me:pw@smtp.test\nEMAIL_ADDRESS=a@b.test";
  const { env } = await onCopy({ mail: false }, { ".env": dotEnv });
  expect(env).toMatchObject({
    EMAIL_HOST: "127.0.0.1",
    EMAIL_PORT: env.SMTP_PORT,
    EMAIL_USE_SSL: "False",
    MAILER_DSN: env.SMTP_URL,
  });
  expect(env).not.toHaveProperty("EMAIL_ADDRESS");
});

test("a 500 after a refused call is a doubt and no finding, and a refused call that did no harm is neither", () => {
  const refusal = { kind: "log", text: `${REFUSED_CALL} mail.test:443` };
  const step = (status: number, events: object[]) => {
    return { title: "Join", told: "", events, calls: [{ event: { route: "POST /join", status }, answer: "" }] };
  };
  const judged = (one) => [appErrorsIn(one).length, refusedCallDoubts([one]).length];
  expect([step(500, [refusal]), step(500, []), step(200, [refusal])].map(judged)).toEqual([
    [0, 1],
    [1, 0],
    [0, 0],
  ]);
});
