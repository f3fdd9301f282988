import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { SqlEvent } from "../../harness/model/events.ts";
import type { RowImage } from "../../harness/model/tables.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";
import { clip } from "../../harness/support/text/words.ts";

const PASSWORD = "Zq7@\"x wK9<é>'+/";
const TOKEN = "9f8e7d6c5b4a39281706f5e4d3c2b1a0";
const SEEDED = { seed: 4, numRuns: 150 };

const html = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
const json = (text: string) => JSON.stringify(text).slice(1, -1);
const ENCODINGS: Record<string, (text: string) => string> = {
  plain: (text) => text,
  url: encodeURIComponent,
  "url twice": (text) => encodeURIComponent(encodeURIComponent(text)),
  form: (text) => new URLSearchParams({ v: text }).toString().slice(2),
  json,
  "json in json": (text) => json(json(text)),
  "ascii json": (text) => text.replace(/\W/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  html,
  sql: (text) => text.replaceAll("'", "''"),
  base64: (text) => Buffer.from(text).toString("base64"),
  hex: (text) => Buffer.from(text).toString("hex"),
};

function knowing(...values: string[]) {
  const secrets = new Secrets();
  for (const value of values) secrets.add(value);
  return secrets;
}

const statement = (text: string, params: string[] = []): SqlEvent => ({
  ...{ kind: "sql", at: 1, process: "app", connection: 1, transaction: 1, durationMs: 1, command: "INSERT", rows: 1 },
  ...{ text, params },
});
const change = (table: string, after: RowImage, before: RowImage | null = null) => ({
  ...{ table, inserted: 1, updated: 0, deleted: 0 },
  rows: [{ before, after }],
});

describe("by value", () => {
  test.each(Object.entries(ENCODINGS))("%s", (_name, encode) => {
    const text = `a%20b &amp; <${encode(PASSWORD)}> end`;
    expect(knowing(PASSWORD).redactText(text)).toBe("a%20b &amp; <[redacted]> end");
    expect(knowing(PASSWORD).hiddenIn(text)).not.toEqual([]);
  });

  test("any value in any encoding goes, and the text around it stays", () => {
    const value = fc.string({ unit: "grapheme", maxLength: 20 }).map((middle) => `Zq7${middle}9wK`);
    const property = fc.property(value, fc.constantFrom(...Object.values(ENCODINGS)), (secret, encode) => {
      expect(knowing(secret).redactText(`before ${encode(secret)} after`)).toBe("before [redacted] after");
    });
    fc.assert(property, SEEDED);
  });

  test.each(["a:", "ab:", "abc:"])("inside base64, after %s", (user) => {
    expect(knowing(PASSWORD).hiddenIn(Buffer.from(`${user}${PASSWORD}!`).toString("base64"))).toHaveLength(1);
  });

  test("a value that clipping cut short, at any length", () => {
    const secrets = knowing(PASSWORD);
    for (const encode of Object.values(ENCODINGS)) {
      const encoded = encode(PASSWORD);
      for (let length = encode(PASSWORD.slice(0, 8)).length; length < encoded.length - 1; length++) {
        expect(secrets.redactText(clip(`is ${encoded}`, length + 4))).toMatch(/^is \[redacted\].{0,9}…$/);
      }
    }
  });

  test("thousands of values that share a start, or hold one another", () => {
    const values = Array.from({ length: 3000 }, (_, n) => `Actor-pw-${n}`);
    const secrets = knowing(...values);
    for (const value of values) expect(secrets.redactText(`${value}z Actor-pw-`)).toBe("[redacted]z Actor-pw-");
  });

  test("the config's values are hidden even when short or common", () => {
    const secrets = new Secrets({ values: ["4711", "swordfish", undefined, ""] });
    expect(secrets.redactText("pin 4711, order 147110, swordfish")).toBe("pin [redacted], order 147110, [redacted]");
  });
});

describe("learning", () => {
  const multipart = `--b\r\nContent-Disposition: form-data; name="user[password]"\r\n\r\n${PASSWORD}\r\n--b--\r\n`;
  const basic = `Basic ${Buffer.from(`ann:${PASSWORD}`).toString("base64")}`;
  const lessons: [string, string, (secrets: Secrets) => void][] = [
    [
      "form",
      PASSWORD,
      (s) => s.learnBody("application/x-www-form-urlencoded", `${new URLSearchParams({ password: PASSWORD })}`),
    ],
    ["cut JSON", PASSWORD, (s) => s.learnBody("application/json", `{"user":{"newPassword":"${json(PASSWORD)}","na`)],
    ["multipart", PASSWORD, (s) => s.learnBody("multipart/form-data; boundary=b", multipart)],
    ["URL", PASSWORD, (s) => s.learnUrl(`postgres://app:${encodeURIComponent(PASSWORD)}@db/app`)],
    ["basic auth", PASSWORD, (s) => s.learnHeaders({ authorization: basic })],
    ["SQL parameter", PASSWORD, (s) => s.learnEvent(statement("update users set pwd = crypt($1, 'x')", [PASSWORD]))],
    ["query", TOKEN, (s) => s.learnUrl(`/callback?page=2&access_token=${TOKEN}`)],
    ["link", TOKEN, (s) => s.learnUrl(`http://app.test/reset-password/7/${TOKEN}`)],
    ["cookie", TOKEN, (s) => s.learnHeaders({ cookie: `lang=en; x=${TOKEN}` })],
    ["signed cookie", TOKEN, (s) => s.learnHeaders({ "set-cookie": [`connect.sid=s%3A${TOKEN}.abc; Path=/`] })],
    ["API key", TOKEN, (s) => s.learnHeaders({ "x-api-key": TOKEN })],
    ["environment", TOKEN, (s) => s.learnEnvironment({ STRIPE_KEY: TOKEN })],
    ["tokens.value", TOKEN, (s) => s.learnChanges([change("tokens", { value: TOKEN })])],
    ["sessions.id", TOKEN, (s) => s.learnChanges([change("auth.user_sessions", { id: TOKEN })])],
  ];
  test.each(lessons)("%s", (_name, value, teach) => {
    const secrets = new Secrets();
    expect(secrets.redactText(`saw ${value}`)).toBe(`saw ${value}`);
    teach(secrets);
    expect(secrets.redactText(`saw ${value}`)).toBe("saw [redacted]");
  });

  test("neither a validation message nor another table's id is learned", () => {
    const secrets = new Secrets();
    secrets.learnBody("application/json", '{"errors":{"password":"must be at least 8 characters"}}');
    secrets.learnEvent(statement("select from sessions s join users u on u.id = s.user_id where u.id = $1", [TOKEN]));
    secrets.learnChanges([change("training_sessions", { id: TOKEN }), change("seats", { training_session_id: TOKEN })]);
    expect(secrets.hiddenIn(`Password must be at least 8 characters ${TOKEN}`)).toEqual([]);
  });

  test("short and common values teach nothing", () => {
    const cart = "123e4567-e89b-42d3-a456-426614174000";
    const secrets = new Secrets();
    secrets.learnUrl("postgres://postgres:postgres@db/app");
    secrets.learnUrl("postgres://shop_dev_1:shop_dev_1@db/app?code=SUMMER2024");
    secrets.learnEnvironment({ PWD: "/home/ann/shop2", DB_PASSWORD: "password", TOKEN_FILE: "/run/token1" });
    secrets.learnHeaders({ cookie: `lang=en; tz=Europe/London; cart=${cart}; who=ann4x9k2@example.com; session=1042` });
    secrets.learnChanges([
      change("sessions", { id: "104200", title: "Keynote 2027" }),
      change("coins", { token: "ETH" }),
    ]);
    const text = `postgres shop_dev_1 SUMMER2024 /home/ann/shop2 password /run/token1 en Europe/London ${cart} ann4x9k2@example.com 104200 ETH`;
    expect(secrets.redactText(text)).toBe(text);
  });
});

describe("by name and shape", () => {
  test.each([
    ["/login?next=/a?token=a1b2c3d4&x=1", "/login?next=/a?token=[redacted]&x=1"],
    ["user%5Bpassword%5D=cat&name=Ann", "user%5Bpassword%5D=[redacted]&name=Ann"],
    ['{"password": "a\\"b", "n": "c"}', '{"password": "[redacted]", "n": "c"}'],
    ['"{\\"password\\":\\"cat\\",\\"n\\":1}"', '"{\\"password\\":\\"[redacted]\\",\\"n\\":1}"'],
    ["redis://:p@ss@cache:6379/0", "redis://:[redacted]@cache:6379/0"],
    ["Cookie: a=b; c=d", "Cookie: [redacted]"],
    ["alter role r password 'it''s'", "alter role r password '[redacted]'"],
    [`($2b$10$${"aB3.".repeat(13)}x, 7)`, "([redacted], 7)"],
    ["$argon2id$v=19$m=65536,t=3,p=4$c2FsdA$aGFzaA ok", "[redacted] ok"],
    ["eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln ok", "[redacted] ok"],
    [`sk_test_${"x".repeat(20)}`, "[redacted]"],
    [
      `{"calendar_key":"${TOKEN}","sort_key":"${TOKEN}x","project_key":"OPS"}`,
      `{"calendar_key":"[redacted]","sort_key":"${TOKEN}x","project_key":"OPS"}`,
    ],
  ])("%s", (text, redacted) => expect(new Secrets().redactText(text)).toBe(redacted));

  test.each([
    "update users set password=$1, token = $2, password_hash=excluded.password_hash where session_id=7",
    "Password: at least 8 characters. Forgot your password? The bearer receives a cookie: chocolate.",
    '{"max_tokens":"100000","token_type":"bearer","season_pass":"gold-2027","has_password":"true"}',
    `commit ${TOKEN} at http://127.0.0.1:3000/@ann?key=name&idempotency_key=${TOKEN}`,
  ])("stays: %s", (text) => expect(new Secrets().redactText(text)).toBe(text));
});

describe("a whole result", () => {
  test("values that sit only in a statement are hidden by their column", () => {
    const secrets = new Secrets({ columns: ["users.ssn"] });
    const insert =
      'insert into "public"."users" ("name", "password", ssn) values (lower($1), $2, $3), ($4, f($5, 1), $6)';
    const hidden = ["[redacted]", "[redacted]"];
    expect(secrets.redact(statement(insert, [..."abcdef"])).params).toEqual(["a", ...hidden, "d", ...hidden]);
    expect(secrets.redact(statement("insert into tokens (note, value) values ('a,b', 'k3y''s-1')")).text).toBe(
      "insert into tokens (note, value) values ('a,b', '[redacted]')",
    );
  });

  test("a row's key is hidden only where its column is secret", () => {
    const left = ["sessions", "orders"].map((table) => ({ table, key: `id=${TOKEN}` }));
    expect(new Secrets().redact(left).map(({ key }) => key)).toEqual(["id=[redacted]", `id=${TOKEN}`]);
  });

  test("a PIN that was typed into a password field goes wherever it is a whole value, under any name", () => {
    const secrets = new Secrets();
    for (const typed of ["4829", "word"]) secrets.addTyped(typed);
    const texts = ['{"code":"4829","n":4829}', "a=1&code=4829", "4829", '{"word":"word"}', "order 48290 of 4829 words"];
    expect(texts.map((text) => secrets.redactText(text))).toEqual([
      '{"code":"[redacted]","n":[redacted]}',
      "a=1&code=[redacted]",
      "[redacted]",
      '{"word":"[redacted]"}',
      "order 48290 of 4829 words",
    ]);
  });

  test("a weak typed password goes from parameters and stays in prose", () => {
    const secrets = new Secrets();
    secrets.learnBody("", "password=sunshine");
    const redacted = secrets.redact([statement("select login($1)", ["sunshine"]), "a day of sunshine"]);
    expect(redacted).toMatchObject([{ params: ["[redacted]"] }, "a day of sunshine"]);
  });

  test("structure and ordinary data stay, and the original is untouched", () => {
    const digest = createHash("md5").update("row").digest("hex");
    const build = (secret: string, oldHash: string, newHash: string) => ({
      findings: [{ kind: "mismatch", fingerprint: TOKEN, status: "new", step: "Reset password", traceId: TOKEN }],
      stations: [{ name: "password='x'", crowd: { actions: { password: 3 } }, checks: [{ verdict: "held" }] }],
      left: [{ table: "tokens", key: `value=${secret}` }],
      changes: [
        change("tokens", { id: "7", value: secret, name: "CI", status: secret, etag: digest, note: null }),
        change("users", { password_hash: newHash }, { password_hash: oldHash }),
      ],
    });
    const result = build(TOKEN, "a", "b");
    expect(knowing(TOKEN).redact(result)).toEqual(build("[redacted]", "[redacted]", "[redacted, changed]"));
    expect(result).toEqual(build(TOKEN, "a", "b"));
  });

  test("any text can be learned from and redacted", () => {
    const piece = fc.oneof(
      fc.string(),
      fc.constantFrom("password", "=", '"', "'", "\\", "%", "%e2", "&#999999;", "://", "@", "{"),
    );
    const property = fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join("");
      const secrets = knowing(TOKEN);
      secrets.learnUrl(text);
      secrets.learnBody("", text);
      secrets.learnHeaders({ cookie: text, authorization: `Basic ${text}` });
      expect(JSON.stringify(secrets.redact(statement(text + TOKEN, [TOKEN + text])))).not.toContain(TOKEN);
    });
    fc.assert(property, SEEDED);
  });
});
