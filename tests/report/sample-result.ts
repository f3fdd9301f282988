/** A realistic result: a shop whose checkout charges twice, and whose loyalty job fails without a word. */

import type { HistoryEvent, RequestEvent, SqlEvent } from "../../harness/model/events.ts";
import type { CheckResult, Finding, Result, StationResult, StepResult } from "../../harness/model/result.ts";

const START = Date.parse("2026-03-14T09:26:53Z");
const ORIGIN = "http://127.0.0.1:4310";

export function aFinding(changes: Partial<Finding> = {}): Finding {
  return {
    id: "F-001",
    fingerprint: "9c1f04",
    class: "confirmed",
    kind: "mismatch",
    severity: "silent-wrong",
    status: "new",
    station: "orders",
    step: "Pay",
    check: "order totals",
    claim: "An order's total is the sum of its lines, less its coupon.",
    reality: "3 of 212 orders have a total that is one cent too low.",
    blast: "Payments and refunds are worked out from the total.",
    control: "The shadow passes 4 examples from pricing.md that take the same branches.",
    recurrence: { tries: 2, seen: 2 },
    samples: [],
    ...changes,
  };
}

export function aCheck(changes: Partial<CheckResult> = {}): CheckResult {
  const proof = { planted: 12, caught: 12 };
  return { name: "order totals", strength: "shadow", verdict: "held", rows: 40, wrong: 0, ...proof, ...changes };
}

export function aStation(changes: Partial<StationResult> = {}): StationResult {
  return {
    name: "orders",
    discovered: false,
    stakes: "high",
    tables: [changes.name ?? "orders"],
    steps: ["Pay"],
    risk: 0.5,
    reasons: ["high stakes"],
    depth: "deep",
    strength: "shadow",
    weakest: "shadow",
    checks: [aCheck()],
    unchecked: [],
    trials: [],
    smells: [],
    ...changes,
  };
}

export function aStep(title: string, text: string, changes: Partial<StepResult> = {}, messages: string[] = []) {
  const seen = { url: `${ORIGIN}/shop`, title: "Corner Shop", text, messages, screenshot: null };
  const machinery = { changes: [], lateWrites: [], schemaChanges: [], events: [], eventsLeftOut: 0 };
  const step: StepResult = {
    title,
    by: "actor",
    startedAt: START,
    durationMs: 412,
    seen,
    ...machinery,
    stations: [],
    smells: [],
  };
  return { ...step, ...changes };
}

export function sql(offsetMs: number, text: string, changes: Partial<SqlEvent> = {}): SqlEvent {
  const command = text.split(" ")[0]?.toUpperCase() ?? null;
  const source = { process: "app", connection: 1, transaction: 41 };
  return {
    kind: "sql",
    at: START + offsetMs,
    ...source,
    text,
    params: [],
    durationMs: 1.4,
    command,
    rows: 1,
    ...changes,
  };
}

export function request(offsetMs: number, route: string, changes: Partial<RequestEvent> = {}): RequestEvent {
  const [method = "GET", path] = route.split(" ");
  const answer = { status: 200, durationMs: 96, asset: false };
  return { kind: "request", at: START + offsetMs, method, url: ORIGIN + path, route, ...answer, ...changes };
}

export const MISSING_COLUMN = sql(31, "update accounts set points = points + $1, tier = $2 where id = $3", {
  process: "worker",
  params: ["42", "silver", "64"],
  command: null,
  rows: null,
  error: { code: "42703", message: 'column "tier" of relation "accounts" does not exist' },
});

/** A clean run with one step, one station and one check. */
export function aResult(changes: Partial<Result> = {}): Result {
  const sources = ["rows", "requests", "sql", "spans", "outbound", "mail", "logs"] as const;
  return {
    format: 1,
    run: "2026-03-14T09-26-53-000Z-checkout",
    journey: "checkout",
    target: "local",
    isolation: "throwaway",
    seed: 7,
    startedAt: new Date(START).toISOString(),
    durationMs: 28_400,
    driver: "agent",
    actor: { name: "Mina Okafor", email: "mina.okafor.7@example.test" },
    steps: [aStep("Pay", "Thank you")],
    stations: [aStation()],
    handoffs: [],
    findings: [],
    replays: [],
    coverage: {
      tables: { total: 9, written: ["orders"], checked: ["orders"] },
      routes: { walked: ["POST /pay"], notWalked: [] },
      handoffs: { total: 0, tried: 0 },
      notWalked: [],
      sideDoors: [],
      sources: sources.map((name) => ({ name, observed: true })),
      weakest: "shadow",
    },
    restore: { status: "exact", left: [] },
    doubts: [],
    exitCode: 0,
    ...changes,
  };
}

const PAY_EVENTS: HistoryEvent[] = [
  request(2, "POST /pay", { status: 303, durationMs: 188, body: "cart=31&coupon=SPRING" }),
  sql(9, "begin", { rows: null }),
  sql(12, "select price_cents from products where id = $1", { params: ["5"], repeats: 14 }),
  sql(38, "insert into orders (account_id, total_cents) values ($1, $2) returning id", { params: ["64", "4199"] }),
  {
    kind: "outbound",
    at: START + 44,
    provider: "payments",
    method: "POST",
    path: "/v1/charges",
    headers: { authorization: "[redacted]" },
    body: '{"amount":4199}',
    status: 201,
    response: '{"id":"ch_88"}',
    durationMs: 121,
  },
  sql(170, "update products set stock = stock - 1 where id = $1", { params: ["5"] }),
  sql(176, "commit", { rows: null }),
  {
    kind: "mail",
    at: START + 230,
    from: "shop@example.test",
    to: ["mina@example.test"],
    subject: "Order 212",
    text: "Thanks.",
    html: "",
    links: [],
  },
  { kind: "log", at: START + 240, process: "app", text: "order 212 paid" },
  request(260, "GET /orders/:id", { durationMs: 34 }),
  request(300, "GET /shop.css", { asset: true, durationMs: 4 }),
];

function sampleSteps(): StepResult[] {
  const inserted = (table: string, after: Record<string, string | null>) => ({
    table,
    inserted: 1,
    updated: 0,
    deleted: 0,
    rows: [{ before: null, after }],
  });
  const stock = { id: "5", name: "Enamel kettle", price_cents: "4200" };
  return [
    aStep(
      "Sign up",
      "Corner Shop\nEnamel kettle\t£42.00\nYour basket is empty",
      {
        events: [request(3, "POST /signup"), sql(20, "insert into accounts (email) values ($1)")],
        changes: [inserted("accounts", { id: "64", email: "mina.okafor.7@example.test", points: "0" })],
        stations: ["accounts"],
      },
      ["Welcome, Mina."],
    ),
    aStep("Add the kettle", "Corner Shop\nEnamel kettle\t£42.00\n1 item in your basket", {
      events: [request(3, "POST /basket")],
      changes: [inserted("baskets", { id: "31", product_id: "5" })],
      stations: ["baskets"],
    }),
    aStep(
      "Pay",
      "Corner Shop\nOrder 212\nDay 1\nLoyalty points\t0",
      {
        events: PAY_EVENTS,
        changes: [
          inserted("orders", { id: "212", account_id: "64", total_cents: "4199", refunded_at: null }),
          {
            table: "products",
            inserted: 0,
            updated: 1,
            deleted: 0,
            rows: [{ before: { ...stock, stock: "3" }, after: { ...stock, stock: "2" } }],
          },
        ],
        stations: ["orders", "payments", "stock"],
        smells: [{ kind: "repeated-query", detail: "One query on products ran 14 times." }],
      },
      ["Thank you for your order."],
    ),
    aStep("The night's loyalty job runs", "Corner Shop\nOrder 212\nDay 2\nLoyalty points\t0", {
      by: "world",
      events: [request(2, "POST /jobs/loyalty"), MISSING_COLUMN],
      stations: ["loyalty"],
    }),
  ];
}

function sampleFindings(): Finding[] {
  const read = "select paid from baskets where id = $1";
  const charge = "insert into payments (order_id, cents) values ($1, $2)";
  return [
    aFinding({
      repro: "repros/F-001.json",
      samples: [4199, 1349, 899].map((cents, index) => ({
        problem: "differs",
        table: "orders",
        key: { id: String(212 - index * 31) },
        expected: { total_cents: String(cents + 1) },
        actual: { total_cents: String(cents) },
      })),
      actions: ["addToBasket(5, 1)", 'applyCoupon("SPRING")', "pay()"],
    }),
    aFinding({
      id: "F-002",
      fingerprint: "5be210",
      kind: "race",
      severity: "corrupting",
      status: "regression",
      station: "payments",
      check: null,
      claim: "Two overlapping taps on Pay do what one tap, or two in a row, would do.",
      reality: "They made 2 payments for one basket. One tap makes 1, and so do two in a row.",
      blast: "The customer's card is charged twice.",
      control: "The rewound step, played once, did what it did in the journey.",
      trigger: "person",
      told: "Thank you for your order.",
      interleaving: [read, read, charge, charge, "commit", "commit"].map((text, index) => ({
        side: index % 2 ? "second" : "first",
        event: sql(index * 3, text),
        ...[{ guilty: "read" as const }, {}, { guilty: "write" as const, held: true }][index],
      })),
      window: { read, write: charge, table: "baskets", row: "id=7", remedy: "row-lock" },
    }),
    aFinding({
      id: "F-003",
      fingerprint: "77aa03",
      kind: "hidden-error",
      station: "loyalty",
      step: "The night's loyalty job runs",
      check: null,
      claim: "A step that reports success has no failed statement behind it.",
      reality: 'column "tier" of relation "accounts" does not exist (42703), and the job answered 200.',
      blast: "No account earns points.",
      control: "The database itself reported the error.",
    }),
  ];
}

export function sampleResult(): Result {
  const invariant = { strength: "invariant", weakest: "invariant" } as const;
  const none = {
    strength: "none",
    weakest: "none",
    checks: [],
    discovered: true,
    stakes: "low",
  } satisfies Partial<StationResult>;
  const { coverage } = aResult();
  return aResult({
    steps: sampleSteps(),
    findings: sampleFindings(),
    stations: [
      aStation({
        risk: 0.91,
        reasons: ["high stakes", "2 stations depend on it", "one query ran 14 times"],
        ...invariant,
        checks: [
          aCheck({ verdict: "broken", rows: 212, wrong: 3, planted: 0, caught: 0 }),
          aCheck({
            name: "every order has a line",
            strength: "invariant",
            rows: 212,
            journeyRows: 7,
            planted: 5,
            caught: 5,
          }),
        ],
        unchecked: ["orders.tax_cents"],
        crowd: { actors: 50, actions: { addToBasket: 310, applyCoupon: 64, pay: 144 } },
      }),
      aStation({
        name: "payments",
        risk: 0.82,
        checks: [aCheck({ name: "card fees", rows: 1896, tolerance: { fee: 0.005 } })],
        trials: [
          {
            kind: "race",
            step: "Pay",
            what: "sent the request twice, overlapping",
            verdict: "broken",
            outcome: "2 payments",
          },
          {
            kind: "retry",
            step: "Pay",
            what: "lost the response, then retried",
            verdict: "held",
            told: "Already paid.",
          },
        ],
      }),
      aStation({
        name: "loyalty",
        risk: 0.64,
        stakes: "medium",
        checks: [
          aCheck({
            name: "points",
            verdict: "unverified",
            rows: 0,
            planted: 0,
            caught: 0,
            reason: "both sides are empty",
          }),
        ],
        strength: "none",
        weakest: "none",
      }),
      aStation({
        name: "stock",
        risk: 0.47,
        ...invariant,
        checks: [aCheck({ name: "stock is never negative", strength: "invariant", rows: 24, planted: 4, caught: 3 })],
      }),
      aStation({ name: "accounts", risk: 0.3, depth: "surface", checks: [aCheck({ name: "balances" })] }),
      aStation({ name: "baskets", risk: 0.12, depth: "surface", ...none }),
      aStation({ name: "refunds", risk: 0, depth: "unreached", ...none, discovered: false, steps: [] }),
    ],
    handoffs: [
      { from: "accounts", to: "baskets", step: "Add the kettle", tried: false },
      { from: "baskets", to: "orders", step: "Pay", tried: true },
      { from: "orders", to: "payments", step: "Pay", tried: true },
      { from: "orders", to: "stock", step: "Pay", tried: true },
      { from: "orders", to: "loyalty", step: "The night's loyalty job runs", tried: false },
    ],
    replays: [{ id: "F-000", fingerprint: "0d0d0d", outcome: "passed" }],
    coverage: {
      tables: {
        total: 9,
        written: ["accounts", "baskets", "orders", "payments", "products"],
        checked: ["accounts", "orders", "payments", "products"],
      },
      routes: {
        walked: ["POST /signup", "POST /basket", "POST /pay", "GET /orders/:id"],
        notWalked: ["POST /orders/:id/refund"],
      },
      handoffs: { total: 5, tried: 3 },
      notWalked: [{ what: "the scheduler", why: "the journey calls the loyalty job itself" }],
      sideDoors: [{ what: "POST /api/basket", why: "the crowd used it, and the journey never did" }],
      sources: coverage.sources.map((source) =>
        source.name === "spans" ? { ...source, observed: false, reason: "the app sent no traces" } : source,
      ),
      weakest: "none",
    },
    doubts: ['The check "points" at loyalty is unverified: both sides are empty.'],
    exitCode: 1,
  });
}

export const HOSTILE =
  '</script><script>alert(1)</script><img src=x> | ]]> [a](b) "&\n# Heading \u001b[31m\u0000\ud800';

/** The sample, with every free text replaced by one that tries to be markup. */
export function hostileResult(): Result {
  const free =
    /^(journey|target|title|text|claim|reality|blast|control|told|reason|why|what|detail|message|body|step|table|email)$/;
  return JSON.parse(JSON.stringify(sampleResult()), (key, value) =>
    typeof value === "string" && free.test(key) ? HOSTILE : value,
  );
}
