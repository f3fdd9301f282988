import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configWith, journeyOf, sweepable } from "../support/library.ts";

const BANK = `
  import http from "node:http";
  const receipts = new Map();
  http.createServer(({ headers }, response) => {
    const key = headers["idempotency-key"];
    if (!receipts.has(key)) receipts.set(key, "ch_" + (receipts.size + 1));
    response.end(JSON.stringify({ id: receipts.get(key) }));
  }).listen(process.env.PORT, "127.0.0.1");`;

function venue(steps: string[], lateWriteMs?: number, rename = (source: string) => source) {
  const stepFor = (name: string) =>
    `await step("${name}", () => request.post("/${name}"), { once: ${name === "donate"}, trials: ${name !== "enter"} });`;
  return sweepable({
    "gauntlet.config.ts": configWith(`providers: { bank: { env: "BANK_URL", command: "node bank.mjs" } }`, lateWriteMs),
    "server.mjs": rename(readFileSync(join(import.meta.dirname, "venue-app.js"), "utf8")),
    "bank.mjs": BANK,
    "journeys/visit.ts": journeyOf(["enter", ...steps].map(stepFor).join("\n")),
  });
}

const ALL = ["--depth", "all"];
const RACY = ["book", "tour", "box", "drink", "cheer", "receipt"];

test("with no station, races are found that the seed data leaves too much room for, or that look serial", {
  tags: ["slow"],
}, async () => {
  const { findings } = await venue(RACY).sweep(ALL, { BUG: RACY.join() });
  expect(findings.map((finding) => `${finding.class} ${finding.kind}`)).toEqual(RACY.map(() => "confirmed race"));
  expect(Object.fromEntries(findings.map(({ step, reality }) => [step, reality]))).toEqual({
    book: expect.stringMatching(/^Two actors.*for the last of rooms\.capacity/),
    tour: expect.stringMatching(/^Two actors.*for the last of tours\.max_people.*joined is 13, not 12/),
    box: expect.stringMatching(/^Two actors.*one's write to boxes replaced the other's/),
    drink: expect.stringMatching(/twice at once, for the last of guests\.credit.*credit is -4\.10, not 0\.00/),
    cheer: expect.stringMatching(/twice at once.*one's write to guests replaced the other's/),
    receipt: expect.stringMatching(/twice at once.*receipts\.number is "R-1", not "R-2"\.$/),
  });
});

test("the findings stay the same when every table and column is renamed to nonsense", async () => {
  const names =
    `guests rooms shows bookings tours boxes gifts receipts invitations outbox postcards id token credit cheers
    subscribed version capacity room_id show_id guest_id joined max_people number attempts sent_at`.split(/\s+/);
  const nonsense = (source: string) =>
    source
      .replace(new RegExp(`\\b(${names.join("|")})\\b`, "g"), (name) => `zq${names.indexOf(name)}`)
      .replace(/status(?= text| = 'seated')|motto(?= text| = )/g, (name) => `zq${name.length}x`);
  const steps = [...RACY, "toggle", "motto"];
  const { findings, coverage } = await venue(steps, undefined, nonsense).sweep(ALL, { BUG: RACY.join() });
  expect(findings.map((finding) => `${finding.step} ${finding.class} ${finding.kind}`).sort()).toEqual(
    RACY.map((step) => `${step} confirmed race`).sort(),
  );
  expect(coverage.tables.written.filter((table) => !table.startsWith("zq"))).toEqual([]);
});

test("the same trials find nothing in the sound app, nor in a toggle or a last writer who wins", async () => {
  const result = await venue([...RACY, "toggle", "motto", "donate"]).sweep(ALL);
  expect(result).toMatchObject({ status: 0, findings: [], restore: { status: "exact" } });
  const held = result.stations.flatMap(({ trials }) => trials).filter(({ verdict }) => verdict === "held");
  for (const what of ["rooms.capacity", "tours.max_people", "guests.credit", "/toggle", "/motto", "tried again"])
    expect(held.map((trial) => trial.what)).toContainEqual(expect.stringContaining(what));
});

test("a rival who is refused what the actor took the last of goes on to the next step", async () => {
  const project = venue(["box", "tour"]);
  const insisting = `async () => { if (!(await request.post("/box")).ok()) throw new Error("It is taken."); }`;
  project.write(
    "journeys/visit.ts",
    project.read("journeys/visit.ts").replace(`() => request.post("/box")`, insisting),
  );
  const { findings } = await project.sweep(["--station", "tours"], { BUG: "tour" });
  expect(findings).toMatchObject([{ class: "confirmed", kind: "race", step: "tour", trigger: "person" }]);
});

test("a second charge after a lost answer is a duplicate, with no check to break", async () => {
  const { findings } = await venue(["donate"]).sweep([], { BUG: "key" });
  expect(findings).toMatchObject([{ class: "confirmed", kind: "duplicate", step: "donate" }]);
  expect(findings[0].reality).toMatch(/the actor tried again.*POST \/charges under 2 receipts/);
});

test("a race stays open under its own id when the request comes to write another table", {
  tags: ["slow"],
}, async () => {
  const project = venue(["drink"]);
  const [found] = (await project.sweep([], { BUG: "drink" })).findings;
  expect(project.read(found.repro)).toContain("lastOf: guests.credit");

  const grown = await project.sweep([], { BUG: "drink,postcard" });
  expect(grown).toMatchObject({
    findings: [{ id: "F-001", fingerprint: found.fingerprint, status: "known" }],
    replays: [{ outcome: "reproduced" }],
  });
  expect((await project.gauntlet(["replay", "F-001"])).exitCode).toBe(0);

  // Now the drink is free, so the race that the repro names cannot be set up.
  project.write("server.mjs", project.read("server.mjs").replace("credit = credit - 4.10", "cheers = cheers + 1"));
  const unclear = await project.gauntlet(["replay", "F-001"], { BUG: "drink" });
  expect(unclear).toMatchObject({ exitCode: 2, all: expect.stringContaining("the last of guests.credit") });
});

test("two defects behind one route of one step are fixed one at a time", { tags: ["slow"] }, async () => {
  const project = venue(["call"]);
  const both = `async () => { await request.post("/rpc?do=receipt"); await request.post("/rpc?do=cheer"); }`;
  project.write("journeys/visit.ts", project.read("journeys/visit.ts").replace(`() => request.post("/call")`, both));
  const { findings } = await project.sweep([], { BUG: "receipt,cheer" });
  const { id } = findings.find(({ reality }) => reality.includes("receipts.number"));
  expect(findings).toHaveLength(2);
  expect((await project.gauntlet(["replay", id], { BUG: "cheer" })).exitCode).toBe(0);
});

test("a step whose job deletes its own row is replayable, and only the station that came out wrong is broken", {
  tags: ["slow"],
}, async () => {
  const { findings, stations } = await venue(["queue"], 300).sweep([], { BUG: "queue" });
  expect(findings).toMatchObject([{ class: "confirmed", kind: "race", step: "queue", station: "receipts" }]);
  const broken = stations.filter(({ checks }) => checks.some(({ verdict }) => verdict === "broken"));
  expect(broken.map(({ name }) => name)).toEqual(["receipts"]);
});

test("a rate limit in the app's memory is cleared, and every trial is judged", { tags: ["slow"] }, async () => {
  const result = await venue(["cheer"]).sweep([], { RATE_LIMIT: "8", BUG: "cheer" });
  const reasons = result.stations.flatMap((station) => station.trials).map(({ reason }) => reason);
  expect(result.findings).toMatchObject([{ class: "confirmed", kind: "race" }]);
  expect(result.time.restartsForMemory).toBeGreaterThan(0);
  expect(reasons).not.toContain("rate-limited");
});

test.each([{ LIMIT_IN: "file" }, { SESSIONS_IN: "memory" }])(
  "a rate limit with %o leaves the trials unverified, and blames nobody",
  async (env) => {
    const result = await venue(["donate"]).sweep([], { RATE_LIMIT: "3", ...env });
    const trials = result.stations.flatMap((station) => station.trials).filter(({ step }) => step === "donate");
    expect(result).toMatchObject({ status: 2, findings: [] });
    expect(trials.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["retry", "race"]));
    expect(trials.filter(({ verdict }) => verdict !== "unverified")).toEqual([]);
  },
);

test("a polled outbox has its provider's faults tried, and its pace is never taken for a race", {
  tags: ["slow"],
}, async () => {
  const result = await venue(["invite", "tour"], 600).sweep(ALL, { OUTBOX: "on" });
  expect(result).toMatchObject({ status: 0, findings: [] });
  const trials = result.stations.find(({ name }) => name === "outbox").trials;
  const faults = trials.filter(({ kind, step }) => kind === "provider-fault" && step === "invite");
  expect(faults.map(({ reason }) => reason)).toEqual(Array(4).fill("made-up-for"));
  const all = result.stations.flatMap((station) => station.trials);
  expect(all).toContainEqual(expect.objectContaining({ verdict: "held", what: expect.stringContaining("max_people") }));
  expect(result.stations.flatMap(({ smells }) => smells).filter(({ kind }) => kind === "half-done-write")).toEqual([]);
});
