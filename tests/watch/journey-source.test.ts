import fc from "fast-check";
import { expect, test } from "vitest";
import { journeySource } from "../../harness/setup/watch/journey-source.ts";

const ACTOR = { name: "Ada King", email: "ada@example.com", username: "ada1", password: "Gt7-pw!" };
const EVIDENCE = { wasStored: () => true, hasSecret: (text: string) => text.includes("tok_9f8e") };

const labelled = (text: string) => ({ by: "label", text, fallback: "#it" });
const fill = (label: string, value: string, type = "text") => ({
  type: "fill",
  at: 0,
  handle: labelled(label),
  value,
  field: { type, names: [label] },
});

/** Runs the saved text against a page that only notes what it is asked for. */
async function played(...turns: object[][]) {
  const { text, variables } = journeySource(
    "j",
    turns.map((moves) => ({ title: "Step", at: 0, moves })),
    "http://app",
    EVIDENCE,
  );
  const asked: string[] = [];
  const note = (value: string) => asked.push(value) && page;
  const page = { getByLabel: note, locator: note, fill: note, goto: note, click() {} };
  const body = text
    .replace(/^import .*/m, "")
    .replace("export default", "return")
    .replace("(variable: string): string", "(variable)");
  const env = Object.fromEntries(variables.map((name) => [name, `$${name}`]));
  const play = new Function("defineJourney", "process", body)((_, journey) => journey, { env });
  await play({ step: (_, action) => action(), page, actor: ACTOR });
  return asked;
}

test("whatever was typed or shown stays text, also beside a stand-in", async () => {
  const awkward = fc.string({ unit: fc.constantFrom(..."x'\"`{}$\\\n/ \u2028") });
  const staysText = fc.asyncProperty(awkward, async (text) => {
    const asked = await played([fill("Email", "me@mine.test")], [fill(text, `${text} me@mine.test ${text}`)]);
    expect(asked.slice(2)).toEqual([text, `${text} ${ACTOR.email} ${text}`]);
  });
  await fc.assert(staysText, { seed: 1 });
});

test("a password that is also a word or the username changes only the password fields", async () => {
  const asked = await played([
    fill("Username", "password"),
    fill("Password", "password", "password"),
    fill("Repeat password", "password", "password"),
  ]);
  expect(asked).toEqual(["Username", ACTOR.username, "Password", ACTOR.password, "Repeat password", ACTOR.password]);
});

test("a friend's email stays apart from the actor's, and a project's name stays as typed", async () => {
  const asked = await played(
    [fill("Email", "me@mine.test")],
    [fill("Invite", "you@yours.test")],
    [fill("Name", "Apollo")],
  );
  expect([asked[1], asked[3], asked[5]]).toEqual([ACTOR.email, `x1${ACTOR.email}`, "Apollo"]);
});

test("secrets in fields, addresses and labels are left out", async () => {
  const asked = await played([
    fill("Card number", "4242424242424242"),
    { type: "goto", at: 0, url: "http://app/reset/tok_9f8e" },
    { type: "click", at: 0, handle: labelled("Copy tok_9f8e") },
  ]);
  expect(asked).toEqual(["Card number", "$JOURNEY_CARD_NUMBER", "$JOURNEY_ADDRESS", "#it"]);
});
