import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { withFreshTokens } from "../../harness/record/requests/fresh-tokens.ts";
import { replayAs } from "../../harness/record/requests/replay-as.ts";
import { anonymous, asSession, missingTokens, Session } from "../../harness/record/requests/session.ts";
import { form, get, json, serve, trafficTo } from "./support.ts";

const answered = (request, answer = "", cookies = []) => ({ ...trafficTo().begin(request), answer, cookies });

test("another session brings its cookies and tokens, and the request still aims at the same row", () => {
  const rows = { a: randomUUID(), b: randomUUID() };
  const sessionOf = (who: string) =>
    Session.of([
      answered(json("/login", {}, { cookie: "old=1; theme=dark" }), `{"token":"bearer-${who}-0001"}`, [
        `sid=${who}`,
        "old=; Max-Age=0",
        "admin=1; Path=/admin",
      ]),
      answered(
        get("/"),
        `<meta name=csrf content=meta-${who}-0001><input name=_token value=form-${who}-0001><input name=post value=${rows[who]}>`,
      ),
    ]);
  const headers = { cookie: "sid=a", authorization: "Bearer bearer-a-0001", "x-csrf": "meta-a-0001" };
  const request = form("/close", `post=${rows.a}&_token=form-a-0001`, headers);
  const [a, b] = [sessionOf("a"), sessionOf("b")];

  const sent = asSession(request, a, b);
  expect(sent.body.toString()).toBe(`post=${rows.a}&_token=form-b-0001`);
  expect(sent.headers).toMatchObject({
    cookie: "theme=dark; sid=b",
    authorization: "Bearer bearer-b-0001",
    "x-csrf": "meta-b-0001",
  });
  expect(missingTokens(request, a, b)).toEqual([]);
  expect(missingTokens(request, a, new Session())).toEqual(["authorization", "x-csrf", "body._token"]);
  expect(Object.keys(asSession(request, a, new Session()).headers)).toEqual(["content-type"]);
});

test("an anonymous request keeps nothing that says who sent it", () => {
  const headers = {
    cookie: "sid=1; XSRF-TOKEN=x",
    authorization: "Basic eA==",
    "x-sitzung": "k3J9x0Qm2Lp8",
    "x-xsrf-token": "x",
    "next-action": "7f00aa11bb",
  };
  const sent = anonymous({ ...get("/a?access_token=k3J9x0Qm2Lp8&n=1"), headers });
  expect(sent.headers).toEqual({ cookie: "XSRF-TOKEN=x", "x-xsrf-token": "x", "next-action": "7f00aa11bb" });
  expect(sent.url).toBe("http://app.test/a?access_token=&n=1");
});

test.each([
  ["a hidden input", (t) => [{}, `<form><input type=hidden name=f value="${t}">`], (t) => form("/", `f=${t}`)],
  ["a meta tag", (t) => [{}, `<meta name=f content="${t}">`], (t) => json("/", {}, { "x-f": t })],
  ["a script", (t) => [{}, `<script>window.f = "${t}"</script>`], (t) => json("/", { f: t })],
  ["JSON", (t) => [{}, `{"a":{"f":"${t}"}}`], (t) => json("/", { deep: [t] })],
  ["a header", (t) => [{ "x-f": t }, ""], (t) => json("/", {}, { "x-f": t })],
  ["a cookie", (t) => [{ "set-cookie": `nonce=${t}` }, ""], (t) => json("/", {}, { cookie: `sid=1; nonce=${t}` })],
  ["a bare body", (t) => [{}, t], (t) => json("/", { form: t })],
])("a spent token from %s is renewed, as the same person", async (_, page, write) => {
  const [issued, unspent] = [[], new Set<string>()];
  const { send, origin } = await serve((request, body, response) => {
    if (request.method === "GET") {
      issued.push(randomUUID());
      unspent.add(issued.at(-1));
      const [headers, text] = page(issued.at(-1));
      return response.writeHead(200, headers).end(text);
    }
    const token = [...unspent].find((one) => (body + JSON.stringify(request.headers)).includes(one));
    response.writeHead(unspent.delete(token) && request.headers.cookie.includes("sid=1") ? 200 : 403).end();
  });
  const read = await send(get("/form"));
  const made = write(issued[0]);
  const request = { ...made, url: `${origin}/`, headers: { cookie: "sid=1", ...made.headers } };
  const statuses = [await send(request), await send(request), await send(await withFreshTokens(request, [read], send))];
  expect(statuses.map(({ event }) => event.status)).toEqual([200, 403, 200]);
});

test("a row's id is never renewed", async () => {
  const id = randomUUID();
  const request = json("/", { post: id });
  expect(await withFreshTokens(request, [answered(get("/"), `[{"id":"${id}"}]`)], () => expect.unreachable())).toBe(
    request,
  );
});

/** Everybody sees every post, and may rate only their own. The second post's id equals the first actor's rating. */
async function forum() {
  const [users, posts] = [new Map<string, string>(), []];
  const served = await serve((request, body, response) => {
    const fields = new URLSearchParams(body);
    const sid = request.headers.cookie?.slice("sid=".length);
    if (request.url === "/join") {
      if ([...users.values()].includes(fields.get("email")))
        return response.writeHead(303, { location: "/join" }).end();
      const fresh = randomUUID();
      users.set(fresh, fields.get("email"));
      return response.writeHead(303, { location: "/posts", "set-cookie": `sid=${fresh}` }).end();
    }
    if (request.method === "GET") {
      const forms = posts.map((_, index) => `<form action="/posts/${index + 1}/rate"></form>`);
      return response.end(`<input name=csrf value="c-${sid}">${forms.join("")}`);
    }
    if (fields.get("csrf") !== `c-${sid}` || posts.length > 2) return response.writeHead(403).end();
    if (request.url === "/posts") posts.push({ by: users.get(sid), text: fields.get("text") });
    else posts[Number(request.url.split("/")[2]) - 1].stars = `${fields.get("stars")} from ${users.get(sid)}`;
    response.writeHead(303, { location: "/posts" }).end();
  });
  const joined = await served.send(form("/join", "email=a%40example.com"));
  const cookie = joined.cookies[0];
  const csrf = `csrf=c-${cookie.slice("sid=".length)}`;
  const recorded = [joined];
  for (const request of [
    get("/posts", { cookie }),
    form("/posts", `${csrf}&text=I+am+a%40example.com`, { cookie }),
    get("/posts", { cookie }),
    form("/posts/1/rate", `${csrf}&stars=1`, { cookie }),
  ])
    recorded.push(await served.send(request));
  return { ...served, posts, recorded };
}
const as = (email: string) => new Map([["a@example.com", email]]);

test("a second actor replays with their own identity, cookie, token and row", async () => {
  const { send, posts, recorded } = await forum();
  const replay = await replayAs(recorded.slice(0, -1), as("b@example.com"), send);
  expect(replay.failure).toBeUndefined();
  await send(replay.translate(recorded.at(-1)).request);
  expect(posts).toEqual(
    ["a", "b"].map((who) => `${who}@example.com`).map((by) => ({ by, text: `I am ${by}`, stars: `1 from ${by}` })),
  );
});

test("a replay says at which request it failed, and why", async () => {
  const { send, posts, recorded } = await forum();
  const failureOf = async (exchanges, email, through = send) => {
    const { at, reason } = (await replayAs(exchanges, as(email), through)).failure;
    return [exchanges.indexOf(at), reason];
  };
  expect(await failureOf(recorded, "a@example.com")).toEqual([0, "sent-elsewhere"]);
  const blank = async (request) => ({ ...(await send(request)), answer: "" });
  expect(await failureOf(recorded, "b@example.com", blank)).toEqual([2, "value-missing"]);
  const withHeader = (headers) => [
    { ...recorded[0], request: { ...recorded[0].request, headers: { ...recorded[0].request.headers, ...headers } } },
  ];
  expect(await failureOf(withHeader({ authorization: "Bearer stored-0001" }), "c@example.com")).toEqual([
    0,
    "credential-missing",
  ]);
  expect(await failureOf(withHeader({ "x-signature": "ab" }), "c@example.com")).toEqual([0, "uneditable"]);
  posts.push({}, {});
  expect(await failureOf(recorded, "d@example.com")).toEqual([2, "refused"]);
});

/** The second actor's last request, when each request is given with the first actor's answer and the second's. */
async function lastReplayed(...script) {
  const exchangeOf = (request, answer = "") => ({
    request,
    answer,
    event: { ...trafficTo().begin(request).event, status: 200 },
  });
  const recorded = script.map(([request, first]) => exchangeOf(request, first));
  const answers = script.map(([, first, second]) => second ?? first);
  const { played } = await replayAs(recorded, new Map(), async (request) => exchangeOf(request, answers.shift()));
  return played.get(recorded.at(-1)).request;
}

test("equal small numbers are followed each to its own thing", async () => {
  const { url, body } = await lastReplayed(
    [get("/products"), '{"products":[{"id":1}]}'],
    [json("/orders", {}), '{"id":1}', '{"id":2}'],
    [json("/orders/1/lines", { productId: 1, orderId: 1, quantity: 1 })],
  );
  expect([url, JSON.parse(body)]).toEqual([
    "http://app.test/orders/2/lines",
    { productId: 1, orderId: 2, quantity: 1 },
  ]);
});

test("a GraphQL variable is known by the argument that it is given to", async () => {
  const add = json("/api", { query: "mutation($id: ID) { addToOrder(productId: $id) { id } }", variables: { id: 1 } });
  const { body } = await lastReplayed(
    [add, '{"data":{"addToOrder":{"id":1}}}', '{"data":{"addToOrder":{"id":2}}}'],
    [add],
  );
  expect(JSON.parse(body).variables).toEqual({ id: 1 });
});

test("a row that the first actor made later does not take the place of one that both may use", async () => {
  const list = (...ids: number[]) => ids.map((id) => `<a href="/posts/${id}">`).join("");
  const { url } = await lastReplayed(
    [json("/join", {})],
    [get("/posts"), list(8, 7), list(9, 8, 7)],
    [json("/posts", {}), list(9), list(10)],
    [json("/posts/8/like", {})],
  );
  expect(url).toBe("http://app.test/posts/8/like");
});
