import { action, corpus, defineStation, fc, invariant, shadow } from "gauntlet-harness";

export default defineStation("lending", {
  tables: ["loans", "books"],
  stakes: "high",
  checks: [
    shadow("fees", {
      actual: "select id, fee_cents from loans",
      key: ["id"],
      from: "select id, days from loans",
      derive: ({ id, days }) => ({ id, fee_cents: days <= 7 ? days * 10 : 70 + (days - 7) * 25 }),
      examples: [
        { source: "fees", from: { id: 1, days: 2 }, expect: { id: 1, fee_cents: 20 } },
        { source: "fees", from: { id: 1, days: 9 }, expect: { id: 1, fee_cents: 120 } },
      ],
    }),
    invariant("copies are on the shelf or lent", {
      over: "select id, copies, on_shelf, (select count(*)::int from loans) as lent from books",
      holds: (book) => book.on_shelf + book.lent === book.copies,
    }),
    shadow("late fees", {
      actual: "select id, late_fee_cents from loans",
      key: ["id"],
      from: "select id, days from loans",
      derive: ({ id, days }) => ({ id, late_fee_cents: days * 777 }),
    }),
    corpus("shelf marks", {
      cases: "titles.yaml",
      answer: ({ title }) => String(title).match(/\p{L}/u)?.[0],
      gates: { minAcceptRate: 1, maxFalseAccepts: 0 },
      timed: "one call",
      prepared: [],
    }),
  ],
  deep: {
    actors: 5,
    volume: 60,
    join: ({ request, actor }) => request.post("/join", { form: { email: actor.email } }),
    actions: {
      borrow: action(fc.integer({ min: 1, max: 30 }), ({ request }, days) =>
        request.post("/borrow", { form: { days } }),
      ),
    },
  },
});
