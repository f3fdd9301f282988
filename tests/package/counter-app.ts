/** A small project that sweeps quickly. With FLAW set, the app pays one coin too many on large deposits. */
export const COUNTER_APP: Record<string, string> = {
  "setup.cjs": `
const { Client } = require("pg");
const db = new Client(process.env.DATABASE_URL);
db.connect()
  .then(() => db.query("create table deposits (id serial primary key, coins int, paid int); create table notes (id serial primary key, words int)"))
  .then(() => db.end());`,
  "server.cjs": `
const db = new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL }).on("error", () => {});
require("node:http").createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://app");
  const amount = Number(searchParams.get("amount"));
  const bonus = process.env.FLAW && amount > 5 ? 1 : 0;
  if (request.method === "POST" && !(Number.isInteger(amount) && amount > 0 && amount < 1000)) return response.writeHead(422).end();
  try {
    if (pathname === "/deposit") await db.query("insert into deposits (coins, paid) values ($1, $2)", [amount, amount + bonus]);
    if (pathname === "/note") await db.query("insert into notes (words) values ($1)", [amount]);
  } catch {
    return response.writeHead(500).end();
  }
  response.setHeader("content-type", "text/html");
  response.end(\`<title>Bank</title><meta name="viewport" content="width=device-width"><h1>\${request.method === "POST" ? "Done" : "Bank"}</h1>
    <p id="cookie">\${request.headers.cookie ?? ""}</p>
    <form method="post" action="/deposit?amount=2"><button>Deposit</button></form>\`);
}).listen(process.env.PORT, "127.0.0.1");`,
  "gauntlet.config.ts": configWith(""),
  "journeys/save.ts": `
import { defineJourney } from "gauntlet-harness";
export default defineJourney("save", async ({ step, request }) => {
  await step("Deposit", () => request.post("/deposit?amount=2"));
  await step("Note it", () => request.post("/note?amount=3"));
});`,
  "stations/deposits.ts": `
import { action, defineStation, fc, invariant } from "gauntlet-harness";
export default defineStation("deposits", {
  tables: ["deposits"],
  checks: [invariant("paid as deposited", { over: "select id, coins, paid from deposits", holds: (row) => row.coins === row.paid })],
  deep: {
    actors: 2,
    volume: 20,
    actions: { deposit: action(fc.bigInt({ min: 6n, max: 9n }), ({ request }, coins) => request.post("/deposit?amount=" + coins)) },
  },
});`,
  "stations/notes.ts": `
import { defineStation, invariant } from "gauntlet-harness";
export default defineStation("notes", {
  tables: ["notes"],
  checks: [invariant("a note has words", { over: "select id, words from notes", holds: (row) => row.words > 0 })],
});`,
};

export function configWith(more: string) {
  return `
import { defineConfig } from "gauntlet-harness";
export default defineConfig({
  targets: { local: { app: { command: "node server.cjs" }, database: { setup: "node setup.cjs" }, settle: { lateWriteMs: 0 } } },
  ${more}
});`;
}
