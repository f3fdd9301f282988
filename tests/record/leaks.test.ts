import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { callOnRow, quoteData } from "../../harness/secrets/quoted-rows.ts";
import { Secrets } from "../../harness/secrets/secrets.ts";

const KEY = "ak_Zr81kQ0pLm4Xc7Vb2Nw9";
const change = (table, after, before = null) => ({
  table,
  inserted: 0,
  updated: 1,
  deleted: 0,
  rows: [{ before, after }],
});
const statement = (text, params = []) => ({ kind: "sql", text, params });
const shown = (secrets, value) => JSON.stringify(secrets.redact(value));
const after = (...changes) => {
  const secrets = new Secrets();
  secrets.learnChanges(changes);
  return secrets;
};

describe("a failing row", () => {
  test("is hidden whatever it holds, plain, in a URL or cut short", () => {
    const cell = fc.string({ unit: fc.constantFrom("Z", ")", "(", ".", ",", " ", '"') }).map((text) => `Z${text}Z`);
    const property = fc.property(cell, (value) => {
      const line = `DETAIL:  Failing row contains (1, ${value}, null).`;
      expect(new Secrets().redactText(line)).toBe("DETAIL:  Failing row contains ([redacted]).");
      for (const text of [encodeURIComponent(line), line.slice(0, 35)])
        expect(new Secrets().redactText(text)).not.toContain("Z");
    });
    fc.assert(property, { seed: 3, numRuns: 100 });
  });

  test("is hidden over several lines of a log, and the next line is not", () => {
    const secrets = new Secrets();
    const log = ["Failing row contains (1, first line", "second line, hunter two).", "listening again"].map((text) => ({
      kind: "log",
      process: "app",
      text,
    }));
    for (const event of log) secrets.learnEvent(event);
    expect(secrets.redact(log).map(({ text }) => text)).toEqual([
      "Failing row contains ([redacted]",
      "[redacted]",
      "listening again",
    ]);
  });

  test("a duplicate key is hidden only when it is a secret", () => {
    const text = `Key (token)=(${KEY}) already exists.\nKey (slug)=(blue-mug) already exists.`;
    expect(new Secrets().redactText(text)).toBe(text.replace(KEY, "[redacted]"));
  });
});

describe("a key that is shown once", () => {
  test.each([
    [
      "a plain word, by its digest",
      "opensesame",
      { verifier: createHash("sha256").update("opensesame").digest("hex") },
    ],
    ["under a salted hash", KEY, { verifier: `$2b$10$${"a".repeat(53)}` }],
    ["a recovery code", "k7f2-9xq1", { code_digest: `$2b$10$${"a".repeat(53)}` }],
  ])("%s", (_name, key, row) => {
    const result = { seen: { text: `Copy this: ${key}.` }, events: [{ kind: "log", text: `made ${key}` }] };
    expect(shown(after(change("grants", row)), result)).not.toContain(key);
  });

  test("a stored reference, an address and a page with no hash behind it stay", () => {
    const text = `Order ${KEY} for ann.lee.1a2b3c4d@example.com`;
    const stored = after(change("orders", { reference: KEY, receipt_hash: "f0".repeat(32) }));
    for (const secrets of [stored, after()]) expect(secrets.redact({ seen: { text } }).seen.text).toBe(text);
  });
});

describe("a name-and-value row", () => {
  test.each([
    change("settings", { id: "1", name: "smtp_password", value: "sunshine" }),
    change("options", { option_name: "mail.smtpPassword", option_value: "sunshine", autoload: "yes" }),
    change("einstellungen", { schluessel: "smtp_password", wert: "sunshine" }),
    { problem: "differs", key: { name: "smtp_password" }, expected: null, actual: { value: "sunshine" } },
    statement("insert into settings (name, value) values ($1, $2), ($3, $4)", [
      "site",
      "Shop",
      "smtp_password",
      "sunshine",
    ]),
    statement("insert into settings values ('smtp_password', 'sunshine')"),
    statement("update settings set value = $1 where name = 'smtp_password'", ["sunshine"]),
    { body: '{"name":"smtp_password","value":"sunshine"}' },
    { body: "name=smtp_password&value=sunshine" },
    { seen: { text: "site\tShop\nsmtp_password\tsunshine" } },
  ])("%j", (value) => {
    expect(shown(new Secrets(), value)).toBe(JSON.stringify(value).replace("sunshine", "[redacted]"));
  });

  test("other settings and events stay", () => {
    const rows = [
      change("settings", { name: "password_min_length", value: "twelve" }),
      change("audit", { action: "reset_password", who: "ann@example.com" }),
    ];
    expect(after(...rows).redact(rows)).toEqual(rows);
  });
});

describe("other people's rows", () => {
  const GRETA = { id: "7", name: "Greta Lindqvist", phone: "5550123456", salary: "85000", balance: "10" };
  const hiding = () => {
    const secrets = new Secrets({}, { hidesOtherPeople: true });
    secrets.learnTables([{ name: "customers", key: ["id"] }]);
    return secrets;
  };
  const only = (cells) => ({
    ...Object.fromEntries(Object.keys(GRETA).map((column) => [column, "[private]"])),
    id: "7",
    ...cells,
  });

  test("a changed row keeps its key and the changed number, and the run's own row stays whole", () => {
    const secrets = hiding();
    const own = { id: "8", name: "Ann Lee", email: "ann.lee.1a2b3c4d@example.com", balance: "0" };
    const changes = [
      change("customers", { ...GRETA, balance: "25" }, GRETA),
      change("customers", own),
      change("customers", { ...own, balance: "1" }, own),
    ];
    secrets.learnChanges(changes);
    const [theirs, ...ours] = secrets.redact(changes);
    expect(theirs.rows).toEqual([{ before: only({ balance: "10" }), after: only({ balance: "25" }) }]);
    expect(ours).toEqual(changes.slice(1));
    expect(secrets.redactText("Paid Greta Lindqvist (5550123456, g@bank.test, +44 20 7946 0958) 15")).toBe(
      "Paid [private] ([private], [private], [private]) 15",
    );
  });

  test("a birthday stays hidden when a driver has made a moment of it", () => {
    const secrets = hiding();
    const greta = { ...GRETA, birthday: "1984-03-09" };
    secrets.learnChanges([change("customers", { ...greta, balance: "25" }, greta)]);
    expect(secrets.redactText("born 1984-03-09T00:00:00.000Z")).toBe("born [private]T00:00:00.000Z");
  });

  test("a sample keeps its key and the disputed numbers", () => {
    const key = { id: "7" };
    const samples = [
      { problem: "violates", key, expected: null, actual: GRETA, disputed: ["balance"] },
      { problem: "differs", key, expected: { ...GRETA, balance: "9" }, actual: GRETA },
      { problem: "extra", key, expected: null, actual: GRETA },
    ];
    expect(
      hiding()
        .redact(samples)
        .map(({ actual }) => actual),
    ).toEqual([only({ balance: "10" }), only({ balance: "10" }), only({})]);
    expect(new Secrets().redact(samples)[0]).toEqual({ problem: "violates", key, expected: null, actual: GRETA });
  });

  test("a row in a message is left out, and only there", () => {
    const message = `a row like ${quoteData("{ name: 'Greta' }")}`;
    expect([hiding(), new Secrets()].map((secrets) => secrets.redactText(message))).toEqual([
      "a row like [private]",
      "a row like { name: 'Greta' }",
    ]);
    const throwing = ({ name }) => {
      throw new Error(`no rate for ${name}`);
    };
    expect(() => callOnRow(() => throwing(GRETA), GRETA)).toThrow(`no rate for ${quoteData(GRETA.name)}`);
  });
});
